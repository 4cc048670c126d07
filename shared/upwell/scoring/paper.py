"""The rise in relevance of Guzman and Poblete, "On-line Relevant Anomaly Detection in the Twitter Stream" (2013).

A keyword's relevance is its share of the window's bag, and its score is the rise since the window before. A keyword is
not ranked if it (1) is not in the table yet or (2) has a lower count than in the window before, and (3) it leaves the
table once it averages under one arrival a window since it entered.
"""

import numpy as np

from upwell.compiled import Array, kernel, values
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.scoring.burstiness import SAMPLES
from upwell.scoring.score import Arrivals, KeywordCounter, Score, Steps
from upwell.scoring.scored import SCORED, BagColumns, append, put, totals_of
from upwell.text.keywords import LANGUAGE_BITS, LONGEST_PHRASE, PHRASE_BIT, language_of, post_keywords, scratch_for
from upwell.text.tokenised_span import TokenisedPosts
from upwell.text.tokens import Tokens

# `credit` is the keyword's arrivals less the windows since it entered: rule 3 applies when it is negative.
MEMORY = np.dtype([("entry", "u8"), ("count", "u4"), ("credit", "i4")])
_MOST_CREDIT = 2**31 - 1
DECIMALS = 12


class Paper(Score):
    """The paper corrects nothing afterwards, so the shards' rows are final."""

    has_stories = hides_habits = False
    least_count = 1
    memory = MEMORY

    @property
    def candidates_needed(self) -> int:
        return self.ranking.top

    def counter(self) -> KeywordCounter:
        def count(batch: TokenisedPosts, _: bool) -> Arrivals:
            languages = values(batch.posts["language"])
            return Arrivals(*_occurrences(batch.tokens, batch.firsts, languages, self.ranking.per_language))

        return count

    def steps(self, memory: Array, last: int, bag: BagColumns) -> Steps:
        return Steps(*_steps(memory, last, bag), samples=np.zeros((0, len(SAMPLES)), np.int64))

    def describe(self, memory: Array, elapsed: int, entries: Array, counts: Array, least: int) -> Array:
        rows = _step(memory, elapsed, entries, counts, least)[1]
        return rows[rows["entry"] & LANGUAGE_BITS == ANY_LANGUAGE]


@kernel
def _occurrences(tokens: Tokens, post_firsts: Array, languages: Array, by_language: bool) -> tuple[Array, Array, Array]:
    """Takes each window's first post and each post's language. Returns the fields of `Arrivals`.

    An occurrence has an entry for the list over all languages, and with `by_language` another for its own.
    """
    entries = np.empty(LONGEST_PHRASE * len(tokens.keys) * (1 + by_language), np.uint64)
    firsts, weights = np.zeros(len(post_firsts), np.int64), np.zeros(len(languages), np.int64)
    keys, extents = scratch_for(tokens)
    size = 0
    for window in range(len(post_firsts) - 1):
        for post in range(post_firsts[window], post_firsts[window + 1]):
            weights[post] = post_keywords(tokens, post, keys, extents)
            for place in range(weights[post]):
                entries[size] = keys[place] | np.uint64(ANY_LANGUAGE)
                size += 1
                if by_language:
                    entries[size] = keys[place] | np.uint64(languages[post])
                    size += 1
        firsts[window + 1] = size
    return entries[:size], firsts, weights


@kernel
def _steps(table: Array, last: int, bag: BagColumns) -> tuple[Array, Array, Array]:
    """Returns the fields of `Steps`, without samples."""
    (windows, firsts, entries, counts), size = bag, 0
    rows, window_of_row = np.empty(firsts[-1] - firsts[0], SCORED), np.empty(firsts[-1] - firsts[0], np.int64)
    for place, window in enumerate(windows):
        start, end = firsts[place], firsts[place + 1]
        table, rising = _step(table, window - last, entries[start:end], counts[start:end], 0)
        size, last = append(rows, window_of_row, size, rising, window), window
    return table, rows[:size], window_of_row[:size]


@kernel
def _step(table: Array, elapsed: int, entries: Array, counts: Array, describe_from: int) -> tuple[Array, Array]:
    """Scores the sorted `entries` and `counts` of a window that comes `elapsed` windows after the `MEMORY` table's.

    Returns the new table, and `SCORED` rows: those that rise or, unless `describe_from` is 0, all with such a count.
    """
    sizes, _ = totals_of(entries, counts)
    sizes_before, _ = totals_of(table["entry"], table["count"])
    new, rising = np.empty(len(table) + len(entries), MEMORY), np.empty(len(entries), SCORED)
    old = now = size = found = 0
    while old < len(table) or now < len(entries):
        old_entry = table[old].entry if old < len(table) else ~np.uint64(0)
        entry = min(old_entry, entries[now] if now < len(entries) else ~np.uint64(0))
        count, before, credit, known = 0, 0, 0, False
        if now < len(entries) and entries[now] == entry:
            count, now = counts[now], now + 1
        if old_entry == entry:
            credit = table[old].credit - (elapsed - 1)
            known, before = credit >= 0, table[old].count if elapsed == 1 else 0
            old += 1
        credit = min(max(credit, 0) + count - 1, _MOST_CREDIT)
        if credit >= 0:
            new[size].entry, new[size].count, new[size].credit = entry, count, credit
            size += 1
        ranked = known and count >= before
        if count and entry >= PHRASE_BIT and (count >= describe_from if describe_from else ranked):
            language = language_of(entry)
            share_before = before / sizes_before[language] if before and known else 0.0
            rise = round(count / sizes[language] - share_before, DECIMALS) * ranked
            if rise > 0 or describe_from:
                expected = round(share_before * sizes[language], 4) if known else np.nan
                put(rising[found], entry, count, expected, 0.0, max(rise, 0.0))
                found += 1
    return new[:size], rising[:found].copy()
