"""Gathers the spans of one partition from all its senders, keeping one of each object."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from upwell.model import wire
from upwell_services.kafka.records import Assembler, Envelope, Record, envelope_of

BUFFER_BYTES = 4 << 20

T = TypeVar("T")


@dataclass
class _OpenSpan(Generic[T]):
    offset: int  # Of its first record.
    size: int = 0
    objects: dict[tuple[int, int], T | None] = field(default_factory=dict)  # By sender and index; None once taken.
    sizes: dict[tuple[int, int], int] = field(default_factory=dict)
    markers: dict[int, Envelope] = field(default_factory=dict)  # By sender.


class Collector(Generic[T]):
    """Hands out spans in order, from `span` on.

    A successor that reads from the offset `resume` gets every record of the spans that were not handed out.
    """

    def __init__(self, kind: type[T], senders: int, span: int = 0, offset: int = 0) -> None:
        self.kind = kind
        self.senders = senders
        self.span = span
        self.position = offset
        self._assembler = Assembler()
        self._open: dict[int, _OpenSpan[T]] = {}

    def add(self, record: Record) -> None:
        """Raises ValueError for a record that is no part of the stream."""
        self.position = record.offset + 1
        envelope = envelope_of(record)
        if envelope.sender >= self.senders:
            raise ValueError(f"there is no sender {envelope.sender}")
        if envelope.span < self.span:
            return
        span = self._open.setdefault(envelope.span, _OpenSpan(record.offset))
        key = envelope.sender, envelope.index
        # The first release sent one object where a replay now sends several, which must not be added to it.
        if envelope.sender in span.markers and envelope.index > span.markers[envelope.sender].index:
            return
        if key in span.objects or not (parcel := self._assembler.add(envelope, record)):
            return
        payload = parcel.payload()
        span.objects[key] = wire.decode(self.kind, payload)
        span.sizes[key] = len(payload)
        span.size += len(payload)
        if envelope.last:
            span.markers[envelope.sender] = envelope

    @property
    def resume(self) -> int:
        return min((span.offset for span in self._open.values()), default=self.position)

    @property
    def full(self) -> bool:
        return sum(span.size for span in self._open.values()) > BUFFER_BYTES

    @property
    def complete(self) -> bool:
        """Whether every sender has closed the next span, and all that each sent in it is here."""
        span = self._open.get(self.span)
        if span is None or len(span.markers) < self.senders:
            return False
        return all(
            (sender, index) in span.objects for sender, last in span.markers.items() for index in range(last.index)
        )

    def take(self) -> tuple[list[T], list[Envelope]]:
        """A complete span's objects, less those already taken, and its closing markers, in the order of senders."""
        span = self._open[self.span]
        markers = [span.markers[sender] for sender in range(self.senders)]
        objects = [span.objects[last.sender, index] for last in markers for index in range(last.index + 1)]
        self.skip_to(self.span + 1)
        return [one for one in objects if one is not None], markers

    def has_all(self, index: int) -> bool:
        """Whether the next span's object of this index is here from every sender that sends so many, and one does."""
        span = self._open.get(self.span)
        if span is None:
            return False
        ended = {sender for sender, last in span.markers.items() if last.index < index}
        expected = [sender for sender in range(self.senders) if sender not in ended]
        return bool(expected) and all((sender, index) in span.objects for sender in expected)

    def take_all(self, index: int) -> list[T]:
        """The objects that `has_all` found, in the order of their senders, before the span is complete."""
        span, taken = self._open[self.span], []
        for key in ((sender, index) for sender in range(self.senders)):
            if (one := span.objects.get(key)) is not None:
                taken.append(one)
                span.objects[key] = None
                span.size -= span.sizes[key]
        return taken

    def skip_to(self, span: int) -> None:
        self.span = max(self.span, span)
        self._assembler.forget_before(self.span)
        self._open = {number: held for number, held in self._open.items() if number >= self.span}
