"""Each term's nearest neighbours, from all pairs, in memory linear in the number of terms."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from upwell.compiled import inline, kernel
from upwell.relations.threads import on_threads
from upwell.relations.warping import TILE_WIDTH, Warp, tiles_of, warp_tile, workspace


def nearest_pairs(
    series: np.ndarray,
    words: Sequence[Sequence[int]],
    warp: Warp,
    neighbours: int,
    most_cost: float = np.inf,
    threads: int | None = None,
) -> pl.DataFrame:
    """The rows `a` < `b` of `series` (float32) where one is among the other's nearest, and their `cost`.

    Of equally near terms the earlier wins. Terms whose `words` are parts of one phrase are not paired.
    """
    flat = np.array([word for term in words for word in term], np.uint64)
    starts = np.cumsum([0, *map(len, words)])
    tiles, neighbours = tiles_of(series), max(1, min(neighbours, len(series) - 1))
    limit = np.float32(min(most_cost, float(np.finfo(np.float32).max)))

    def search(share: int, shares: int) -> pl.DataFrame:
        costs, others = _search(series, tiles, flat, starts, warp, neighbours, limit, share, shares)
        found = others < len(series)
        return pl.DataFrame({"term": np.nonzero(found)[0], "other": others[found], "cost": costs[found]})

    return (
        pl.concat(on_threads(search, threads))
        .sort("term", "cost", "other")
        .filter(pl.int_range(pl.len()).over("term") < neighbours)
        .select(a=pl.min_horizontal("term", "other"), b=pl.max_horizontal("term", "other"), cost="cost")
        .unique(["a", "b"])
        .sort("a", "b")
    )


@kernel
def _search(
    series: np.ndarray,
    tiles: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    warp: Warp,
    neighbours: int,
    limit: np.float32,
    share: int,
    shares: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Compares the pairs whose later term lies in this thread's `share` of the `tiles`, which hold `series` again.

    Term `t` has the `words` from `starts[t]`. Returns each term's least costs up to `limit`, and the terms that have
    them; a place that none fills holds the number of terms.
    """
    terms, days = series.shape
    costs, others = np.full((terms, neighbours), limit), np.full((terms, neighbours), terms)
    worst = np.full((len(tiles), TILE_WIDTH), limit)
    rows = workspace(days)
    for tile in range(share, len(tiles), shares):
        start, end = tile * TILE_WIDTH, min(terms, (tile + 1) * TILE_WIDTH)
        for a in range(end - 1):
            cost = warp_tile(series[a], tiles[tile], warp, rows)
            bar = costs[a, -1]
            promising = False
            for term in range(TILE_WIDTH):
                promising |= (cost[term] <= bar) | (cost[term] <= worst[tile, term])
            if not promising:
                continue
            for b in range(max(start, a + 1), end):
                found = cost[b - start]
                if found > bar and found > worst[tile, b - start]:
                    continue
                if not _one_phrase(words, starts[a], starts[a + 1], starts[b], starts[b + 1]):
                    bar = worst[a // TILE_WIDTH, a % TILE_WIDTH] = _insert(costs, others, a, b, found)
                    worst[tile, b - start] = _insert(costs, others, b, a, found)
    return costs, others


@inline
def _insert(costs: np.ndarray, others: np.ndarray, term: int, other: int, cost: np.float32) -> np.float32:
    """Put `other` in its place among the term's neighbours, if it has one. Returns the cost of the last."""
    size = place = costs.shape[1]
    while place and (cost, other) < (costs[term, place - 1], others[term, place - 1]):
        if place < size:
            costs[term, place], others[term, place] = costs[term, place - 1], others[term, place - 1]
        place -= 1
    if place < size:
        costs[term, place], others[term, place] = cost, other
    return costs[term, size - 1]


@inline
def _one_phrase(words: np.ndarray, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Whether one run of words contains the other, or starts as the other ends."""
    if a == a_end or b == b_end:
        return False
    for offset in range(b - a_end + 1, b_end - a):
        same = True
        for place in range(max(a, b - offset), min(a_end, b_end - offset)):
            same &= words[place] == words[place + offset]
        if same:
            return True
    return False
