"""The endless demo stream. It begins in the past, so that there are baselines and bursts at once."""

import time
from itertools import groupby
from operator import itemgetter

from upwell.demo import DemoFeed
from upwell.live.feed import Outlet

HISTORY_WINDOWS = 24
LONGEST_HISTORY_SECONDS = 6 * 3600
STEP_SECONDS = 60


class BackdatedDemo:
    name = "demo"

    def __init__(self, window: int) -> None:
        self.history = min(max(HISTORY_WINDOWS * window, 1800), LONGEST_HISTORY_SECONDS)

    def run(self, outlet: Outlet) -> None:
        demo = DemoFeed(1)
        start = max(float(outlet.cursor or 0), time.time() - self.history)
        while not outlet.stopped.is_set():
            end = min(start + STEP_SECONDS, now := time.time())
            posts = demo.between(start, end)
            lines = zip(posts["created_at"].dt.epoch("s"), posts.write_ndjson().encode().splitlines(), strict=True)
            for second, group in groupby(lines, key=itemgetter(0)):
                outlet.put([line for _, line in group], arrived=second)
            outlet.put([], cursor=str(end), arrived=None if end == now else end)
            start = end
            outlet.stopped.wait(0.1 if end == now else 0)
