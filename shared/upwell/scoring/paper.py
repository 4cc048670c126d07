"""The rise in relevance of Guzman and Poblete, "On-line Relevant Anomaly Detection in the Twitter Stream" (2013).

A keyword's relevance is its share of the window's bag, and its score is the rise since the window before. A keyword is
not ranked if it (1) is not in the table yet or (2) has a lower count than in the window before, and (3) it leaves the
table once it averages under one arrival a window since it entered.
"""

import numpy as np

from upwell.compiled import Array, kernel, values
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.scoring.score import Arrivals, Score, Step
from upwell.scoring.scored import SCORED, put, totals_of
from upwell.text.keywords import LONGEST_PHRASE, PHRASE_BIT, language_of, post_keywords, scratch_for
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import Tokens

# `credit` is the keyword's arrivals less the windows since it entered: rule 3 applies when it is negative.
MEMORY = np.dtype([("entry", "u8"), ("count", "u4"), ("credit", "i4")])
_MOST_CREDIT = 2**31 - 1
DECIMALS = 12


class Paper(Score):
    """The paper corrects nothing afterwards, so the shards' rows are final."""

    has_stories = False
    memory = MEMORY

    @property
    def candidates_needed(self) -> int:
        return self.ranking.top

    def count(self, tokenised: TokenisedSpan) -> Arrivals:
        languages = values(tokenised.posts["language"])
        return Arrivals(*_occurrences(tokenised.tokens, tokenised.firsts, languages, self.ranking.per_language))

    def step(self, memory: Array, elapsed: int, entries: Array, counts: Array) -> Step:
        return Step(*_step(memory, elapsed, entries, counts))


@kernel
def _occurrences(tokens: Tokens, post_firsts: Array, languages: Array, by_language: bool) -> tuple[Array, Array, Array]:
    """An entry for each occurrence, where each window's entries begin, and what each post adds to the total."""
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
def _step(table: Array, elapsed: int, entries: Array, counts: Array) -> tuple[Array, Array]:
    """Score a window that comes `elapsed` windows after the table's. Returns the new table and the rising rows."""
    sizes, _ = totals_of(entries, counts)
    sizes_before, _ = totals_of(table["entry"], table["count"])
    new, rising = np.empty(len(table) + len(entries), MEMORY), np.empty(min(len(table), len(entries)), SCORED)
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
        if known and count and count >= before and entry >= PHRASE_BIT:
            language = language_of(entry)
            share_before = before / sizes_before[language] if before else 0.0
            rise = round(count / sizes[language] - share_before, DECIMALS)
            if rise > 0:
                put(rising[found], entry, count, round(share_before * sizes[language], 4), 0.0, rise)
                found += 1
    return new[:size], rising[:found].copy()
