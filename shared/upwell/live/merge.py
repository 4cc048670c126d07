"""Runs feeds side by side, and hands their records to one synchronous loop."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from upwell.live.connection import NetworkFeed
from upwell.live.feed import Delivery, Feed, Receipt, log
from upwell.live.gate import GRACE
from upwell.live.queues import PATIENCE, Arrivals, Queues
from upwell.live.stdin import StdinFeed

TICK = GRACE  # The loop turns just after each multiple of this on the wall clock, and the first can decide a second.
# Every step has a fixed cost, so fewer records than this wait for the turn that decides their second.
FEW_RECORDS = 500

OnReconnect = Callable[[str, str, float], None]


def log_reconnect(name: str, reason: str, wait: float) -> None:
    log.warning("%s: %s; reconnecting in %g s", name, reason, wait)


class _Outlet:
    def __init__(self, feed: Feed, queues: Queues, on_reconnect: OnReconnect) -> None:
        self.name = feed.name
        self.cursor: str | None = None
        self.is_remote = isinstance(feed, NetworkFeed)
        self.is_connected = not self.is_remote
        self.answered = threading.Event()  # Its first attempt to connect is over.
        self.thread = threading.Thread(target=self._drive, args=[feed], name=feed.name, daemon=True)
        self.stopped = queues.stopped
        self.error: Exception | None = None
        self._queues = queues
        self._on_reconnect = on_reconnect

    def start(self, cursors: Mapping[str, str]) -> None:
        self.cursor = cursors.get(self.name)
        self._queues.hold(self.name)
        self.thread.start()

    def put(
        self,
        records: Sequence[bytes],
        cursor: str | None = None,
        arrived: float | None = None,
        *,
        first_line: int | None = None,
        done: Callable[[Receipt], None] | None = None,
    ) -> None:
        self.cursor = cursor or self.cursor
        arrived = math.nan if arrived is None else arrived
        self._queues.put(Delivery(self.name, records, arrived, cursor, first_line, done))

    def connected(self) -> None:
        self.is_connected = True
        self.answered.set()

    def still_behind(self) -> None:
        self._queues.hold(self.name)

    def reconnecting(self, reason: str, wait: float, resumes: bool = True) -> None:
        self.is_connected = False
        self.answered.set()
        if resumes:
            self._queues.await_resumption(self.name)
        self._on_reconnect(self.name, reason, wait)

    def _drive(self, feed: Feed) -> None:
        try:
            feed.run(self)
        except Exception as error:
            # A failed feed is not ended: that would let the clock pass the posts it has yet to fetch.
            self.error = error
        else:
            self._queues.end(self.name)
        self.answered.set()


@contextmanager
def merged(
    feeds: Sequence[Feed],
    cursors: Mapping[str, str] | None = None,
    on_reconnect: OnReconnect = log_reconnect,
    take_over: Callable[[], Mapping[str, str]] | None = None,
    stopping: threading.Event | None = None,
) -> Iterator[Iterator[Arrivals]]:
    """Start the feeds, and give their arrivals every `TICK` or sooner, until all end, one fails or `stopping` is set.

    `take_over` is called once no remote service has refused its feed, and gives newer cursors for the other feeds.
    The remote ones can start from older cursors, since all their posts have ids.
    """
    queues, cursors = Queues([feed.name for feed in feeds], time.time), cursors or {}
    outlets = [_Outlet(feed, queues, on_reconnect) for feed in feeds]
    remote = [outlet for outlet in outlets if outlet.is_remote]
    try:
        for outlet in remote:
            outlet.start(cursors)
        if take_over:
            _await_answers(remote)
            cursors = take_over()
        for outlet in outlets:
            if not outlet.is_remote:
                outlet.start(cursors)
        yield _arrivals(queues, outlets, stopping or threading.Event())
    finally:
        queues.stop()
        deadline = time.monotonic() + 2
        for outlet in outlets:
            # Windows cannot wait for a pipe with a time limit, so that feed is left in its read.
            if outlet.thread.is_alive() and outlet.name != StdinFeed.name:
                outlet.thread.join(max(0, deadline - time.monotonic()))


def _await_answers(outlets: list[_Outlet]) -> None:
    deadline = time.monotonic() + PATIENCE
    for outlet in outlets:
        outlet.answered.wait(deadline - time.monotonic())
        if outlet.error:
            raise outlet.error


def _arrivals(queues: Queues, outlets: list[_Outlet], stopping: threading.Event) -> Iterator[Arrivals]:
    arrivals = Arrivals([], -math.inf, -math.inf)
    while True:
        due = time.monotonic() + TICK - time.time() % TICK + 0.002
        error = next((outlet.error for outlet in outlets if outlet.error), None)
        is_last = bool(error) or stopping.is_set()
        can_decide = arrivals.until < math.floor(time.time() - GRACE) + GRACE
        if is_last or can_decide or queues.urgent.is_set() or queues.records_waiting >= FEW_RECORDS:
            arrivals = queues.take()
        else:
            arrivals = replace(arrivals, deliveries=[], since=arrivals.until)
        connected = frozenset(outlet.name for outlet in outlets if outlet.is_connected)
        yield replace(arrivals, connected=connected - arrivals.ended)
        if error:
            raise error
        if is_last or len(arrivals.ended) == len(outlets):
            return
        queues.urgent.wait(due - time.monotonic())
