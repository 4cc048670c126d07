"""Gives each pair its kind and its score, from the form of its terms and the evidence of their posts."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from upwell.model.language_codes import UNKNOWN
from upwell.relations.evidence import Evidence
from upwell.relations.forms import SIGNS, numbers_in, shared_form, written

# Terms meet if they share this many posts, this many standard deviations beyond chance, with this `bond`: the shared
# posts beyond chance, over the geometric mean of the terms' posts.
FEWEST_SHARED, SIGMAS, LEAST_BOND, FULL_BOND = 3, 3, 0.1, 0.5
ADJACENT_SHARE = 0.5  # Of the shared posts, in a collocation.
# Contexts this alike show one event by themselves. Less is enough to confirm a likeness of form that could be luck.
ALIKE, SOMEWHAT_ALIKE = 0.5, 0.2
SEVERAL_PEAKS = 0.01  # A `chance` below this.
# What a similarity is multiplied by: for a pair that shares only a day, only several peaks, and at least for a kind.
ONE_DAY_WEIGHT, SEVERAL_PEAKS_WEIGHT, KIND_WEIGHT = 0.3, 0.4, 0.45

_SAME_CONCEPT = pl.when(pl.col("form").is_not_null()).then(pl.lit("same concept"))


def judged_by_form(pairs: pl.DataFrame, spellings: Sequence[str]) -> pl.DataFrame:
    """Adds `form`, `kind` and `score` to pairs of terms `a` and `b`, for days that have no posts to look at."""
    return pairs.with_columns(form=_forms(pairs, spellings)).with_columns(kind=_SAME_CONCEPT, score="similarity")


def judged(pairs: pl.DataFrame, spellings: Sequence[str], evidence: Evidence, termhood: np.ndarray) -> pl.DataFrame:
    """The same with the columns of `Evidence.about`. `termhood` says from 0 to 1 how term-like each term is."""
    a, b = (pairs[side].to_numpy(writable=True) for side in "ab")
    shared, contexts, form = pl.col("shared"), pl.col("contexts"), pl.col("form")
    beyond_chance = shared - pl.col("expected")
    bond = beyond_chance / pl.Series(np.sqrt(evidence.posts_of_term[a] * evidence.posts_of_term[b]).clip(1))
    meet = (shared >= FEWEST_SHARED) & (beyond_chance >= SIGMAS * pl.col("expected").sqrt()) & (bond >= LEAST_BOND)
    is_tag = np.array([spelling.startswith(SIGNS) for spelling in spellings])
    in_a_row = (pl.col("adjacent") >= ADJACENT_SHARE * shared) & pl.Series(~(is_tag[a] | is_tag[b]))
    several_peaks = pl.col("chance") < SEVERAL_PEAKS

    pairs = pairs.hstack(evidence.about(a, b)).with_columns(form=_forms(pairs, spellings))
    confirmed = (form == "tag") | (contexts >= SOMEWHAT_ALIKE) | meet | several_peaks
    translated = _translations(pairs, evidence) & ((contexts >= SOMEWHAT_ALIKE / 2) | several_peaks)
    pairs = pairs.with_columns(
        form=pl.when(form.is_not_null() & confirmed).then(form).when(translated).then(pl.lit("translation"))
    )
    kind = (
        _SAME_CONCEPT.when(meet & in_a_row)
        .then(pl.lit("collocation"))
        .when(meet | (contexts >= ALIKE))
        .then(pl.lit("same event"))
    )
    of_posts = ((bond / FULL_BOND).clip(0, 1) + contexts) / 2 * pl.Series(1 + termhood[a] + termhood[b]) / 3
    of_form = pl.when(form.is_in(["inflection", "translation"])).then(0.3).when(form.is_not_null()).then(1.0)
    weight = (
        pl.when(kind.is_not_null())
        .then(KIND_WEIGHT + (1 - KIND_WEIGHT) * pl.max_horizontal(of_posts, of_form))
        .when(several_peaks)
        .then(SEVERAL_PEAKS_WEIGHT)
        .otherwise(ONE_DAY_WEIGHT)
    )
    return pairs.with_columns(kind=kind, score=(pl.col("similarity") * weight).round(4))


def _forms(pairs: pl.DataFrame, spellings: Sequence[str]) -> pl.Series:
    numbers, read = pl.Series(map(numbers_in, spellings), dtype=pl.String), cache(written)
    possible = pairs.select("a", "b").with_row_index().filter(numbers[pairs["a"]] == numbers[pairs["b"]])
    forms = [shared_form(read(spellings[a]), read(spellings[b])) for _, a, b in possible.iter_rows()]
    return pl.repeat(None, len(pairs), dtype=pl.String, eager=True).scatter(
        possible["index"], pl.Series(forms, dtype=pl.String)
    )


def _translations(pairs: pl.DataFrame, evidence: Evidence) -> pl.Series:
    """Pairs of terms of two languages that match each other best there, in timeline and in share of their language."""
    a, b = (pairs[side].to_numpy() for side in "ab")
    language = np.where(evidence.in_one_language, evidence.languages, UNKNOWN)
    shares = evidence.share_of_language[a], evidence.share_of_language[b]
    match = pairs["similarity"].to_numpy() * (np.minimum(*shares) / np.maximum(*shares).clip(1e-9)) ** 0.25
    rows = np.flatnonzero((language[a] != language[b]) & (language[a] != UNKNOWN) & (language[b] != UNKNOWN))
    sides = pl.concat(
        pl.DataFrame({"row": rows, "term": term[rows], "into": language[other[rows]], "match": match[rows]})
        for term, other in ((a, b), (b, a))
    )
    best = sides.sort("match", "row").unique(["term", "into"], keep="last")["row"].to_numpy()
    return pl.Series(np.bincount(best, minlength=len(pairs)) == 2)
