"""Runs one stage beside the next. The compiled loops and Polars release the interpreter lock, so both make progress."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterable[Item], affordable: Callable[[Item], bool] = lambda _: True) -> Iterator[Item]:
    """The same items, made in a thread: the first at once, and each other while an `affordable` one is in use."""
    source = iter(items)

    def make(into: Future[list[Item]]) -> None:
        try:
            into.set_result([next(source)])
        except StopIteration:
            into.set_result([])
        except BaseException as error:
            into.set_exception(error)

    def start() -> Future[list[Item]]:
        coming: Future[list[Item]] = Future()
        # A daemon, unlike a pool's worker, does not hold up the exit while it waits on a quiet source.
        threading.Thread(target=make, args=(coming,), daemon=True).start()
        return coming

    def finish(coming: Future[list[Item]]) -> list[Item]:
        while not coming.done():
            wait([coming], 0.2)  # Under Polars' signal handler, Ctrl-C does not end a wait that has no time limit.
        return coming.result()

    def follow(coming: Future[list[Item]]) -> Iterator[Item]:
        while made := finish(coming):
            early = start() if affordable(made[0]) else None
            yield made.pop()
            coming = early or start()

    return follow(start())
