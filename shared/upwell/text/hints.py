"""Picks out, in one quick pass, the few texts that may need a slow step."""

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, kernel
from upwell.text.rewriting import Rewrite

ANY_BYTE = bytes(range(256))
_LINE_BREAK = ord("\n")


def byte_pairs(*pairs: tuple[bytes, bytes]) -> Array:
    """The table for `where_hinted`. Each pair gives the bytes that may come first, and those that may follow them."""
    table = np.zeros((256, 256), np.bool_)
    for firsts, seconds in pairs:
        table[np.ix_(np.frombuffer(seconds, np.uint8), np.frombuffer(firsts, np.uint8))] = True
    return table.reshape(-1)


def where_hinted(texts: pl.Series, hints: Array, rewrite: Rewrite) -> pl.Series:
    """The texts, with those rewritten that have one of the pairs. Each is read as if a line break came before it."""
    rows = _hinted(*buffers(texts), hints)
    return texts.clone().scatter(rows, rewrite(texts.gather(rows))) if len(rows) else texts


@kernel
def _hinted(data: Array, offsets: Array, hints: Array) -> Array:
    """The numbers of the texts `data[offsets[t]:offsets[t + 1]]` that have a pair of bytes from the table `hints`."""
    rows, count = np.empty(len(offsets), np.int64), 0
    for text in range(len(offsets) - 1):
        previous, hinted = np.uint64(_LINE_BREAK), False
        for at in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            hinted |= hints[(np.uint64(data[at]) << np.uint64(8)) | previous]
            previous = np.uint64(data[at])
        rows[count] = text
        count += hinted
    return rows[:count]
