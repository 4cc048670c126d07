"""Exact dynamic time warping with cost |x - y|, for many pairs at once.

One timeline is compared with a tile of `LANES` others. The recurrence is serial within a pair, so the innermost loop
runs across the tile, where it compiles to vector instructions.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from upwell.compiled import kernel

LANES = 128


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
    """Timelines (terms, days) as (tiles, days, LANES), padded with infinities."""
    padded = np.pad(series, ((0, -len(series) % LANES), (0, 0)), constant_values=np.inf)
    return np.ascontiguousarray(padded.reshape(-1, LANES, series.shape[1]).transpose(0, 2, 1))


@kernel
def workspace(days: int) -> np.ndarray:
    """Two rows of the table of costs, aligned to a cache line so that no vector straddles two."""
    size = 2 * days * LANES
    memory = np.empty(size + 16, np.float32)
    start = -np.int64(memory.ctypes.data // 4) % 16
    return memory[start : start + size].reshape(2, days, LANES)


@njit(fastmath={"nnan", "nsz"})  # Only kernels call it, and they are cached with it.
def warp_tile(x: np.ndarray, tile: np.ndarray, warp: Warp, rows: np.ndarray) -> np.ndarray:
    """The cost of warping `x` onto each timeline of a tile, as a view of `rows`."""
    first, last, toll = warp.first, warp.last, warp.toll
    for lane in range(LANES):
        rows[0, 0, lane] = abs(x[0] - tile[0, lane])
    for i in range(len(x)):
        now, before = rows[i & 1], rows[1 - (i & 1)]
        value, across = x[i], toll[i]
        for j in range(first[i] if i else 1, last[i]):
            # A cell is reached diagonally, from above or from the left. Cells at the band's edge have fewer ways in,
            # and a loop for each case is faster than a border of infinities: a narrow band is mostly edge.
            diagonal = i > 0 and first[i - 1] < j <= last[i - 1]
            above, left = i > 0 and j < last[i - 1], j > first[i]
            down = toll[j]
            if diagonal and above and left:
                for lane in range(LANES):
                    shifted = min(before[j, lane] + down, now[j - 1, lane] + across)
                    now[j, lane] = abs(value - tile[j, lane]) + min(before[j - 1, lane], shifted)
            elif diagonal and above:
                for lane in range(LANES):
                    now[j, lane] = abs(value - tile[j, lane]) + min(before[j - 1, lane], before[j, lane] + down)
            elif diagonal and left:
                for lane in range(LANES):
                    now[j, lane] = abs(value - tile[j, lane]) + min(before[j - 1, lane], now[j - 1, lane] + across)
            else:
                way = before[j - 1] if diagonal else before[j] if above else now[j - 1]
                cost = np.float32(0) if diagonal else down if above else across
                for lane in range(LANES):
                    now[j, lane] = abs(value - tile[j, lane]) + (way[lane] + cost)
    return rows[(len(x) - 1) & 1, len(x) - 1]
