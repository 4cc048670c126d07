"""State kept in a topic. The newest snapshot is the one of the highest span, wherever in the log it stands."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from upwell.model import wire
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.records import Assembler, Parcel, Record, envelope_of

T = TypeVar("T")


@dataclass(frozen=True)
class Newest(Generic[T]):
    state: T | None
    needed_from: int  # Records before this offset are of older snapshots.
    position: int  # The offset after those read.


def newest(records: Iterable[Record], kind: type[T], dead: DeadLetters | None = None) -> Newest[T]:
    assembler = Assembler()
    whole: list[tuple[Parcel, Record]] = []
    position = 0
    for record in records:
        position = record.offset + 1
        try:
            if parcel := assembler.add(envelope_of(record), record):
                whole.append((parcel, record))
        except ValueError as error:
            if dead:
                dead.report(record, error)
    for parcel, record in sorted(whole, key=lambda pair: (pair[0].envelope.span, pair[0].offset), reverse=True):
        try:
            state = wire.decode(kind, parcel.payload())
        except ValueError as error:
            if dead:
                dead.report(record, error)
            continue
        assembler.forget_before(parcel.envelope.span + 1)
        return Newest(state, min(each.offset for each in [parcel, *assembler.unfinished.values()]), position)
    return Newest(None, 0, position)


def load(link: Link, place: Place, kind: type[T], dead: DeadLetters | None = None) -> T | None:
    return newest(link.scan(place), kind, dead).state


def trim(link: Link, place: Place, kind: type, dead: DeadLetters | None = None) -> None:
    """Delete the older snapshots. This reads the log, since a stale owner's own last snapshot may not be the newest."""
    link.trim({place: newest(link.scan(place), kind, dead).needed_from})


class Cadence:
    """Snapshots are taken often enough that replay is short, and seldom enough to be a small share of the work."""

    def __init__(self) -> None:
        self._taken_at = float("-inf")
        self._cost = self._work = 0.0

    @property
    def due(self) -> bool:
        return self._work > max(2, 8 * self._cost) or time.monotonic() - self._taken_at > max(5, 50 * self._cost)

    @contextmanager
    def working(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._work += time.monotonic() - started

    @contextmanager
    def saving(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._taken_at = time.monotonic()
        # The cap keeps a snapshot that waited for a broker from putting off the next.
        self._cost, self._work = min(self._taken_at - started, 1), 0
