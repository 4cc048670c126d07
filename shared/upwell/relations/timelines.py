"""Chooses the terms to compare, and lays out their daily counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from upwell.model.days import Day
from upwell.model.rules import Rules
from upwell.relations.measure import informative
from upwell.relations.whole_terms import (
    Term,
    Words,
    holds_together,
    looks_like_a_term,
    pieces_of_one_term,
    without_pieces,
)
from upwell.settings.relating import Relating
from upwell.text.blocking import has_blocked_term
from upwell.text.keywords import LONGEST_PHRASE, PHRASE_BIT
from upwell.text.upgrade import keyed_anew
from upwell.text.words import tokens_of, word_keys

# Everyday words would crowd out the names and tags, which are chosen as if they were this many times as frequent.
PREFERENCE = 3
# A rarer term is near-empty. Where there are posts, their evidence weeds out more of the matches that are luck.
LEAST_TOTAL, LEAST_TOTAL_WITH_POSTS = 30, 20
# Standard deviations from flat. A thin stream has few clear peaks, so terms with faint ones fill the places left.
CLEAR_PEAKS, FAINT_PEAKS = 4, 2
MOST_NAMES = 5000
CELLS_AT_ONCE = 200_000
_IS_PHRASE = (pl.col("key") & int(PHRASE_BIT)) != 0


@dataclass(frozen=True)
class Timelines:
    """Terms in the order of their spellings, over the days with data."""

    terms: list[Term]
    pieces: set[tuple[int, int]]  # See `pieces_of_one_term`.
    faint: np.ndarray  # Terms whose peaks may be noise, and whose pairs therefore need the evidence of posts.
    counts: np.ndarray
    totals: np.ndarray
    dates: np.ndarray  # Ordinals.


class Vocabulary:
    """Every term of some days, most frequent first, under its commonest spelling."""

    def __init__(self, days: Sequence[Day]) -> None:
        self._totals = np.array([day.posts for day in days], np.int64)
        self._dates = np.array([day.ordinal for day in days], np.int64)
        self._rules, self._from_posts = days[-1].rules, days[-1].sample is not None
        rows = pl.concat(day.terms.with_columns(column=pl.lit(place, pl.UInt16)) for place, day in enumerate(days))
        self._rows = rows.with_columns(pl.col("count").cast(pl.Int64))
        self._terms = (
            self._rows.group_by("key", "term")
            .agg(pl.sum("count"))
            .sort("count", "term", descending=[True, False])
            .group_by("key")
            .agg(pl.first("term"), pl.sum("count"))
            .sort("count", "term", "key", descending=[True, False, False])
            .unique("term", keep="first", maintain_order=True)
        )
        self._least = LEAST_TOTAL_WITH_POSTS if self._from_posts else LEAST_TOTAL
        if self._from_posts and days[0].sample is None:
            self._terms = self._terms.filter(~_counted_differently(self._terms["term"]))
        self._word_totals: dict[int, int] = {}
        self._names: list[Words] = []
        if self._from_posts:  # The terms in a file of counts are someone's choice already.
            self._word_totals, self._names = _word_totals(self._terms), _names(self._terms)
            preferred = pl.col("count") * pl.when(looks_like_a_term(pl.col("term"))).then(PREFERENCE).otherwise(1)
            self._terms = self._terms.sort(preferred, descending=True, maintain_order=True)

    def spelling_of(self, text: str) -> str | None:
        """The term that is `text`, or else the most frequent one that differs only in case, accents or affixes."""
        spellings = self._terms["term"].to_list()
        if text in spellings:
            return text
        wanted, *known = word_keys([text, *spellings])
        return spellings[known.index(wanted)] if wanted and wanted in known else None

    def timelines(self, relating: Relating, including: str | None = None) -> Timelines:
        """The most frequent whole and informative terms, and the term spelled `including` if it is informative."""
        candidates = self._candidates(relating, CLEAR_PEAKS)
        sigmas = FAINT_PEAKS if self._from_posts else CLEAR_PEAKS
        if len(candidates) < relating.terms and self._from_posts:
            candidates = list({term.key: term for term in candidates + self._candidates(relating, sigmas)}.values())
        chosen = {term.spelling: term for term in without_pieces(candidates)[: relating.terms]}
        wanted = self._terms.filter(pl.col("term").eq_missing(including))
        chosen |= {term.spelling: term for term in self._informative(wanted, relating, sigmas)}
        terms = [chosen[spelling] for spelling in sorted(chosen)]
        counts = np.array([term.counts for term in terms], np.int64).reshape(-1, len(self._dates))
        pieces = pieces_of_one_term(terms, [*(term.words for term in candidates), *self._names])
        faint = ~informative(counts, self._totals, relating, CLEAR_PEAKS)
        return Timelines(terms, pieces, faint, counts, self._totals, self._dates)

    def _candidates(self, relating: Relating, sigmas: float) -> list[Term]:
        """A piece is barely more frequent than its whole, so some terms beyond the cut are needed to tell."""
        found = self._informative(self._terms, relating, sigmas)
        return list(islice((term for term in found if holds_together(term, self._word_totals)), 2 * relating.terms))

    def _informative(self, terms: pl.DataFrame, relating: Relating, sigmas: float) -> Iterator[Term]:
        terms = terms if relating.scale == "none" else terms.filter(pl.col("count") >= self._least)
        for some in terms.iter_slices(CELLS_AT_ONCE // len(self._dates)):
            cells = self._rows.join(some.select("key").with_row_index("row"), on="key")
            counts = np.zeros((len(some), len(self._dates)), np.int64)
            counts[cells["row"].to_numpy(), cells["column"].to_numpy()] = cells["count"].to_numpy()
            kept = informative(counts, self._totals, relating, sigmas) & ~_ruled_out(some["term"], self._rules)
            keys, spellings, totals = (some[name].filter(kept).to_list() for name in ("key", "term", "count"))
            yield from map(Term, keys, spellings, map(tuple, word_keys(spellings)), counts[kept], totals)


def _word_totals(terms: pl.DataFrame) -> dict[int, int]:
    """The count of each frequent word, by its key in `word_keys`. Of two words with one key, the commoner stands."""
    words = terms.filter(pl.col("count") >= LEAST_TOTAL_WITH_POSTS, ~_IS_PHRASE).reverse()
    read = zip(word_keys(words["term"].to_list()), words["count"], strict=True)
    return {keys[0]: total for keys, total in read if keys}


def _names(terms: pl.DataFrame) -> list[Words]:
    """Names of several words, also those too rare to compare, since their pieces may be frequent enough."""
    is_name = _IS_PHRASE & looks_like_a_term(pl.col("term")) & ~pl.col("term").str.contains("[#@]")
    names = terms.filter(is_name, pl.col("count") >= LEAST_TOTAL_WITH_POSTS / 2).head(MOST_NAMES)
    return list(map(tuple, word_keys(names["term"].to_list())))


def _ruled_out(terms: pl.Series, rules: Rules) -> np.ndarray:
    """Which terms are among the user's stopwords or contain a blocked term."""
    stopped = terms.str.to_lowercase().is_in([word.lower() for word in rules.stopwords]).to_numpy()
    return stopped | has_blocked_term(terms, rules)


def _counted_differently(terms: pl.Series) -> pl.Series:
    """Terms that the first release counted otherwise or not at all. They would all seem to rise with the upgrade."""
    return keyed_anew(terms) | pl.Series(np.diff(tokens_of(terms).firsts) > LONGEST_PHRASE)
