"""Which days of two timelines the cheapest warp matches, and so which term leads."""

import numpy as np

from upwell.compiled import kernel
from upwell.relations.warping import Warp


@kernel
def align(x: np.ndarray, y: np.ndarray, warp: Warp) -> np.ndarray:
    """The matched days (i of `x`, j of `y`), in order. Of equally cheap steps the diagonal wins."""
    days, toll = len(x), warp.toll
    # The cost of reaching (i, j) is at [i + 1, j + 1].
    costs = np.full((days + 1, days + 1), np.inf, np.float32)
    costs[0, 0] = 0
    for i in range(days):
        for j in range(warp.first[i], warp.last[i]):
            way_in = min(costs[i, j], costs[i, j + 1] + toll[j], costs[i + 1, j] + toll[i])
            costs[i + 1, j + 1] = abs(x[i] - y[j]) + way_in

    path = np.zeros((2 * days, 2), np.int64)
    step, i, j = len(path) - 1, days - 1, days - 1
    while i > 0 or j > 0:
        path[step, 0], path[step, 1] = i, j
        diagonal, above, left = costs[i, j], costs[i, j + 1] + toll[j], costs[i + 1, j] + toll[i]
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
    """For each pair, the calendar days by which `a` leads at most of the height of their matched peaks."""
    found = np.zeros(len(a), np.int64)
    span = warp.dates[-1] - warp.dates[0]
    votes = np.empty(2 * span + 1)
    for pair in range(len(a)):
        x, y = series[a[pair]], series[b[pair]]
        path = align(x, y, warp)
        votes[:] = 0
        for step in range(len(path)):
            i, j = path[step, 0], path[step, 1]
            votes[span + warp.dates[j] - warp.dates[i]] += max(0, min(x[i], y[j]))
        for size in range(1, span + 1):
            for lag in (size, -size):
                if votes[span + lag] > votes[span + found[pair]]:
                    found[pair] = lag
    return found
