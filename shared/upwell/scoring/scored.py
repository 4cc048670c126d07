"""What the two scores share: the rows that they return, and a window's totals."""

from typing import Any

import numpy as np

from upwell.compiled import Array, inline
from upwell.language_codes import LANGUAGE_COUNT
from upwell.text.keywords import LANGUAGE_BITS, PHRASE_BIT

# The entry's language is the list that the row competes in.
SCORED = np.dtype([("entry", "u8"), ("count", "i8"), ("expected", "f8"), ("dispersion", "f8"), ("score", "f8")])


@inline
def totals_of(entries: Array, counts: Array) -> tuple[Array, int]:
    """The totals by language, and the first row after them."""
    totals, row = np.zeros(LANGUAGE_COUNT), 0
    while row < len(entries) and entries[row] < PHRASE_BIT:
        totals[entries[row]] = counts[row]
        row += 1
    return totals, row


@inline
def put(row: Any, entry: Any, count: int, expected: float, dispersion: float, score: float) -> None:
    row.entry, row.count, row.expected, row.dispersion, row.score = entry, count, expected, dispersion, score


def best_of_each_list(rows: Array, most: int) -> Array:
    """The `most` best rows of each language (0 is all), and any that tie with the last: their spelling decides."""
    if not most or len(rows) <= most:
        return rows
    languages, kept = rows["entry"] & LANGUAGE_BITS, []
    for language in np.unique(languages):
        own = rows[languages == language]
        kept.append(own[own["score"] >= np.sort(own["score"])[-most:][0]])
    return np.concatenate(kept)
