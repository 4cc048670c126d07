"""Gathers pairs into groups, one a subject."""

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel
from upwell.relations.kinds import SEVERAL_PEAKS

# Two groups that a pair joins become one if their contexts are this alike, or without posts their timelines.
ALIKE_CONTEXTS, ALIKE_TIMELINES = 0.5, 0.8
# A group ranks by its best pair's score, plus this share of the next two.
RUNNERS_UP = 0.15
# Terms whose posts show no link form a group only if their timelines leave little doubt. Small counts match by luck.
_BEYOND_LUCK = (pl.col("chance") < SEVERAL_PEAKS) & (pl.col("similarity") >= ALIKE_TIMELINES) & (pl.col("rarer") >= 100)


def grouped(pairs: pl.DataFrame, series: Array, contexts: Array | None, fit_as_name: Array) -> pl.DataFrame:
    """Adds the `group`'s number and its `subject`, a term, to judged pairs that are in order of rank.

    The arrays have a row for each term. A pair whose terms are in different groups is in none.
    """
    a, b = (pairs[side].to_numpy(writable=True) for side in "ab")
    certain = (pairs["kind"].eq_missing("same concept") | pairs["accepted"]).to_numpy()
    groups, by_timeline = np.arange(len(series)), np.ones(len(pairs), np.bool_)
    if contexts is not None:
        joins = pairs["kind"].is_not_null().to_numpy() | certain
        _merge(groups, contexts.copy(), a[joins], b[joins], certain[joins], ALIKE_CONTEXTS)
        close = pairs.select(_BEYOND_LUCK).to_series().to_numpy()
        alone = np.bincount(groups, minlength=len(groups))[groups] == 1
        by_timeline = alone[a] & alone[b] & (joins | close)
    shapes = series - series.mean(1, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    _merge(groups, shapes, a[by_timeline], b[by_timeline], certain[by_timeline], ALIKE_TIMELINES)

    pairs = pairs.with_columns(root=pl.Series(groups[a]).set(pl.Series(groups[a] != groups[b]), None))
    inside, score = pairs.drop_nulls("root"), pl.col("score")
    merit = inside.group_by("root", maintain_order=True).agg(merit=score.first() + RUNNERS_UP * score.slice(1, 2).sum())
    numbers = merit.sort("merit", descending=True, maintain_order=True).with_row_index("group", 1)
    central = np.bincount(inside["a"].append(inside["b"]), np.tile(inside["score"].clip(0) ** 4, 2), len(groups))
    members = pl.DataFrame({"root": groups, "central": central * fit_as_name}).with_row_index("subject")
    subjects = members.sort("central", descending=True, maintain_order=True).unique("root", keep="first")
    named = numbers.join(subjects, on="root").select("root", "group", "subject")
    return pairs.join(named, on="root", how="left", maintain_order="left").drop("root")


@kernel
def _merge(groups: Array, vectors: Array, a: Array, b: Array, always: Array, least: float) -> None:
    """`groups` has for each term the term that stands for its group, whose row of `vectors` is the group's sum.

    Takes the pairs `a`, `b` in order, and merges their groups if `always`, if both terms are alone, or if the cosine
    of the sums is at least `least`.
    """
    sizes = np.ones(len(groups), np.int64)
    for pair in range(len(a)):
        one, other = _root(groups, a[pair]), _root(groups, b[pair])
        if one == other:
            continue
        product = first = second = 0.0
        for column in range(vectors.shape[1]):
            x, y = np.float64(vectors[one, column]), np.float64(vectors[other, column])
            product, first, second = product + x * y, first + x * x, second + y * y
        if always[pair] or sizes[one] == sizes[other] == 1 or product > least * np.sqrt(first * second):
            one, other = (one, other) if sizes[one] >= sizes[other] else (other, one)
            groups[other], sizes[one] = one, sizes[one] + sizes[other]
            for column in range(vectors.shape[1]):
                vectors[one, column] += vectors[other, column]
    for term in range(len(groups)):
        groups[term] = _root(groups, term)


@kernel
def _root(groups: Array, term: int) -> int:
    """The term that stands for this one's group. `groups` leads from each term towards it."""
    while groups[term] != term:
        term = groups[term]
    return term
