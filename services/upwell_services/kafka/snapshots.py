"""State kept in a topic. The newest snapshot is the one of the highest span, wherever in the log it stands."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from upwell.model import wire
from upwell.model.errors import UpwellError
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link, Place, start_afresh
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


def read(link: Link, place: Place, kind: type[T], dead: DeadLetters | None = None) -> Newest[T]:
    """A partition's newest snapshot. Raises UpwellError if it once had one and has lost it.

    The services delete only what comes before a whole snapshot, so a partition that has lost records must hold one.
    """
    first_offset = 0
    while (found := newest(link.scan(place), kind, dead)).state is None:
        # Its owner may have deleted the records while they were read, so only two equal findings count.
        earlier, first_offset = first_offset, link.patiently(lambda: link.bounds(place))[0]
        if first_offset == 0:
            break
        if first_offset == earlier:
            topic = link.kafka.named(place[0])
            raise UpwellError(
                f"the state in {topic} expired or was deleted, so posts would be lost; {start_afresh(link)}"
            )
    return found


def load(link: Link, place: Place, kind: type[T], dead: DeadLetters | None = None) -> T | None:
    """The state that `read` finds, or None if none was ever stored."""
    return read(link, place, kind, dead).state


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
        return self._work > max(2, 16 * self._cost) or time.monotonic() - self._taken_at > max(5, 50 * self._cost)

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
