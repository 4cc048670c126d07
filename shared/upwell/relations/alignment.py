"""Which days of two timelines the cheapest warp matches, and so which term leads."""

import numpy as np

from upwell.compiled import kernel
from upwell.relations.warping import Warp, fill_table


@kernel
def align(x: np.ndarray, y: np.ndarray, warp: Warp) -> np.ndarray:
    """The matched days (i of `x`, j of `y`), in order. Of equally cheap steps the diagonal wins."""
    days, toll = len(x), warp.toll
    table = np.full((days, days, 1), np.inf, np.float32)
    fill_table(x, y.reshape(days, 1), warp, table)
    costs, never = table[:, :, 0], np.float32(np.inf)

    path = np.zeros((2 * days, 2), np.int64)
    step, i, j = len(path) - 1, days - 1, days - 1
    while i > 0 or j > 0:
        path[step, 0], path[step, 1] = i, j
        diagonal = costs[i - 1, j - 1] if i and j else never
        above = costs[i - 1, j] + toll[j] if i else never
        left = costs[i, j - 1] + toll[i] if j else never
        if diagonal <= min(above, left):
            i, j = i - 1, j - 1
        elif above <= left:
            i -= 1
        else:
            j -= 1
        step -= 1
    return path[step:]


@kernel
def lags(series: np.ndarray, a: np.ndarray, b: np.ndarray, warp: Warp) -> np.ndarray:
    """For each pair of rows `a`, `b` of `series`, the calendar days by which `a` leads. The tallest peaks decide."""
    found = np.zeros(len(a), np.int64)
    longest_lag = warp.dates[-1] - warp.dates[0]
    votes = np.empty(2 * longest_lag + 1)
    for pair in range(len(a)):
        x, y = series[a[pair]], series[b[pair]]
        path = align(x, y, warp)
        votes[:] = 0
        for step in range(len(path)):
            i, j = path[step, 0], path[step, 1]
            votes[longest_lag + warp.dates[j] - warp.dates[i]] += max(0, min(x[i], y[j]))
        for size in range(1, longest_lag + 1):
            for lag in (size, -size):
                if votes[longest_lag + lag] > votes[longest_lag + found[pair]]:
                    found[pair] = lag
    return found
