"""How an object of any size travels: encoded, and cut into records that each say where they belong."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

HEADER = "upwell"
RECORD_BYTES = 900_000

Number = Annotated[int, msgspec.Meta(ge=0)]


class Record(NamedTuple):
    topic: str  # Without the prefix.
    partition: int
    offset: int
    header: bytes | None
    value: bytes
    key: bytes = b""
    timestamp_ms: int = 0

    @classmethod
    def of(cls, message: Any, topic: str) -> "Record":
        header = dict(message.headers() or ()).get(HEADER)
        value, key = message.value() or b"", message.key() or b""
        return cls(topic, message.partition(), message.offset(), header, value, key, message.timestamp()[1])


class Envelope(msgspec.Struct, frozen=True, kw_only=True):
    """A record's header. A replay gives an object the same span, sender and index, so receivers keep one of each."""

    schema: Literal[1] = 1
    topic: str
    span: Number
    sender: Number = 0
    index: Number = 0
    last: bool = True  # Closes the span for this sender, who sent `index` + 1 objects in it.
    resume: Number = 0  # Where later spans begin in the sender's own input.
    copy: str = ""  # Equal objects need not encode to equal bytes, so parts of two copies are never mixed.
    part: Number = 0
    parts: Number = 1


def cut(envelope: Envelope, payload: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The header and value of each record."""
    copy, starts = secrets.token_hex(8), range(0, len(payload), RECORD_BYTES)
    for part, start in enumerate(starts):
        header = msgspec.structs.replace(envelope, copy=copy, part=part, parts=len(starts))
        yield msgspec.json.encode(header), payload[start : start + RECORD_BYTES]


def envelope_of(record: Record) -> Envelope:
    """Raises ValueError if the record is not one of ours, or not for this topic."""
    if record.header is None:
        raise ValueError(f"no {HEADER!r} header")
    envelope = msgspec.json.decode(record.header, type=Envelope)
    if envelope.topic != record.topic or envelope.part >= envelope.parts:
        raise ValueError("the header does not fit the record")
    return envelope


@dataclass
class Parcel:
    """The records of one copy of one object."""

    envelope: Envelope
    offset: int  # Of its first record.
    parts: dict[int, bytes] = field(default_factory=dict)

    def payload(self) -> bytes:
        return b"".join(self.parts[part] for part in sorted(self.parts))


class Assembler:
    """Puts objects together again, however the records of several writers interleave."""

    def __init__(self) -> None:
        self.unfinished: dict[str, Parcel] = {}

    def add(self, envelope: Envelope, record: Record) -> Parcel | None:
        """The parcel that this record completes, if any."""
        parcel = self.unfinished.setdefault(envelope.copy, Parcel(envelope, record.offset))
        parcel.parts.setdefault(envelope.part, record.value)
        return self.unfinished.pop(envelope.copy) if len(parcel.parts) == parcel.envelope.parts else None

    def forget_before(self, span: int) -> None:
        self.unfinished = {copy: parcel for copy, parcel in self.unfinished.items() if parcel.envelope.span >= span}
