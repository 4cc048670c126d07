"""The last step of the keyword lists: joins the shards' candidates, and takes a second look at the posts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NotRequired, TypedDict

import polars as pl

from upwell.compiled import values
from upwell.model.language_codes import ANY_LANGUAGE, CODES, UNKNOWN
from upwell.model.messages import Burst, LanguageRanking
from upwell.scoring.burstiness import Noise
from upwell.scoring.habits import Habits, HabitsState
from upwell.scoring.phrases import Keyword
from upwell.scoring.score import Score
from upwell.scoring.scored import Candidates, best_of_lists
from upwell.scoring.scores import score_for
from upwell.scoring.second_look import Part, look_up
from upwell.settings.detection import Ranking
from upwell.text.keywords import LANGUAGE_BITS

# So many of a list's best keywords are remembered, to find habits among them.
NOTED = 50

# Keywords, best first, by window and language.
Lists = dict[tuple[int, int], list[Keyword]]


class WindowLists(TypedDict):
    """The fields of a window's message that list keywords."""

    bursts: list[Burst]
    languages: NotRequired[dict[str, LanguageRanking]]


@dataclass(frozen=True)
class ListsState:
    noise: Noise = field(default_factory=Noise)
    habits: HabitsState = field(default_factory=HabitsState)


class KeywordLists:
    """Writes the keyword lists of each span in turn."""

    def __init__(self, ranking: Ranking, state: ListsState | None = None) -> None:
        state = state or ListsState()
        self.has_stories = score_for(ranking).has_stories
        self._ranking, self._noise, self._habits = ranking, state.noise, Habits(state.habits)

    @property
    def state(self) -> ListsState:
        return ListsState(self._noise, self._habits.state)

    def rank_parts(self, candidates: Sequence[Candidates], parts: Sequence[Part]) -> defaultdict[int, WindowLists]:
        """Takes every shard's candidates, and the span's posts in stream order. Empty windows can be looked up too."""
        ranking = candidates[0].span.rules.adjustments.applied_to(self._ranking)
        score = score_for(ranking)
        shown = {
            (window, language): self._shown(keywords, window, language, score)
            for (window, language), keywords in self._lists(candidates, parts, score).items()
        }

        def empty() -> WindowLists:
            return WindowLists(bursts=[], languages={}) if ranking.per_language else WindowLists(bursts=[])

        ranked = defaultdict[int, WindowLists](empty)
        for (window, language), keywords in shown.items():
            if language == ANY_LANGUAGE:
                ranked[window]["bursts"] = _bursts(keywords)
        if ranking.per_language and parts:
            posts = pl.concat(tokenised.posts.select("window", "language") for tokenised, _ in parts)
            sizes = posts.group_by("window", "language").len().filter(pl.col("language") != UNKNOWN)
            for window, language, size in sizes.sort("language").iter_rows():
                bursts = _bursts(shown.get((window, language), []))
                ranked[window]["languages"][CODES[language]] = LanguageRanking(posts=size, bursts=bursts)
        return ranked

    def _lists(self, candidates: Sequence[Candidates], parts: Sequence[Part], score: Score) -> Lists:
        """Every keyword that bursts, in order of windows."""
        rows = _best(pl.concat(shard.rows for shard in candidates), score.candidates_needed)
        rows, self._noise = score.settle(rows, [shard.samples for shard in candidates], self._noise)
        if (rows := score.bursting(rows)).is_empty():
            return {}
        rows = score.bursting(score.review(look_up(rows, parts)))
        rows = rows.sort(
            "window", "language", "score", "spelling", "entry", descending=[False, False, True, False, False]
        )
        # One spelling can have two keys, since languages differ in which accents matter.
        rows = rows.unique(["window", "language", "spelling"], keep="first", maintain_order=True)
        lists: Lists = defaultdict(list)
        fields = rows.select("spelling", "score", "count", "expected", "dispersion").iter_rows()
        for own, row, words in zip(
            rows["window", "language"].iter_rows(), fields, rows["words"].to_list(), strict=True
        ):
            lists[own].append(Keyword._make((*row, frozenset(words))))
        return {own: score.listed(keywords) for own, keywords in lists.items()}

    def _shown(self, keywords: list[Keyword], window: int, language: int, score: Score) -> list[Keyword]:
        """The best of a list that are no habit."""
        top = score.ranking.top or None
        if not score.hides_habits:
            return keywords[:top]
        shown = list(islice((each for each in keywords if not self._is_habit(each, window, language)), top))
        for keyword in keywords[:NOTED]:
            for episode in self._episodes(keyword, window, language):
                self._habits.note(*episode)
        return shown

    def _is_habit(self, keyword: Keyword, window: int, language: int) -> bool:
        return all(self._habits.is_usual(*episode) for episode in self._episodes(keyword, window, language))

    def _episodes(self, keyword: Keyword, window: int, language: int) -> list[tuple[int, int, int, int]]:
        """Habits are kept by word, since a ritual's words make one phrase one day and another the next."""
        size = self._ranking.window
        return [(word ^ language, window * size, (window + 1) * size, keyword.voices) for word in sorted(keyword.words)]


def _best(rows: pl.DataFrame, needed: int) -> pl.DataFrame:
    """The rows that one shard alone would have proposed."""
    rows = rows.with_columns(language=pl.col("entry") & int(LANGUAGE_BITS))
    return rows.filter(best_of_lists(values(rows["window"]), values(rows["entry"]), values(rows["score"]), needed))


def _bursts(keywords: list[Keyword]) -> list[Burst]:
    bursts = []
    for rank, k in enumerate(keywords, 1):
        bursts.append(Burst(rank=rank, keyword=k.spelling, score=k.score, count=k.voices, expected=k.expected))
        if k.dispersion:  # A score that assumes no distribution has none.
            bursts[-1]["dispersion"] = k.dispersion
    return bursts
