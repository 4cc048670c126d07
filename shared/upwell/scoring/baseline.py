"""The baseline of the surprise score, and the arithmetic that compares a window with it.

The baseline holds each keyword's past voices in each language, beside that language's total. So the expected count
follows both the volume of the window and its mix of languages.
"""

import math

import numpy as np

from upwell.compiled import Array, inline, kernel
from upwell.model.language_codes import ANY_LANGUAGE, UNKNOWN
from upwell.scoring.scored import SCORED, put, totals_of
from upwell.text.keywords import PHRASE_BIT, is_phrase, keyword_of, language_of

MEMORY = np.dtype([("entry", "u8"), ("voices", "f4")])

HALF_LIFE = 20  # Windows.
# A window with less than this share of the usual volume ages the past by less than a window, and an empty one not at
# all. So an outage does not erase what was learned.
THIN = 0.05
# The variance of a keyword's rate, as a share of its square, on even the calmest stream.
DRIFT = 0.002
LEAST_VOICES = 4

# Past voices credited to every keyword, so that a new one has an expected count.
UNSEEN_VOICES = 0.3
# The share that a word is assumed to have in a language with no past: about what its commonest words have.
UNSEEN_SHARE = 0.015
# A language with fewer past words may be a detector's mistake, so its short past does not excuse a burst.
ESTABLISHED_WORDS = 400
# Most phrases are used once and never again, so a phrase enters the baseline late and leaves it early. What it may
# have been used meanwhile is added to its expected count.
PHRASE_ENTERS_AT, PHRASE_LEAVES_AT, WORD_LEAVES_AT = 3, 1.0, 0.25
UNRECORDED_PHRASE_VOICES = 1.25


@kernel
def surprise(count: float, expected: float, dispersion: float) -> float:
    """The log-likelihood ratio of a negative binomial whose mean is `count` against one whose mean is `expected`.

    >>> round(surprise(40, 10, 0.02), 2)
    18.96
    """
    if count <= expected:
        return 0.0
    shape = 1 / dispersion
    return count * math.log(count / expected) - (count + shape) * math.log((count + shape) / (expected + shape))


@kernel
def surprises(counts: Array, expected: Array, dispersions: Array) -> Array:
    """The `surprise` of each row, as it is published."""
    scores = np.empty(len(counts))
    for row in range(len(counts)):
        scores[row] = round(surprise(counts[row], expected[row], dispersions[row]), 3)
    return scores


@kernel
def decay_over(windows: float) -> float:
    """The weight that the past keeps."""
    return 0.5 ** (windows / HALF_LIFE)


@kernel
def ageing(now: Array, past: Array) -> float:
    """By how many windows, from 0 to 1, a window with the totals `now` ages a baseline with the totals `past`."""
    thin = THIN * past[ANY_LANGUAGE] * (1 - decay_over(1.0))
    return 1.0 if now[ANY_LANGUAGE] >= thin else now[ANY_LANGUAGE] / thin


@kernel
def step(baseline: Array, entries: Array, counts: Array, threshold: float, per_language: bool) -> tuple[Array, Array]:
    """Takes `MEMORY` rows, and a window's sorted entries and their counts. Returns the new baseline and the bursts."""
    now, past = totals_of(entries, counts)[0], totals_of(baseline["entry"], baseline["voices"])[0]
    bursts = judged(baseline, entries, counts, LEAST_VOICES, threshold, per_language)
    return _updated(baseline, decay_over(ageing(now, past)), entries, counts), bursts


@inline
def _judge(row: Array, entry: np.uint64, count: int, expected: float, doubt: float) -> float:
    """Fills a row of `SCORED`, and returns its score. With no baseline the doubt is NaN, and nothing surprises."""
    if np.isnan(doubt):
        put(row, entry, count, np.nan, np.nan, 0.0)
        return 0.0
    expected = max(round(expected + UNRECORDED_PHRASE_VOICES * is_phrase(entry), 4), 1e-4)
    dispersion = round(DRIFT + doubt / expected, 4)
    score = round(surprise(count, expected, dispersion), 3)
    put(row, entry, count, expected, dispersion, score)
    return score


