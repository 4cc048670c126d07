"""The compiled loops against dtaidistance and against slow, plain references."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from dtaidistance import dtw

from upwell.relations.alignment import align
from upwell.relations.nearest import nearest_pairs
from upwell.relations.warping import TILE_WIDTH, allowed_warp


def noise(terms, days, seed=0):
    return np.random.default_rng(seed).normal(size=(terms, days)).astype(np.float32)


def single_words(series):
    return [[term] for term in range(len(series))]


def all_costs(series, warp):
    return nearest_pairs(series, single_words(series), warp, len(series))["cost"].to_numpy()


@pytest.mark.parametrize("days", [3, 30, 45])
@pytest.mark.parametrize("band", [0, 1, 4, None])
@pytest.mark.parametrize("toll", [0, 0.7])
def test_distances_equal_those_of_dtaidistance(days, band, toll):
    series = noise(TILE_WIDTH + 9, days)
    # Its window counts the diagonal, its "euclidean" cost is |x - y|, and it squares the penalty.
    expected = dtw.distance_matrix_fast(
        series.astype(np.float64),
        window=None if band is None else band + 1,
        penalty=np.sqrt(toll),
        inner_dist="euclidean",
        compact=True,
        parallel=False,
    )
    warp = allowed_warp(np.arange(days), days if band is None else band, toll, toll)
    np.testing.assert_allclose(all_costs(series, warp), expected, rtol=2e-6)


def slow_cost(x, y, dates, band, toll, edge_toll):
    def toll_on(day):
        return toll if dates[day] - 1 in dates and dates[day] + 1 in dates else edge_toll

    @cache
    def cost(i, j):
        if i < 0 or j < 0:
            return 0 if i == j else np.inf
        if abs(dates[i] - dates[j]) > band:
            return np.inf
        return abs(x[i] - y[j]) + min(cost(i - 1, j - 1), cost(i - 1, j) + toll_on(j), cost(i, j - 1) + toll_on(i))

    return cost(len(x) - 1, len(y) - 1)


@pytest.mark.parametrize("seed", range(12))
def test_missing_days_count_towards_the_band_and_the_drawn_alignment_is_the_cheapest(seed):
    dates, band = sorted(np.random.default_rng(seed).choice(20, 13, replace=False)), seed % 4
    series, warp = noise(6, len(dates), seed), allowed_warp(dates, band, 0.6, 0.1)
    expected = [slow_cost(x, y, dates, band, 0.6, 0.1) for x, y in combinations(series, 2)]
    np.testing.assert_allclose(all_costs(series, warp), expected, rtol=1e-5)

    for (x, y), cost in zip(combinations(series, 2), expected, strict=True):
        i, j = align(x, y, warp).T
        tolls = warp.toll[i[1:][np.diff(i) == 0]].sum() + warp.toll[j[1:][np.diff(j) == 0]].sum()
        assert np.abs(x[i] - y[j]).sum() + tolls == pytest.approx(cost, rel=1e-5)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("most_cost", [np.inf, 2])
def test_neighbours_are_the_nearest_with_ties_to_the_earlier_term_on_any_number_of_threads(threads, most_cost):
    series = np.random.default_rng(1).integers(0, 4, (2 * TILE_WIDTH + 30, 6)).astype(np.float32)
    costs = np.abs(series[:, None] - series).sum(2)
    np.fill_diagonal(costs, 1000)
    nearest = np.argsort(costs, kind="stable")[:, :3]
    expected = {(min(a, b), max(a, b)) for a, row in enumerate(nearest) for b in row if costs[a, b] <= most_cost}
    found = nearest_pairs(series, single_words(series), allowed_warp(np.arange(6), 0), 3, most_cost, threads)
    assert found.select("a", "b").rows() == sorted(expected)
