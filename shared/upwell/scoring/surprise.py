"""Surprise: how unlikely a keyword's number of voices is, given a decaying baseline of its own."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel, values
from upwell.scoring import baseline, burstiness
from upwell.scoring.burstiness import Noise
from upwell.scoring.phrases import Keyword, without_fragments
from upwell.scoring.score import KeywordCounter, Score, Steps
from upwell.scoring.scored import SCORED, BagColumns, append
from upwell.scoring.voices import VoiceCounter
from upwell.text.upgrade import keyed_anew

# An upgrade is over once this share of the baseline was learned after it.
RELEARNED = 0.98
_SAMPLE_COLUMNS = len(burstiness.SAMPLES)


class Surprise(Score):
    has_stories = hides_habits = True
    least_count = baseline.LEAST_VOICES
    memory = baseline.MEMORY

    @property
    def candidates_needed(self) -> int:
        """Far more than are listed, since most rows turn out to be fragments of another."""
        return self.ranking.top and max(100 * self.ranking.top, 1000)

    def counter(self) -> KeywordCounter:
        return VoiceCounter()

    def steps(self, memory: Array, last: int, bag: BagColumns) -> Steps:
        return Steps(*_steps(memory, bag, float(self.ranking.threshold), self.ranking.per_language))

    def describe(self, memory: Array, elapsed: int, entries: Array, counts: Array, least: int) -> Array:
        return baseline.judged(memory, entries, counts, least, 0.0, False)

    def settle(self, rows: pl.DataFrame, samples: Sequence[pl.DataFrame], noise: Noise) -> tuple[pl.DataFrame, Noise]:
        return burstiness.allow_for_noise(rows, pl.concat(samples, how="diagonal"), noise)

    def review(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = _allowing_for_new_keys(rows).with_columns(count=pl.col("count") - pl.col("discounted"))
        return rows.with_columns(score=baseline.surprises(*map(values, rows["count", "expected", "dispersion"])))

    def bursting(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter((rows["score"] >= self.ranking.threshold) & (rows["count"] >= self.least_count))

    def listed(self, keywords: list[Keyword]) -> list[Keyword]:
        return without_fragments(keywords)


@kernel
def _steps(memory: Array, bag: BagColumns, threshold: float, per_language: bool) -> tuple[Array, Array, Array, Array]:
    """Returns the fields of `Steps`."""
    (windows, firsts, all_entries, all_counts), size = bag, 0
    room = 2 * (firsts[-1] - firsts[0])  # Only the pages in use cost memory.
    rows, window_of_row = np.empty(room, SCORED), np.empty(room, np.int64)
    samples = np.empty((len(windows), _SAMPLE_COLUMNS), np.int64)
    for place, window in enumerate(windows):
        entries, counts = all_entries[firsts[place] : firsts[place + 1]], all_counts[firsts[place] : firsts[place + 1]]
        for column, value in enumerate((window, *burstiness.sample(memory, entries, counts))):
            samples[place, column] = value
        memory, bursts = baseline.step(memory, entries, counts, threshold, per_language)
        size = append(rows, window_of_row, size, bursts, window)
    return memory, rows[:size], window_of_row[:size], samples


def _allowing_for_new_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """After an upgrade, a keyword whose key has changed is in only the newer part of the baseline.

    Its expected count is raised in proportion. While there is no newer part, it is not listed.
    """
    relearning = rows["under_todays_keys"] < RELEARNED
    if not relearning.any():
        return rows
    share = pl.when(relearning & keyed_anew(rows["spelling"])).then("under_todays_keys").otherwise(1.0)
    return rows.with_columns(expected=(pl.col("expected") / share).round(4)).filter(share > 0)
