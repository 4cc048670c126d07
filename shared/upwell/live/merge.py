"""Runs feeds side by side, and hands their records to one synchronous loop."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from upwell.live.feed import Delivery, Feed, Receipt, log
from upwell.live.queues import Arrivals, Queues

TICK = 0.1

OnReconnect = Callable[[str, str, float], None]


def log_reconnect(name: str, reason: str, wait: float) -> None:
    log.warning("%s: %s; reconnecting in %g s", name, reason, wait)


class _Outlet:
    def __init__(self, name: str, cursor: str | None, queues: Queues, on_reconnect: OnReconnect) -> None:
        self.name = name
        self.cursor = cursor
        self.stopped = queues.stopped
        self.error: Exception | None = None
        self._queues = queues
        self._on_reconnect = on_reconnect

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

    def reconnecting(self, reason: str, wait: float, resumes: bool = True) -> None:
        if resumes:
            self._queues.await_resumption(self.name)
        self._on_reconnect(self.name, reason, wait)

    def drive(self, feed: Feed) -> None:
        try:
            feed.run(self)
        except Exception as error:
            # A failed feed is not ended: that would let the clock pass the posts it has yet to fetch.
            self.error = error
        else:
            self._queues.end(self.name)


@contextmanager
def merged(
    feeds: Sequence[Feed],
    cursors: Mapping[str, str] | None = None,
    on_reconnect: OnReconnect = log_reconnect,
    clock: Callable[[], float] = time.time,
) -> Iterator[Iterator[Arrivals]]:
    """Start the feeds, and give their arrivals at least every `TICK` seconds until all have ended or one fails."""
    queues = Queues([feed.name for feed in feeds], clock)
    outlets = [_Outlet(feed.name, (cursors or {}).get(feed.name), queues, on_reconnect) for feed in feeds]
    threads = [
        threading.Thread(target=outlet.drive, args=[feed], name=feed.name, daemon=True)
        for outlet, feed in zip(outlets, feeds, strict=True)
    ]
    for thread in threads:
        thread.start()
    try:
        yield _arrivals(queues, outlets)
    finally:
        queues.stop()
        deadline = time.monotonic() + 2
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def _arrivals(queues: Queues, outlets: list[_Outlet]) -> Iterator[Arrivals]:
    while True:
        due = time.monotonic() + TICK
        error = next((outlet.error for outlet in outlets if outlet.error), None)
        arrivals = queues.take()
        yield arrivals
        if error:
            raise error
        if len(arrivals.ended) == len(outlets):
            return
        queues.urgent.wait(due - time.monotonic())
