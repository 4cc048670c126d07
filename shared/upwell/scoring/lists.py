"""The last step of the keyword lists: joins the shards' candidates, and takes a second look at the posts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NotRequired, Self, TypedDict

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model.language_codes import ANY_LANGUAGE, CODES, LANGUAGE_COUNT, UNKNOWN
from upwell.model.messages import Burst, LanguageRanking
from upwell.scoring.burstiness import Noise
from upwell.scoring.listing import list_keywords
from upwell.scoring.phrases import Keyword
from upwell.scoring.scored import Candidates, among_the_best
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.text.keywords import LANGUAGE_BITS
from upwell.text.tokenised_span import TokenisedSpan


class WindowLists(TypedDict):
    """The fields of a window's message that list keywords."""

    bursts: list[Burst]
    languages: NotRequired[dict[str, LanguageRanking]]


@dataclass(frozen=True)
class ListsState:
    noise: Noise = field(default_factory=Noise)

    @classmethod
    def of_first_release(cls, noise: Noise) -> Self:
        return cls(noise)


class KeywordLists:
    def __init__(self, ranking: Ranking, state: ListsState | None = None) -> None:
        self._ranking = ranking
        self.has_stories = score_for(ranking).has_stories
        self.state = state or ListsState()

    def rank(
        self, candidates: Sequence[Candidates], tokenised: TokenisedSpan, discounted: Array
    ) -> defaultdict[int, WindowLists]:
        """The lists of each window of a span, given every shard's candidates. Empty windows can be looked up too."""
        ranking = candidates[0].span.rules.adjustments.applied_to(self._ranking)
        score = score_for(ranking)
        rows = _best(pl.concat([shard.rows for shard in candidates]), score.candidates_needed)
        rows, noise = score.settle(rows, pl.concat([shard.samples for shard in candidates]), self.state.noise)
        self.state = ListsState(noise)
        lists = list_keywords(rows, tokenised, ranking)[0] if len(rows) else {}

        def empty() -> WindowLists:
            return WindowLists(bursts=[], languages={}) if ranking.per_language else WindowLists(bursts=[])

        ranked = defaultdict[int, WindowLists](empty)
        for window, own in lists.items():
            ranked[window]["bursts"] = _bursts(own.get(ANY_LANGUAGE, []), ranking.top)
        if ranking.per_language:
            sizes = tokenised.posts.group_by("window", "language").len().filter(pl.col("language") != UNKNOWN)
            for window, language, posts in sizes.sort("language").iter_rows():
                bursts = _bursts(lists.get(window, {}).get(language, []), ranking.top)
                ranked[window]["languages"][CODES[language]] = LanguageRanking(posts=posts, bursts=bursts)
        return ranked


def _best(rows: pl.DataFrame, needed: int) -> pl.DataFrame:
    """The rows that one shard alone would have proposed."""
    rows = rows.with_columns(language=pl.col("entry") & int(LANGUAGE_BITS))
    lists = rows["window"].to_numpy() * LANGUAGE_COUNT + rows["language"].to_numpy().astype(np.int64)
    return rows.filter(among_the_best(lists, rows["score"].to_numpy(), needed))


def _bursts(keywords: list[Keyword], top: int) -> list[Burst]:
    bursts = []
    for rank, k in enumerate(keywords[: top or None], 1):
        bursts.append(Burst(rank=rank, keyword=k.spelling, score=k.score, count=k.voices, expected=k.expected))
        if k.dispersion:  # A score that assumes no distribution has none.
            bursts[-1]["dispersion"] = k.dispersion
    return bursts
