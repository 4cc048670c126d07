"""The feeds' bounded queues, and the stream clock that orders them.

The stream clock is the wall clock, held back by any feed that is working through a backlog. Records leave the queues
in order of arrival, and only up to that clock, so a backlog lands in its own windows while newer posts wait.
"""

import heapq
import math
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from upwell.live.feed import CLOCK_SKEW, Delivery

MOST_RECORDS = 32_000  # Taken at once, unless a single delivery has more.
MOST_BYTES = 32 << 20  # Queued for one feed.
PATIENCE = 5.0  # Seconds for which a feed that makes no progress can hold the others back.


@dataclass(frozen=True)
class Arrivals:
    """What reached the sources between two readings of the stream clock, which is -inf until it starts."""

    deliveries: list[Delivery]
    since: float
    until: float
    ended: frozenset[str] = frozenset()  # Feeds that have nothing more to give.
    connected: frozenset[str] = frozenset()

    @property
    def cursors(self) -> dict[str, str]:
        return {delivery.source: delivery.cursor for delivery in self.deliveries if delivery.cursor is not None}


@dataclass
class _Queue:
    holds_until: float  # By the wall clock: until then the stream clock waits at `reached`.
    reached: float = -math.inf
    connecting: bool = True
    has_delivered: bool = False
    ended: bool = False
    size: int = 0  # In bytes.
    records: int = 0
    deliveries: deque[Delivery] = field(default_factory=deque)


def _size(delivery: Delivery) -> int:
    return 300 + sum(map(len, delivery.records)) + 40 * len(delivery.records)


class Queues:
    """Feeds put from their own threads, and one thread takes."""

    def __init__(self, names: Iterable[str], clock: Callable[[], float]) -> None:
        self.clock = clock
        self.stopped = threading.Event()
        self.urgent = threading.Event()  # Waiting for more records would only delay a sender or a backlog.
        self._queues = {name: _Queue(clock() + PATIENCE) for name in names}
        self._room = threading.Condition()
        self._until = -math.inf

    @property
    def records_waiting(self) -> int:
        return sum(queue.records for queue in self._queues.values())

    def put(self, delivery: Delivery) -> None:
        """Queue a delivery. If its `arrived` is NaN, it arrives now."""
        queue = self._queues[delivery.source]
        with self._room:
            self._room.wait_for(lambda: queue.size < MOST_BYTES or self.stopped.is_set())
            self._advance(queue, delivery.arrived)
            if delivery.records or delivery.cursor or delivery.done:
                queue.deliveries.append(replace(delivery, arrived=queue.reached))
                queue.size += _size(delivery)
                queue.records += len(delivery.records)
                queue.has_delivered |= bool(delivery.records)
            if delivery.done or queue.size >= MOST_BYTES // 4:
                self.urgent.set()

    def _advance(self, queue: _Queue, arrived: float) -> None:
        now = self.clock()
        if math.isnan(arrived):
            queue.reached, queue.holds_until = max(queue.reached, now), now
        else:
            if queue.reached < arrived <= now + CLOCK_SKEW:
                queue.reached = max(queue.reached, min(arrived, now))
                # A pause says nothing of a feed far behind, but one that is nearly level is just quiet.
                queue.holds_until = now + min(now - queue.reached, PATIENCE)
            if queue.connecting:
                queue.holds_until = now + PATIENCE
        queue.connecting = False

    def await_resumption(self, name: str) -> None:
        """Hold the clock for a feed that has lost its connection, and will fetch what it misses."""
        with self._room:
            queue = self._queues[name]
            if not queue.connecting:
                queue.connecting, queue.holds_until = True, self.clock() + PATIENCE

    def hold(self, name: str) -> None:
        """Hold the clock afresh for a feed that is busy, although it has nothing to put yet."""
        with self._room:
            self._queues[name].holds_until = self.clock() + PATIENCE

    def end(self, name: str) -> None:
        with self._room:
            self._queues[name].ended = True
            self.urgent.set()

    def stop(self) -> None:
        with self._room:
            self.stopped.set()
            self._room.notify_all()

    def take(self) -> Arrivals:
        """The oldest deliveries up to the stream clock. Never waits."""
        with self._room:
            self.urgent.clear()
            now = self.clock()
            for queue in self._queues.values():
                if queue.size >= MOST_BYTES:  # It is waiting for us, and has not stalled.
                    queue.holds_until = now + PATIENCE
            held = [queue.reached for queue in self._queues.values() if self._holds(queue, now)]
            taken, until = self._take_until(max(self._until, min([now, *held])))
            since = next((delivery.arrived for delivery in taken if delivery.arrived > -math.inf), until)
            since, self._until = max(since, self._until), max(until, self._until)
            self._room.notify_all()
            ended = frozenset(name for name, queue in self._queues.items() if queue.ended and not queue.deliveries)
            return Arrivals(taken, since, self._until, ended)

    def _holds(self, queue: _Queue, now: float) -> bool:
        if queue.ended:
            return False
        if now < queue.holds_until:
            return True
        # With no other posts to publish, closing windows during an outage would only publish false silence.
        return queue.connecting and not any(
            other.has_delivered for other in self._queues.values() if other is not queue
        )

    def _take_until(self, until: float) -> tuple[list[Delivery], float]:
        taken: list[Delivery] = []
        if until == -math.inf:
            return taken, until
        records = 0
        for delivery in heapq.merge(*(queue.deliveries for queue in self._queues.values()), key=attrgetter("arrived")):
            if delivery.arrived > until:
                break
            records += len(delivery.records)
            if taken and records > MOST_RECORDS and delivery.arrived > -math.inf:
                until = delivery.arrived
                self.urgent.set()
                break
            taken.append(delivery)
        for delivery in taken:
            queue = self._queues[delivery.source]
            queue.size -= _size(queue.deliveries.popleft())
            queue.records -= len(delivery.records)
        return taken, until
