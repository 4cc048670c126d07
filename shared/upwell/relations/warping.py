"""Exact dynamic time warping with cost |x - y|, for many pairs at once.

One timeline is compared with a tile of `TILE_WIDTH` others. The recurrence is serial within a pair, so the
innermost loop runs across the tile, where it compiles to vector instructions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from upwell.compiled import kernel

TILE_WIDTH = 128


class Warp(NamedTuple):
    """The alignments that are allowed between two timelines of the days with data."""

    dates: np.ndarray  # Each day's place in the calendar.
    first: np.ndarray  # Day i may be matched with the days first[i] to last[i] - 1.
    last: np.ndarray
    toll: np.ndarray  # The cost of matching day i once more, which changes the shift.


def allowed_warp(dates: np.ndarray, band: int, toll: float = 0, edge_toll: float = 0) -> Warp:
    """Match days at most `band` calendar days apart. `edge_toll` applies at either end, and beside a missing day."""
    dates = np.asarray(dates, np.int64)
    inner = np.isin(dates - 1, dates) & np.isin(dates + 1, dates)
    first, last = np.searchsorted(dates, dates - band), np.searchsorted(dates, dates + band, "right")
    return Warp(dates, first, last, np.where(inner, toll, edge_toll).astype(np.float32))


def tiles_of(series: np.ndarray) -> np.ndarray:
    """Timelines (terms, days) as (tiles, days, TILE_WIDTH), padded with infinities."""
    padded = np.pad(series, ((0, -len(series) % TILE_WIDTH), (0, 0)), constant_values=np.inf)
    return np.ascontiguousarray(padded.reshape(-1, TILE_WIDTH, series.shape[1]).transpose(0, 2, 1))


@kernel
def workspace(days: int) -> np.ndarray:
    """Two rows of the table of costs, aligned to a cache line so that no vector straddles two."""
    size = 2 * days * TILE_WIDTH
    memory = np.empty(size + 16, np.float32)
    start = -np.int64(memory.ctypes.data // 4) % 16
    return memory[start : start + size].reshape(2, days, TILE_WIDTH)


def _recurrence(width: int, keeps_rows: bool) -> Callable[[np.ndarray, np.ndarray, Warp, np.ndarray], np.ndarray]:
    """Compiles the recurrence for tiles of `width` timelines. The compiler unrolls a width that it knows."""

    @njit(fastmath={"nnan", "nsz"})  # Only kernels call it, and they are cached with it.
    def fill(x: np.ndarray, tile: np.ndarray, warp: Warp, rows: np.ndarray) -> np.ndarray:
        """Returns the cost of warping `x` onto each timeline of `tile` (days, width), as a view of `rows`.

        `rows[i, j, term]` becomes the least cost of matching `x` up to day i with that timeline up to day j. Unless
        all rows are kept there are two, which take turns.
        """
        first, last, toll = warp.first, warp.last, warp.toll
        for term in range(width):
            rows[0, 0, term] = abs(x[0] - tile[0, term])
        for i in range(len(x)):
            now, before = rows[i if keeps_rows else i & 1], rows[i - 1 if keeps_rows else 1 - (i & 1)]
            value, across = x[i], toll[i]
            for j in range(first[i] if i else 1, last[i]):
                # A cell is reached diagonally, from above or from the left. Cells at the band's edge have fewer
                # ways in, and a loop for each case beats a border of infinities: a narrow band is mostly edge.
                diagonal = i > 0 and first[i - 1] < j <= last[i - 1]
                above, left = i > 0 and j < last[i - 1], j > first[i]
                down = toll[j]
                if diagonal and above and left:
                    for term in range(width):
                        shifted = min(before[j, term] + down, now[j - 1, term] + across)
                        now[j, term] = abs(value - tile[j, term]) + min(before[j - 1, term], shifted)
                elif diagonal and above:
                    for term in range(width):
                        now[j, term] = abs(value - tile[j, term]) + min(before[j - 1, term], before[j, term] + down)
                elif diagonal and left:
                    for term in range(width):
                        now[j, term] = abs(value - tile[j, term]) + min(before[j - 1, term], now[j - 1, term] + across)
                else:
                    way = before[j - 1] if diagonal else before[j] if above else now[j - 1]
                    cost = np.float32(0) if diagonal else down if above else across
                    for term in range(width):
                        now[j, term] = abs(value - tile[j, term]) + (way[term] + cost)
        return rows[len(x) - 1 if keeps_rows else (len(x) - 1) & 1, len(x) - 1]

    return fill


warp_tile = _recurrence(TILE_WIDTH, keeps_rows=False)
fill_table = _recurrence(1, keeps_rows=True)
