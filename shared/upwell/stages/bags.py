"""Bags of keywords: a span's counts, which can be split by keyword and added up."""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from upwell.compiled import Array, frozen, kernel
from upwell.model import wire
from upwell.model.spans import Span
from upwell.scoring.scored import BagColumns
from upwell.text.keywords import PHRASE_BIT


@wire.tagged("Bag")
@dataclass(frozen=True)
class Bag:
    """Window `windows[w]` has the rows `firsts[w]` up to `firsts[w + 1]`, sorted by entry.

    An entry is a keyword's key plus a language. Each window begins with its totals, whose key is 0. A packer may send
    a large span as several bags, which add up. Only its last has the `span`.
    """

    span: Span | None
    windows: np.ndarray
    firsts: np.ndarray
    entries: np.ndarray
    counts: np.ndarray

    def columns(self) -> BagColumns:
        return frozen(self.windows), frozen(self.firsts), frozen(self.entries), frozen(self.counts)


class BagSum:
    """Adds up bags as they arrive. Only bags of like size are added, so that a row is copied a few times at most."""

    def __init__(self) -> None:
        self._sums: list[Bag] = []  # Each is over twice as large as the next.

    def add(self, bag: Bag) -> None:
        while self._sums and len(self._sums[-1].entries) <= 2 * len(bag.entries):
            bag = _sum(self._sums.pop(), bag)
        self._sums.append(bag)

    def take(self) -> Bag | None:
        """The sum of the bags, if there were any. It starts again from nothing."""
        total = self._sums.pop() if self._sums else None
        while total and self._sums:
            total = _sum(self._sums.pop(), total)
        return total

    def close(self, span: Span) -> Bag:
        """The sum, as the last bag of a span."""
        nothing = np.zeros(0, np.int64), np.zeros(1, np.int64), np.zeros(0, np.uint64), np.zeros(0, np.uint32)
        return replace(self.take() or Bag(None, *nothing), span=span)


def _sum(left: Bag, right: Bag) -> Bag:
    windows = np.union1d(left.windows, right.windows)
    return Bag(None, windows, *_add(windows, left.columns(), right.columns()))


def split_by_keyword(bag: Bag, shards: int) -> list[Bag]:
    """Each shard gets a range of keys, and all the totals."""
    bounds = _key_ranges(shards)
    return [
        Bag(bag.span, bag.windows, *_select(*bag.columns()[1:], np.uint64(bounds[shard]), np.uint64(bounds[shard + 1])))
        for shard in range(shards)
    ]


def shard_of(key: int, shards: int) -> int:
    return bisect_right(_key_ranges(shards), key) - 1


def _key_ranges(shards: int) -> list[int]:
    """Where each shard's keys begin, and where the last one's end. A key is a hash of 53 bits above 11 others."""
    step = (2**53 // shards) << 11
    return [int(PHRASE_BIT), *(step * shard for shard in range(1, shards)), 2**64 - 1]


@kernel
def _select(
    firsts: Array, entries: Array, counts: Array, low: np.uint64, high: np.uint64
) -> tuple[Array, Array, Array]:
    """Takes and returns a bag's columns. It keeps each window's totals, and the entries from `low` up to `high`."""
    new_firsts, new_entries, new_counts = np.zeros(len(firsts), np.int64), np.empty_like(entries), np.empty_like(counts)
    size = 0
    for window in range(len(firsts) - 1):
        first, own = firsts[window], entries[firsts[window] : firsts[window + 1]]
        totals = (0, int(np.searchsorted(own, PHRASE_BIT)))
        for start, end in (totals, (int(np.searchsorted(own, low)), int(np.searchsorted(own, high)))):
            for row in range(first + start, first + end):
                new_entries[size], new_counts[size] = entries[row], counts[row]
                size += 1
        new_firsts[window + 1] = size
    return new_firsts, new_entries[:size], new_counts[:size]


@kernel
def _add(windows: Array, left: BagColumns, right: BagColumns) -> tuple[Array, Array, Array]:
    """Takes the `columns` of two bags and the windows of both. Returns their sum's `firsts`, `entries` and `counts`."""
    (a_windows, a_firsts, a_entries, a_counts), (b_windows, b_firsts, b_entries, b_counts) = left, right
    firsts = np.zeros(len(windows) + 1, np.int64)
    entries = np.empty(len(a_entries) + len(b_entries), np.uint64)
    counts = np.empty(len(entries), np.uint32)
    a = b = size = 0
    for place, window in enumerate(windows):
        a_end = a_firsts[np.searchsorted(a_windows, window + 1)]
        b_end = b_firsts[np.searchsorted(b_windows, window + 1)]
        while a < a_end or b < b_end:
            a_entry = a_entries[a] if a < a_end else ~np.uint64(0)
            b_entry = b_entries[b] if b < b_end else ~np.uint64(0)
            # Arithmetic in place of branches: which side comes next is a coin toss.
            from_a, from_b = a_entry <= b_entry, b_entry <= a_entry
            entries[size] = min(a_entry, b_entry)
            counts[size] = (a_counts[a] if a < a_end else 0) * from_a + (b_counts[b] if b < b_end else 0) * from_b
            a, b, size = a + int(from_a), b + int(from_b), size + 1
        firsts[place + 1] = size
    return firsts, entries[:size], counts[:size]
