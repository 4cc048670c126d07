"""What the two scores share: the rows that they return, and a window's totals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from upwell.compiled import Array, inline
from upwell.model import wire
from upwell.model.language_codes import LANGUAGE_COUNT
from upwell.model.spans import Span
from upwell.text.keywords import LANGUAGE_BITS, PHRASE_BIT

# A window's first rows are its totals: one for each language, one over all, and this one. It repeats the total over
# all, but release 0.1 did not write it. So it tells how much of a baseline was learned since some keys changed.
UNDER_TODAYS_KEYS = LANGUAGE_COUNT
TOTALS = UNDER_TODAYS_KEYS + 1

# The entry's language is the list that the row competes in.
SCORED = np.dtype([("entry", "u8"), ("count", "i8"), ("expected", "f8"), ("dispersion", "f8"), ("score", "f8")])

# The `windows`, `firsts`, `entries` and `counts` of a bag.
BagColumns = tuple[Array, Array, Array, Array]


@wire.tagged("Candidates")
@dataclass(frozen=True)
class Candidates:
    """The keywords that one shard proposes for a span's lists.

    A row is a `window` and the fields of `SCORED`. `samples` has what `burstiness.sample` gave for each window.
    """

    span: Span
    rows: pl.DataFrame
    samples: pl.DataFrame


@inline
def totals_of(entries: Array, counts: Array) -> tuple[Array, int]:
    """Takes a window's sorted entries and their counts. Returns its `TOTALS` totals, and the first row after them."""
    totals, row = np.zeros(TOTALS), 0
    while row < len(entries) and entries[row] < PHRASE_BIT:
        totals[entries[row]] = counts[row]
        row += 1
    return totals, row


@inline
def put(row: Any, entry: Any, count: int, expected: float, dispersion: float, score: float) -> None:
    """Fill a row of `SCORED`."""
    row.entry, row.count, row.expected, row.dispersion, row.score = entry, count, expected, dispersion, score


@inline
def append(rows: Array, windows: Array, size: int, more: Array, window: int) -> int:
    """Add `more` rows of `SCORED`, all of one window, to the first `size` `rows`. Returns their new number."""
    for row in range(len(more)):
        rows[size + row], windows[size + row] = more[row], window
    return size + len(more)


def best_of_lists(windows: Array, entries: Array, scores: Array, most: int) -> Array:
    """`among_the_best`, where each window has a list for each language."""
    return among_the_best(windows * LANGUAGE_COUNT + (entries & LANGUAGE_BITS).astype(np.int64), scores, most)


def among_the_best(lists: Array, scores: Array, most: int) -> Array:
    """Whether each score is among the `most` best of its list (0 is all), or ties with the last: spelling decides.

    >>> among_the_best(np.array([1, 1, 1, 1, 2]), np.array([5, 4, 4, 3, 0]), 2).tolist()
    [True, True, True, False, True]
    """
    kept = np.ones(len(scores), np.bool_)
    if 0 < most < len(scores):
        order = np.argsort(lists, kind="stable")
        bounds = np.concatenate([[0], np.flatnonzero(np.diff(lists[order])) + 1, [len(lists)]])
        for long in np.flatnonzero(np.diff(bounds) > most):
            own = scores[rows := order[bounds[long] : bounds[long + 1]]]
            kept[rows] = own >= np.partition(own, -most)[-most]
    return kept
