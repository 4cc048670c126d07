"""Learns how much more a stream's common words vary than Poisson counts would, and lowers scores to match.

A calm stream keeps its sensitivity, while a football crowd must do more to surprise.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel, values
from upwell.scoring.baseline import decay_over, surprise
from upwell.scoring.scored import totals_of
from upwell.text.keywords import is_phrase, language_of

# Words are sampled from this expected count up.
COMMON = 5.0
# A word counts for this many standard deviations at most, so that events do not pass for noise.
CLIP = 2.65
# A word under this share of its expected count is what is left of an event, and is not sampled.
FADED = 0.2
# Clipping hides the tail, which is where false alarms come from.
TAIL_ALLOWANCE = 2.0
# The stream is taken to be calm until the sample outweighs this many words.
CALM_WORDS = 500
# When the common words are all up, the baseline is too low: an event has diluted it. A rise under TIDE_NOTICED is
# chance, and the estimate starts from TIDE_WORDS words that did not move.
TIDE_NOTICED, TIDE_WORDS, MOST_RISE = 1.1, 20, 8.0
# Whole numbers add up the same over any number of shards.
UNIT = 1000
SAMPLES = pl.Schema(dict.fromkeys(["window", "words", "deviations", "squares", "rises"], pl.Int64()))


@dataclass(frozen=True)
class Noise:
    """Decaying sums: the common words' variance beyond Poisson's, and their number."""

    window: int = 0
    excess: float = 0.0
    words: float = 0.0


@kernel
def sample(baseline: Array, elapsed: int, entries: Array, counts: Array) -> tuple[int, int, int, int]:
    """The number of common words, and in `UNIT`s the sums of their deviations, the squares, and count / expected."""
    now, _ = totals_of(entries, counts)
    past, first = totals_of(baseline["entry"], baseline["voices"])
    words = deviations = squares = rises = 0
    for row in range(first, len(baseline)):
        entry, language = baseline[row].entry, language_of(baseline[row].entry)
        if baseline[row].voices * now[language] > COMMON * past[language] and not is_phrase(entry):
            expected = baseline[row].voices * now[language] / past[language]
            place = np.searchsorted(entries, entry)
            count = counts[place] if place < len(entries) and entries[place] == entry else 0
            history = past[language] * decay_over(elapsed) / now[language]
            deviation = min((count - expected) / math.sqrt(expected + expected / history), CLIP)
            if history >= 0.2 and count > FADED * expected:
                words, deviations = words + 1, deviations + round(UNIT * deviation)
                squares, rises = (
                    squares + round(UNIT * deviation**2),
                    rises + round(UNIT * min(count / expected, MOST_RISE)),
                )
    return words, deviations, squares, rises


def allow_for_noise(rows: pl.DataFrame, samples: pl.DataFrame, noise: Noise) -> tuple[pl.DataFrame, Noise]:
    """Score candidates again, each by its window's tide and the noise of the windows before it."""
    sums = samples.group_by("window").sum().sort("window").select(SAMPLES.names()).to_numpy(order="c", writable=True)
    tides, burstiness, *latest = _follow(sums, noise.window, noise.excess, noise.words)
    own = np.searchsorted(sums[:, 0], rows["window"].to_numpy())
    calm = values(rows["count"]), values(rows["expected"]), values(rows["dispersion"])
    expected, dispersions, scores = _rescored(*calm, tides[own], burstiness[own])
    return rows.with_columns(expected=expected, dispersion=dispersions, score=scores), Noise(*latest)


@kernel
def _follow(sums: Array, last: int, excess: float, sampled: float) -> tuple[Array, Array, Any, Any, Any]:
    tides, burstiness = np.empty(len(sums)), np.empty(len(sums))
    for row in range(len(sums)):
        window, words, deviations, squares, rises = sums[row]
        decay = decay_over(max(window - last, 0))
        last, excess, sampled = window, excess * decay, sampled * decay
        tide = (rises / UNIT + TIDE_WORDS) / (words + TIDE_WORDS)
        tides[row] = tide if tide >= TIDE_NOTICED else 1.0
        burstiness[row] = TAIL_ALLOWANCE * max(excess, 0) / (sampled + CALM_WORDS)
        if words > 1:  # What the words did together is no noise: an event lowers all their shares.
            excess += squares / UNIT - (deviations / UNIT) ** 2 / words - (words - 1)
            sampled += words - 1
    return tides, burstiness, last, excess, sampled


@kernel
def _rescored(counts: Array, means: Array, dispersions: Array, tides: Array, burstiness: Array) -> tuple[Array, ...]:
    expected, widened, scores = np.empty(len(counts)), np.empty(len(counts)), np.empty(len(counts))
    for row in range(len(counts)):
        expected[row] = round(means[row] * tides[row], 4)
        widened[row] = round(dispersions[row] + burstiness[row] / expected[row], 4)
        scores[row] = round(surprise(counts[row], expected[row], widened[row]), 3)
    return expected, widened, scores
