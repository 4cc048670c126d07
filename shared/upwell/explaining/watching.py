"""Follows one term through the real stages, by standing in for the shard and the keyword lists."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen
from upwell.explaining.term import Term
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.model.spans import Span
from upwell.scoring.lists import KeywordLists, WindowLists
from upwell.scoring.phrases import Keyword
from upwell.scoring.score import Score
from upwell.scoring.scored import SCORED, Candidates
from upwell.scoring.scores import score_for
from upwell.scoring.second_look import Part
from upwell.settings.detection import Ranking
from upwell.stages.shard import Shard
from upwell.text.keywords import LANGUAGE_BITS, PHRASE_BIT


class WatchedShard(Shard):
    """Also scores the term in every window, however few use it."""

    def __init__(self, ranking: Ranking, term: Term) -> None:
        super().__init__(ranking)
        self._keys = sorted(map(np.uint64, term.variants))
        self.described: dict[int, list[tuple[int, Array]]] = defaultdict(list)  # Windows and their rows, by span.

    def _first_observed(self, span: Span) -> int:
        return span.first

    def _observe(self, score: Score, span: Span, window: int, counted: tuple[Array, int, Array, Array]) -> None:
        memory, elapsed, entries, counts = counted
        totals = slice(entries.searchsorted(PHRASE_BIT))
        own_entries, own_counts, unused = [entries[totals]], [counts[totals]], []
        for key in self._keys:
            rows = slice(entries.searchsorted(key), entries.searchsorted(key | LANGUAGE_BITS))
            unused.append(rows.start == rows.stop)
            # A score describes only what was counted, so an unused term is given one use for the moment.
            own_entries.append(np.array([key | np.uint64(ANY_LANGUAGE)]) if unused[-1] else entries[rows])
            own_counts.append(np.ones(1, counts.dtype) if unused[-1] else counts[rows])
        entries, counts = frozen(np.concatenate(own_entries)), frozen(np.concatenate(own_counts))
        described = score.describe(memory, elapsed, entries, counts, 1)
        described["count"][unused] = described["score"][unused] = 0
        self.described[span.number].append((window, described))


class WatchedLists(KeywordLists):
    """Corrects the term's rows as it does the candidates'. `findings` gets a frame a span, with a row a window."""

    def __init__(self, ranking: Ranking, term: Term, shard: WatchedShard) -> None:
        super().__init__(ranking)
        self._term, self._shard = term, shard
        self._words = {word for words in term.variants.values() for word in words}
        self._habit_windows: list[int] = []  # Those of the span in which a habit kept the term out of the list.
        self.findings: list[pl.DataFrame] = []

    def rank_parts(self, candidates: Sequence[Candidates], parts: Sequence[Part]) -> defaultdict[int, WindowLists]:
        span, noise = candidates[0].span, self._noise
        ranked = super().rank_parts(candidates, parts)
        if described := self._shard.described.pop(span.number, None):
            score = score_for(span.rules.adjustments.applied_to(self._ranking))
            windows = np.repeat([window for window, _ in described], len(self._term.variants))
            rows = pl.DataFrame(np.concatenate([rows for _, rows in described], dtype=SCORED))
            rows = rows.with_columns(
                window=windows, key=pl.col("entry") - ANY_LANGUAGE, spelling=pl.lit(self._term.text)
            )
            rows = score.settle(rows, [shard.samples for shard in candidates], noise)[0]
            self.findings.append(self._judged(rows, parts, score))
        self._habit_windows = []
        return ranked

    def _judged(self, rows: pl.DataFrame, parts: Sequence[Part], score: Score) -> pl.DataFrame:
        rows = rows.join(self._usage(parts), ["window", "key"], "left").with_columns(pl.col(pl.UInt32).fill_null(0))
        rows = rows.sort("window", "count", "posts", "key").unique("window", keep="last", maintain_order=True)

        def counting(voices: str) -> pl.DataFrame:
            reviewed = score.review(rows.with_columns(discounted=pl.col("count") - pl.col(voices)))
            return reviewed.with_columns(pl.col("score").fill_nan(None))  # NaN would pass for the highest score.

        with_copies, rows = counting("authors"), counting("undiscounted")
        return rows.select(
            *("window", "posts", "blocked", "stopword", "expected", "score"),
            voices="count",
            too_few=pl.col("count") < score.least_count,
            bursting=pl.col("window").is_in(score.bursting(rows)["window"].implode()) & (pl.col("score") > 0),
            with_copies=pl.col("window").is_in(score.bursting(with_copies)["window"].implode())
            & (with_copies["count"] > pl.col("count")),
            habit=pl.col("window").is_in(self._habit_windows),
        )

    def _usage(self, parts: Sequence[Part]) -> pl.DataFrame:
        """By window and variant: the posts that have the term's words, and how many of them count."""
        found, posts_before = [], 0
        for tokenised, discounted in parts:
            uses = self._term.uses(tokenised.tokens)
            about = tokenised.posts.select("window", "voice", "copy").with_row_index("place", posts_before)
            uses = uses.hstack(about[uses["post"]])
            found.append(uses.with_columns(discounted=discounted[uses["post"].to_numpy()]))
            posts_before += len(tokenised.posts)
        counts = ~pl.col("blocked") & ~pl.col("stopword")
        return (
            pl.concat(found)
            .group_by("window", "key")
            .agg(
                posts=pl.col("place").n_unique(),
                blocked=pl.col("place").filter("blocked").n_unique(),
                stopword=pl.col("place").filter("stopword").n_unique(),
                authors=pl.col("voice").filter(counts).n_unique(),
                undiscounted=pl.col("voice").filter(counts, ~pl.col("copy"), ~pl.col("discounted")).n_unique(),
            )
        )

    def _shown(self, keywords: list[Keyword], window: int, language: int, score: Score) -> list[Keyword]:
        """Notes whether the best keyword that has one of the term's words was left out as a habit."""
        own = next((keyword for keyword in keywords if not self._words.isdisjoint(keyword.words)), None)
        is_habit = own and score.hides_habits and self._is_habit(own, window, language)
        shown = super()._shown(keywords, window, language, score)
        if is_habit and language == ANY_LANGUAGE and own not in shown:
            self._habit_windows.append(window)
        return shown
