"""Runs one stage beside the next. The compiled loops and Polars release the interpreter lock, so both make progress."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")


def in_background(items: Iterable[Item], share: Callable[[Item], float] = lambda _: 0.5) -> Iterator[Item]:
    """The same items, made in a thread that starts at once.

    The thread works ahead of the caller, within a limit. `share` says what fraction of that limit an item uses, and the
    item counts until the caller asks for the next one. The thread pauses while the fractions add up to 1 or more, so by
    default it holds the caller's item and one other.
    """
    maker = _Maker(iter(items), share)
    # A daemon, unlike a pool's worker, does not hold up the exit while it waits on a quiet source.
    threading.Thread(target=maker.make, daemon=True).start()
    made = maker.follow()
    weakref.finalize(made, maker.stop).atexit = False
    return made


class _Maker(Generic[Item]):
    def __init__(self, source: Iterator[Item], share: Callable[[Item], float]) -> None:
        self._source, self._share = source, share
        self._made, self._shares = deque[Item](), deque[float]()
        self._changed = threading.Condition()
        self._end: BaseException | None = None
        self._wanted = True

    def make(self) -> None:
        try:
            while self._wanted:
                self._put(next(self._source))
                with self._changed:
                    self._changed.wait_for(lambda: sum(self._shares) < 1 or not self._wanted)
        except BaseException as end:
            with self._changed:
                self._end = end
                self._changed.notify()

    def follow(self) -> Iterator[Item]:
        try:
            while self._has_next():
                yield self._made.popleft()
                with self._changed:
                    self._shares.popleft()
                    self._changed.notify()
        finally:
            self.stop()

    def stop(self) -> None:
        with self._changed:
            self._wanted = False
            self._changed.notify()

    def _put(self, item: Item) -> None:
        with self._changed:
            self._shares.append(self._share(item))
            self._made.append(item)
            self._changed.notify()

    def _has_next(self) -> bool:
        with self._changed:
            while not self._made and self._end is None:
                self._changed.wait(0.2)  # Under Polars' signal handler, Ctrl-C does not end a wait with no time limit.
        if self._made or isinstance(self._end, StopIteration):
            return bool(self._made)
        raise self._end or AssertionError
