"""Surprise: how unlikely a keyword's number of voices is, given a decaying baseline of its own."""

import polars as pl

from upwell.compiled import Array
from upwell.scoring import baseline, burstiness
from upwell.scoring.burstiness import Noise
from upwell.scoring.phrases import Keyword, without_fragments
from upwell.scoring.score import Arrivals, Score, Step
from upwell.scoring.voices import count_voices
from upwell.text.tokenised_span import TokenisedSpan


class Surprise(Score):
    has_stories = True
    memory = baseline.MEMORY

    @property
    def candidates_needed(self) -> int:
        """Far more than are listed, since most rows turn out to be fragments of another."""
        return self.ranking.top and max(100 * self.ranking.top, 1000)

    def count(self, tokenised: TokenisedSpan) -> Arrivals:
        return count_voices(tokenised)

    def step(self, memory: Array, elapsed: int, entries: Array, counts: Array) -> Step:
        counted = memory, max(elapsed, 1), entries, counts
        memory, rows = baseline.step(*counted, float(self.ranking.threshold), self.ranking.per_language)
        return Step(memory, rows, burstiness.sample(*counted))

    def settle(self, rows: pl.DataFrame, samples: pl.DataFrame, noise: Noise) -> tuple[pl.DataFrame, Noise]:
        rows, noise = burstiness.allow_for_noise(rows, samples, noise)
        return rows.filter(pl.col("score") >= self.ranking.threshold), noise

    def listed(self, keywords: list[Keyword]) -> list[Keyword]:
        return without_fragments(keywords)
