"""Runs one stage beside the next. The compiled loops and Polars release the interpreter lock, so both make progress."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterable[Item], affordable: Callable[[Item], bool] = lambda _: True) -> Iterator[Item]:
    """The same items, each made in a thread while the one before it is in use, if that is `affordable`."""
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

    coming = start()
    while made := coming.result():
        early = start() if affordable(made[0]) else None
        yield made.pop()
        coming = early or start()
