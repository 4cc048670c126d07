"""The DTW service: each day's term counts in; related pairs out."""

import logging
from collections import deque
from dataclasses import dataclass

import orjson

from upwell.model import wire
from upwell.model.days import Day
from upwell.model.windows import DAY, EPOCH
from upwell.relations.composing import revised
from upwell.relations.pairs import related_pairs
from upwell.relations.recent import RecentDays
from upwell.settings.relating import Relating
from upwell_services.kafka import snapshots
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.group_worker import GroupWorker
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.records import Assembler, Envelope, Record, envelope_of
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

DAILY = "daily", 0
STATE = "dtw-state", 0

log = logging.getLogger("upwell")


@wire.tagged("Related")
@dataclass(frozen=True)
class Related:
    """The recent days are kept in the daily topic itself, so this is all of the state."""

    day: str = ""  # The last day whose pairs are published.
    offset: int = 0  # Where the oldest of the recent days begins.
    posts: int | None = None  # Those of `day` when it was published. The first release published a day only once.

    def covers(self, day: str, posts: int) -> bool:
        """Whether this day, with this many posts, needs no publishing."""
        return (day, posts) <= (self.day, posts if self.posts is None else self.posts)


class DtwJob:
    def __init__(self, dead: DeadLetters, relating: Relating) -> None:
        self.dead, self.sender, self.relating = dead, dead.sender, relating
        self.done = snapshots.load(self.sender.link, STATE, Related, dead) or Related()
        self.starts: dict[Place, int] = {DAILY: self.done.offset}
        self.recovered = not self.done.day
        self.assembler = Assembler()
        self.arrived: deque[tuple[Day, int, int]] = deque()  # With its first offset, and the one after its last.
        self.recent = RecentDays(relating.days)
        self.offsets: dict[str, int] = {}

    def receive(self, record: Record) -> None:
        envelope = envelope_of(record)
        if parcel := self.assembler.add(envelope, record):
            self.arrived.append((wire.decode(Day, parcel.payload()), parcel.offset, record.offset + 1))
            self.assembler.forget_before(envelope.span)

    def full_inputs(self) -> set[Place]:
        return {DAILY} if len(self.arrived) > 4 else set()

    def step(self) -> dict[Place, int] | None:
        if not self.arrived:
            return None
        day, offset, end = self.arrived.popleft()
        if self.recent.add(day):
            self.offsets = {held.day: self.offsets.get(held.day, offset) for held in self.recent.days} | {
                day.day: offset
            }
            if not self.done.covers(day.day, day.posts):
                self._publish(day)
        self.recovered |= day.day >= self.done.day
        return {DAILY: end}

    def _publish(self, newest: Day) -> None:
        day, pairs = newest.day, related_pairs(self.recent, self.relating)
        # 1. The pairs. After a crash here they are sent again, with the same ids and content.
        for pair in revised(pairs, newest.posts) if day == self.done.day else pairs:
            self.sender.write("relations", orjson.dumps(pair))
        self.sender.flush()
        # 2. The record that they are out.
        self.done = Related(day, min(self.offsets.values()), newest.posts)
        self.sender.send(Envelope(topic=STATE[0], span=newest.ordinal), self.done)
        self.sender.flush()
        # 3. Only then may the days before the recorded offset go.
        if not self.arrived:
            self.sender.link.trim({DAILY: self.done.offset})
            snapshots.trim(self.sender.link, STATE, Related, self.dead)
        metrics.RELATED_PAIRS.set(len(pairs))
        metrics.closed_until("dtw", (newest.ordinal + 1 - EPOCH.toordinal()) * DAY)
        log.info("%s: %d related pairs from %d days", day, len(pairs), len(self.offsets))


def run(link: Link, lifecycle: Lifecycle, relating: Relating) -> None:
    dead = DeadLetters(Sender(link), "dtw", lifecycle.serving.poison_limit)
    GroupWorker(lifecycle, dead, "dtw", DAILY[0], lambda _: DtwJob(dead, relating)).run()
