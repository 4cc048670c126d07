"""Learns how much more a stream's common words vary than Poisson counts would, and lowers scores to match.

A calm stream keeps its sensitivity, while a football crowd must do more to surprise.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, kernel, values
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.scoring.baseline import ageing, decay_over, surprises
from upwell.scoring.scored import UNDER_TODAYS_KEYS, totals_of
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
# The tide is the factor by which the common words are all above their expected counts, as after an event that diluted
# the baseline. A tide under TIDE_NOTICED is chance. Its estimate starts from TIDE_WORDS words that did not move, and
# no word counts for more than MOST_RISE.
TIDE_NOTICED, TIDE_WORDS, MOST_RISE = 1.1, 20, 8.0
# Whole numbers add up the same over any number of shards.
UNIT = 1000
# Sums over a shard's words, and facts about the window on which all shards agree. Release 0.1 lacks the facts.
SUMS, FACTS = ["words", "deviations", "squares", "rises"], ["ageing", "under_todays_keys"]
SAMPLES = pl.Schema(dict.fromkeys(["window", *SUMS, *FACTS], pl.Int64()))


@dataclass(frozen=True)
class Noise:
    """Decaying sums: the common words' variance beyond Poisson's, and their number."""

    excess: float = 0.0
    words: float = 0.0


@kernel
def sample(baseline: Array, entries: Array, counts: Array) -> tuple[int, int, int, int, int, int]:
    """Takes `MEMORY` rows, and a window's sorted entries and their counts. Returns `SUMS` and `FACTS`.

    The first is the number of common words. The rest are in `UNIT`s: the sums of their deviations, of the squares and
    of count / expected, then the window's `ageing`, and the share of the baseline learned under today's keys.
    """
    now, _ = totals_of(entries, counts)
    past, first = totals_of(baseline["entry"], baseline["voices"])
    aged = ageing(now, past)
    words = deviations = squares = rises = 0
    for row in range(first, len(baseline)):
        entry, language = baseline[row].entry, language_of(baseline[row].entry)
        if baseline[row].voices * now[language] > COMMON * past[language] and not is_phrase(entry):
            expected = baseline[row].voices * now[language] / past[language]
            place = np.searchsorted(entries, entry)
            count = counts[place] if place < len(entries) and entries[place] == entry else 0
            history = past[language] * decay_over(aged) / now[language]
            deviation = min((count - expected) / math.sqrt(expected + expected / history), CLIP)
            if history >= 0.2 and count > FADED * expected:
                words, deviations = words + 1, deviations + round(UNIT * deviation)
                squares, rises = (
                    squares + round(UNIT * deviation**2),
                    rises + round(UNIT * min(count / expected, MOST_RISE)),
                )
    under_todays_keys = past[UNDER_TODAYS_KEYS] / past[ANY_LANGUAGE] if past[ANY_LANGUAGE] else 1.0
    return words, deviations, squares, rises, round(UNIT * aged), round(UNIT * under_todays_keys)


def allow_for_noise(rows: pl.DataFrame, samples: pl.DataFrame, noise: Noise) -> tuple[pl.DataFrame, Noise]:
    """Score candidates again, each by its window's tide and the noise of the windows before it.

    The rows also get the column `under_todays_keys`, from 0 to 1.
    """
    samples = samples.match_to_schema(SAMPLES, missing_columns="insert")
    windows = samples.group_by("window").agg(pl.sum(*SUMS), pl.min(*FACTS).fill_null(UNIT)).sort("window")
    sums = windows.to_numpy(order="c", writable=True)
    tides, burstiness, *latest = _follow(sums, noise.excess, noise.words)
    own = np.searchsorted(sums[:, 0], rows["window"].to_numpy())
    expected, dispersions = _widened(values(rows["expected"]), values(rows["dispersion"]), tides[own], burstiness[own])
    scores = surprises(values(rows["count"]), frozen(expected), frozen(dispersions))
    settled = {"expected": expected, "dispersion": dispersions, "score": scores}
    return rows.with_columns(**settled, under_todays_keys=sums[own, -1] / UNIT), Noise(*latest)


@kernel
def _follow(sums: Array, excess: float, sampled: float) -> tuple[Array, Array, Any, Any]:
    """Takes a row of `SAMPLES` a window, in order, and the fields of the `Noise` before them.

    Returns each window's tide and burstiness, and the fields of the `Noise` after them.
    """
    tides, burstiness = np.empty(len(sums)), np.empty(len(sums))
    for row in range(len(sums)):
        _, words, deviations, squares, rises, aged, _ = sums[row]
        decay = decay_over(aged / UNIT)
        excess, sampled = excess * decay, sampled * decay
        tide = (rises / UNIT + TIDE_WORDS) / (words + TIDE_WORDS)
        tides[row] = tide if tide >= TIDE_NOTICED else 1.0
        burstiness[row] = TAIL_ALLOWANCE * max(excess, 0) / (sampled + CALM_WORDS)
        if words > 1:  # What the words did together is no noise: an event lowers all their shares.
            excess += squares / UNIT - (deviations / UNIT) ** 2 / words - (words - 1)
            sampled += words - 1
    return tides, burstiness, excess, sampled


@kernel
def _widened(means: Array, dispersions: Array, tides: Array, burstiness: Array) -> tuple[Array, Array]:
    """Each array has a value a candidate. Returns the expected counts and dispersions that allow for the last two."""
    expected, widened = np.empty(len(means)), np.empty(len(means))
    for row in range(len(means)):
        expected[row] = round(means[row] * tides[row], 4)
        widened[row] = round(dispersions[row] + burstiness[row] / expected[row], 4)
    return expected, widened