@kernel
def judged(baseline: Array, entries: Array, counts: Array, least: int, threshold: float, per_language: bool) -> Array:
    """The `SCORED` rows of a window's keywords that have `least` voices and reach the threshold.

    `baseline` holds `MEMORY` rows, and `entries` and `counts` the window's voices. Both are sorted by entry, so a
    keyword's languages are adjacent, and one pass pairs its present with its past. Each keyword gets a row over all
    languages, and with `per_language` one for each of its own.

    The scores take the stream to be calm. `burstiness` lowers them by what only all the shards together can know.
    """
    now, row = totals_of(entries, counts)
    past, old = totals_of(baseline["entry"], baseline["voices"])
    decay = decay_over(ageing(now, past))
    past *= decay
    found = np.empty(2 * len(entries) + 1, SCORED)
    size = 0
    while row < len(entries):
        keyword, first, count = keyword_of(entries[row]), row, 0
        while row < len(entries) and keyword_of(entries[row]) == keyword:
            count, row = count + counts[row], row + 1
        if count < least:
            continue
        while old < len(baseline) and baseline[old].entry < keyword:
            old += 1
        first_old, expected, doubt = old, 0.0, 0.0
        while old < len(baseline) and keyword_of(baseline[old].entry) == keyword:
            language = language_of(baseline[old].entry)
            expected += _recorded(baseline[old].voices * decay, now[language], past[language])
            old += 1
        for own in range(first, row):
            language = language_of(entries[own])
            unseen, own_doubt = _unrecorded(now, past, language)
            expected, doubt = expected + unseen * counts[own] / count, doubt + own_doubt * counts[own] / count
            if per_language and language != UNKNOWN and counts[own] >= least:
                for earlier in range(first_old, old):
                    if baseline[earlier].entry == entries[own]:
                        unseen += _recorded(baseline[earlier].voices * decay, now[language], past[language])
                size += _judge(found[size], entries[own], counts[own], unseen, own_doubt) >= threshold
        size += _judge(found[size], keyword | np.uint64(ANY_LANGUAGE), count, expected, doubt) >= threshold
    return found[:size].copy()


@inline
def _unrecorded(now: Array, past: Array, language: int) -> tuple[float, float]:
    """Takes the window's and the baseline's totals. Returns the voices expected of a word with no past, and the doubt.

    The doubt is the window's size over the baseline's: the shorter the past, the less its rates can be trusted.
    """
    # Short posts have no known language, and any event brings a crowd of them.
    known = ANY_LANGUAGE if language == UNKNOWN else language
    judged_by = known if past[known] >= ESTABLISHED_WORDS else ANY_LANGUAGE
    unseen = UNSEEN_VOICES * now[language] / (past[known] + UNSEEN_VOICES / UNSEEN_SHARE)
    return unseen, now[judged_by] / past[judged_by] if past[judged_by] > 0 else np.nan


@kernel
def _recorded(voices: float, total_now: float, total_past: float) -> float:
    """The keyword's past share of a language, applied to this window."""
    return total_now * voices / total_past if total_past > 0 else 0.0


@kernel
def _updated(baseline: Array, decay: float, entries: Array, counts: Array) -> Array:
    """The `MEMORY` rows after a window: the decayed baseline plus the window's counts, less the lightest rows."""
    new = np.empty(len(baseline) + len(entries) + 1, MEMORY)
    old = now = size = 0
    while old < len(baseline) or now < len(entries):
        old_entry = baseline[old].entry if old < len(baseline) else ~np.uint64(0)
        new_entry = entries[now] if now < len(entries) else ~np.uint64(0)
        # Arithmetic in place of branches: which side comes next is a coin toss.
        known, heard, entry = old_entry <= new_entry, new_entry <= old_entry, min(old_entry, new_entry)
        voices = (baseline[old].voices if old < len(baseline) else 0) * known * decay
        voices += (counts[now] if now < len(entries) else 0) * heard
        least = (PHRASE_LEAVES_AT if known else PHRASE_ENTERS_AT) if entry & PHRASE_BIT else WORD_LEAVES_AT
        new[size].entry, new[size].voices = entry, voices
        old, now, size = old + int(known), now + int(heard), size + int(voices >= least)
    return new[:size]
