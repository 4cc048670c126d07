"""How often luck gives a pair's similarity.

Two terms that share one peak are often separate events of one day, and a shuffle puts one peak on another fairly
often. It rarely lines up several. Days move in short runs, so that a rise that lasts is not taken for several peaks.
"""

import numpy as np

from upwell.compiled import kernel
from upwell.relations.threads import on_threads
from upwell.relations.warping import TILE_WIDTH, Warp, warp_tile, workspace

SHUFFLES = 4 * TILE_WIDTH
RUN = 3
# Without a margin of similarity, noise on quiet days would rule out most shuffles that do line up the only peak.
MARGIN = 0.1


def chances(series: np.ndarray, a: np.ndarray, b: np.ndarray, costs: np.ndarray, warp: Warp) -> np.ndarray:
    """For each pair, the share of shuffles of `a` that are about as near to `b`. The real order counts as one."""
    orders, hits = _orders(series.shape[1]), np.zeros(len(a), np.int64)
    bars = costs + np.float32(MARGIN * series.shape[1])
    on_threads(lambda share, shares: _count(series, a, b, bars, warp, orders, hits, share, shares))
    return (hits + 1) / (SHUFFLES + 1)


def _orders(days: int) -> np.ndarray:
    """The same shuffles for every pair, as tiles of day numbers."""
    random = np.random.RandomState(0)  # Unlike the newer generators, its stream is fixed across NumPy's versions.
    orders = []
    for _ in range(SHUFFLES):
        turn = random.randint(days)
        places = (RUN * random.permutation(-(-days // RUN))[:, None] + np.arange(RUN)).ravel()
        orders.append((places[places < days] - turn) % days)
    return np.ascontiguousarray(np.reshape(orders, (-1, TILE_WIDTH, days)).transpose(0, 2, 1))


@kernel
def _count(
    series: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    bars: np.ndarray,
    warp: Warp,
    orders: np.ndarray,
    hits: np.ndarray,
    share: int,
    shares: int,
) -> None:
    """For this thread's `share` of the pairs of rows `a`, `b` of `series`, adds to `hits` the `orders` of a's days that
    cost no more than the pair's bar."""
    days = series.shape[1]
    rows, tile = workspace(days), np.empty((days, TILE_WIDTH), np.float32)
    for order in orders:
        shuffled = -1
        for pair in range(len(a) * share // shares, len(a) * (share + 1) // shares):
            if a[pair] != shuffled:
                shuffled = a[pair]
                for day in range(days):
                    for term in range(TILE_WIDTH):
                        tile[day, term] = series[shuffled, order[day, term]]
            cost, bar, found = warp_tile(series[b[pair]], tile, warp, rows), bars[pair], 0
            for term in range(TILE_WIDTH):
                found += cost[term] <= bar
            hits[pair] += found
