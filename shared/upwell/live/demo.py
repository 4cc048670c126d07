"""The generated stream: some history, so that there are bursts to see at once, and then paced by the clock."""

import time

from upwell.live.demo_stream import demo_posts
from upwell.live.feed import Outlet

HISTORY = 2 * 3600


class DemoFeed:
    name = "demo"

    def run(self, outlet: Outlet) -> None:
        start = max(float(outlet.cursor or 0), time.time() - HISTORY)
        outlet.put([], repr(start), start)
        while not outlet.stopped.is_set():
            end = max(start, min(start + 60, time.time()))
            outlet.put(demo_posts(start, end).write_ndjson().encode().splitlines(), repr(end), end)
            outlet.stopped.wait(end + 0.1 - time.time())
            start = end
