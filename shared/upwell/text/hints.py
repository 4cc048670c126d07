"""Picks out, in one quick pass, the few texts that may need a slow step."""

from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, kernel
from upwell.text.characters import highest_byte
from upwell.text.rewriting import Rewrite

ANY_BYTE = bytes(range(256))
_LINE_BREAK = ord("\n")


class Hints(NamedTuple):
    """`pairs[256 * second + first]` says whether two bytes are a hint. Every hint has a byte of `least` or more."""

    pairs: Array
    least: int


def byte_pairs(*pairs: tuple[bytes, bytes]) -> Hints:
    """Each pair gives the bytes that may come first, and those that may follow them."""
    table = np.zeros((256, 256), np.bool_)
    for firsts, seconds in pairs:
        table[np.ix_(np.frombuffer(seconds, np.uint8), np.frombuffer(firsts, np.uint8))] = True
    return Hints(table.reshape(-1), int(np.argwhere(table).max(axis=1).min()))


def where_hinted(texts: pl.Series, hints: Hints, rewrite: Rewrite) -> pl.Series:
    """The texts, with those rewritten that have one of the pairs. Each is read as if a line break came before it."""
    rows = _hinted(*buffers(texts), *hints)
    return texts.clone().scatter(rows, rewrite(texts[rows])) if len(rows) else texts


@kernel
def _hinted(data: Array, offsets: Array, pairs: Array, least: int) -> Array:
    """The numbers of the texts `data[offsets[t]:offsets[t + 1]]` that have one of the `Hints` `pairs` and `least`."""
    rows, count = np.empty(len(offsets), np.int64), 0
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        if least >= 0x80 and highest_byte(data, start, end) < least:
            continue
        previous, hinted = np.uint64(_LINE_BREAK), False
        for at in range(np.uint64(start), np.uint64(end)):
            hinted |= pairs[(np.uint64(data[at]) << np.uint64(8)) | previous]
            previous = np.uint64(data[at])
        rows[count] = text
        count += hinted
    return rows[:count]
