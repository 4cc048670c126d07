"""Spreads a compiled loop over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def on_threads(work: Callable[[int, int], T], threads: int | None = None) -> list[T]:
    """Run `work(share, shares)` on `shares` threads, by default one a core. `share` is the thread's number."""
    shares = threads or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
    with ThreadPoolExecutor(shares) as pool:
        return list(pool.map(work, range(shares), [shares] * shares))
