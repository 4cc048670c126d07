"""Learns how much more a stream's common words vary than Poisson counts would, and lowers scores to match.

A calm stream keeps its sensitivity, while a football crowd must do more to surprise.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel, values
from upwell.scoring.scored import totals_of
from upwell.scoring.surprise import decay_over, surprise
from upwell.text.keywords import is_phrase, language_of

# Words are sampled from this expected count up.
COMMON = 2.0
# A squared deviation counts for this many variances at most, so that events do not pass for noise.
CLIP = 7.0
# Clipping hides the tail, which is where false alarms come from.
TAIL_ALLOWANCE = 2.0
# The stream is taken to be calm until the sample outweighs this many words.
CALM_WORDS = 1000
# Whole numbers add up the same over any number of shards.
UNIT = 1000


@dataclass(frozen=True)
class Noise:
    """Decaying sums of what `sample` returns."""

    window: int = 0
    excess: float = 0.0
    words: float = 0.0


@kernel
def sample(baseline: Array, elapsed: int, entries: Array, counts: Array) -> tuple[int, int]:
    """The common words' squared deviations beyond Poisson's, in `UNIT`s of variance, and the number of those words."""
    now, _ = totals_of(entries, counts)
    past, first = totals_of(baseline["entry"], baseline["voices"])
    excess = words = 0
    for row in range(first, len(baseline)):
        entry, language = baseline[row].entry, language_of(baseline[row].entry)
        if baseline[row].voices * now[language] > COMMON * past[language] and not is_phrase(entry):
            expected = baseline[row].voices * now[language] / past[language]
            place = np.searchsorted(entries, entry)
            count = counts[place] if place < len(entries) and entries[place] == entry else 0
            history = past[language] * decay_over(elapsed) / now[language]
            if history >= 1:
                excess += round(UNIT * (min((count - expected) ** 2 / (expected + expected / history), CLIP) - 1))
                words += 1
    return excess, words


def allow_for_noise(rows: pl.DataFrame, samples: pl.DataFrame, noise: Noise) -> tuple[pl.DataFrame, Noise]:
    """Score candidates again, each by the noise of the windows before its own."""
    windows, burstiness = [], []
    for window, excess, words in samples.group_by("window").sum().sort("window").iter_rows():
        decay = decay_over(max(window - noise.window, 0))
        windows.append(window)
        burstiness.append(TAIL_ALLOWANCE * max(noise.excess * decay, 0) / (noise.words * decay + CALM_WORDS))
        noise = Noise(window, noise.excess * decay + excess / UNIT, noise.words * decay + words)
    extra = np.array(burstiness)[np.searchsorted(windows, rows["window"].to_numpy())]
    dispersions, scores = _rescored(values(rows["count"]), values(rows["expected"]), values(rows["dispersion"]), extra)
    return rows.with_columns(dispersion=dispersions, score=scores), noise


@kernel
def _rescored(counts: Array, expected: Array, calm_dispersions: Array, extra: Array) -> tuple[Array, Array]:
    dispersions, scores = np.empty(len(counts)), np.empty(len(counts))
    for row in range(len(counts)):
        dispersions[row] = round(calm_dispersions[row] + extra[row] / expected[row], 4)
        scores[row] = round(surprise(counts[row], expected[row], dispersions[row]), 3)
    return dispersions, scores
