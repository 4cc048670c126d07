"""Surprise: how unlikely a keyword's number of voices is, given a decaying baseline of its own."""

from collections.abc import Sequence

import polars as pl

from upwell.compiled import Array, values
from upwell.scoring import baseline, burstiness
from upwell.scoring.burstiness import Noise
from upwell.scoring.phrases import Keyword, without_fragments
from upwell.scoring.score import KeywordCounter, Score, Step
from upwell.scoring.voices import VoiceCounter


class Surprise(Score):
    has_stories = hides_habits = True
    memory = baseline.MEMORY

    @property
    def candidates_needed(self) -> int:
        """Far more than are listed, since most rows turn out to be fragments of another."""
        return self.ranking.top and max(100 * self.ranking.top, 1000)

    def counter(self) -> KeywordCounter:
        return VoiceCounter()

    def step(self, memory: Array, elapsed: int, entries: Array, counts: Array) -> Step:
        counted = memory, entries, counts
        memory, rows = baseline.step(*counted, float(self.ranking.threshold), self.ranking.per_language)
        return Step(memory, rows, burstiness.sample(*counted))

    def describe(self, memory: Array, elapsed: int, entries: Array, counts: Array, least: int) -> Array:
        return baseline.judged(memory, entries, counts, least, 0.0, False)

    def settle(self, rows: pl.DataFrame, samples: Sequence[pl.DataFrame], noise: Noise) -> tuple[pl.DataFrame, Noise]:
        return burstiness.allow_for_noise(rows, pl.concat(samples, how="diagonal"), noise)

    def review(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(count=pl.coalesce("undiscounted", "count"))
        return rows.with_columns(score=baseline.surprises(*map(values, rows["count", "expected", "dispersion"])))

    def bursting(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter((rows["score"] >= self.ranking.threshold) & (rows["count"] >= baseline.LEAST_VOICES))

    def listed(self, keywords: list[Keyword]) -> list[Keyword]:
        return without_fragments(keywords)
