"""What a live board remembers."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from itertools import takewhile

from upwell.board.outline import Outline, abridged, start_of
from upwell.model.messages import Window
from upwell.relations.messages import Relation

MOST_PAIRS = 10_000


class Board:
    """The newest `keep` windows and the newest day's pairs. One thread may feed it while others read."""

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._lock = threading.Lock()
        self._windows: OrderedDict[int, Window] = OrderedDict()
        self._day = ""
        self._pairs: dict[str, Relation] = {}  # By id.
        self._outline: Outline | None = None

    def add_window(self, window: Window) -> None:
        """Windows come in order, so one that is not newer than the last is a repeat."""
        start = start_of(window)
        with self._lock:
            if self._windows and start <= next(reversed(self._windows)):
                return
            self._windows[start] = abridged(window)
            if len(self._windows) > self._keep:
                self._windows.popitem(last=False)
            self._outline = None

    def add_relations(self, relations: Iterable[Relation]) -> None:
        """A day's pairs come best first, and replace those of earlier days."""
        with self._lock:
            for relation in relations:
                if relation["day"] > self._day:
                    self._day, self._pairs = relation["day"], {}
                if relation["day"] == self._day and len(self._pairs) < MOST_PAIRS:
                    self._pairs.setdefault(relation["id"], relation)

    def window(self, start: int) -> Window | None:
        with self._lock:
            return self._windows.get(start)

    def newest_start(self) -> int | None:
        with self._lock:
            return next(reversed(self._windows), None)

    def windows_after(self, start: int) -> list[Window]:
        with self._lock:
            newest_first = takewhile(lambda entry: entry[0] > start, reversed(self._windows.items()))
            return [window for _, window in newest_first][::-1]

    def outline(self) -> Outline:
        with self._lock:
            if self._outline is None:
                self._outline = Outline()
                for window in self._windows.values():
                    self._outline.add(window)
            return self._outline

    def relations(self) -> list[Relation]:
        with self._lock:
            return list(self._pairs.values())

    def relations_held(self) -> dict[str, str | int]:
        with self._lock:
            return {"day": self._day, "pairs": len(self._pairs)}
