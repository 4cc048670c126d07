"""JSON Lines on standard input, counted as they come."""

import os

from upwell.live.feed import Outlet
from upwell.live.lines import LineSplitter


class StdinFeed:
    name = "stdin"

    def __init__(self, descriptor: int = 0) -> None:
        self.descriptor = descriptor

    def run(self, outlet: Outlet) -> None:
        outlet.put([])
        splitter, line = LineSplitter(), 1
        while not outlet.stopped.is_set():
            chunk = os.read(self.descriptor, 1 << 20)
            lines = splitter.feed(chunk or b"\n")
            outlet.put(lines, first_line=line)
            line += len(lines)
            if not chunk:
                return
