"""Chooses the terms to compare, and lays out their daily counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, compress, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.model.days import Day
from upwell.relations.measure import informative
from upwell.relations.recent import day_number
from upwell.settings.relating import Relating
from upwell.text.keywords import LONGEST_PHRASE
from upwell.text.words import word_keys

# A phrase is a fragment when a longer one accounts for this share of its posts.
FRAGMENT_SHARE = 0.9
CELLS_AT_ONCE = 500_000


class Term(NamedTuple):
    spelling: str
    words: list[int]
    counts: np.ndarray


@dataclass(frozen=True)
class Timelines:
    """Terms in the order of their spellings, over the days with data."""

    terms: list[str]
    words: list[list[int]]
    counts: np.ndarray
    totals: np.ndarray
    dates: np.ndarray  # Ordinals.


class Vocabulary:
    """Every term of some days, most frequent first, under its commonest spelling."""

    def __init__(self, days: Sequence[Day]) -> None:
        self._totals = np.array([day.posts for day in days], np.int64)
        self._dates = np.array([day_number(day) for day in days], np.int64)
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

    def spelling_of(self, text: str) -> str | None:
        """The term that is `text`, or else the most frequent one that differs only in case, accents or affixes."""
        spellings = self._terms["term"].to_list()
        if text in spellings:
            return text
        wanted, *known = word_keys([text, *spellings])
        return spellings[known.index(wanted)] if wanted and wanted in known else None

    def timelines(self, relating: Relating, including: str | None = None) -> Timelines:
        """The most frequent informative terms, and the term spelled `including` if it is informative."""
        # A fragment is barely more frequent than its phrase, so some terms beyond the cut are needed to tell.
        candidates = list(islice(self._informative(self._terms, relating), 2 * relating.terms))
        chosen = {term.spelling: term for term in _without_fragments(candidates)[: relating.terms]}
        wanted = self._terms.filter(pl.col("term").eq_missing(including))
        chosen |= {term.spelling: term for term in self._informative(wanted, relating)}
        terms = [chosen[spelling] for spelling in sorted(chosen)]
        counts = np.array([term.counts for term in terms], np.int64).reshape(-1, len(self._dates))
        return Timelines(sorted(chosen), [term.words for term in terms], counts, self._totals, self._dates)

    def _informative(self, terms: pl.DataFrame, relating: Relating) -> Iterator[Term]:
        for some in terms.iter_slices(CELLS_AT_ONCE // len(self._dates)):
            cells = self._rows.join(some.select("key").with_row_index("row"), on="key")
            counts = np.zeros((len(some), len(self._dates)), np.int64)
            counts[cells["row"].to_numpy(), cells["column"].to_numpy()] = cells["count"].to_numpy()
            kept = informative(counts, self._totals, relating)
            spellings = list(compress(some["term"], kept))
            yield from map(Term, spellings, word_keys(spellings), counts[kept])


def _without_fragments(terms: list[Term]) -> list[Term]:
    """Leave out "york stock" beside "york stock exchange". Single words stay: readers look them up."""
    wholes: dict[tuple[int, ...], list[np.ndarray]] = {}
    for term in terms:
        if len(term.words) <= 2 * LONGEST_PHRASE:
            for start, end in combinations(range(len(term.words) + 1), 2):
                if 1 < end - start < len(term.words):
                    wholes.setdefault(tuple(term.words[start:end]), []).append(term.counts)

    def is_fragment(term: Term) -> bool:
        shared = (np.minimum(term.counts, whole).sum() for whole in wholes.get(tuple(term.words), ()))
        return any(posts >= FRAGMENT_SHARE * term.counts.sum() for posts in shared)

    return [term for term in terms if not is_fragment(term)]
