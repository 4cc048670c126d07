"""Counts the voices of every term of up to five words in a set of posts.

Nearly all runs of words occur once. A run can reach the floor only if the two runs that are one word shorter do
(Agrawal and Srikant 1994), so runs are grown a word at a time, and the rare ones are dropped at each step.
"""

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel
from upwell.compiled.hashing import mix, next_slot, slot_of, slots_for
from upwell.model.days import FLOOR, LONGEST_TERM, TERMS, USES
from upwell.text.keywords import LANGUAGE_BITS, PHRASE_BIT, spell, spelling_hash
from upwell.text.tokens import BLOCKED, JOINED, STOP, WEAK, Tokens

# An author counts once for a term. Where all posts come from a few authors, such as newspapers, that would leave no
# peaks to compare, so they share this many voices.
FEWEST_VOICES = 100
_LAST_SAMPLED_WORD = 255
_DECIDED = 10  # A lead that ends the vote on a term's spelling.

_TERM = np.dtype(
    [
        ("hash", "u8"),
        ("count", "u4"),
        ("post", "i4"),  # The last one that used it.
        ("spent", "i4"),  # How often that post's author has counted.
        ("start", "i4"),  # The first token of the spelling that leads a majority vote (Boyer and Moore).
        ("spelling", "u4"),  # Its hash.
        ("lead", "i4"),
    ]
)


def count_terms(tokens: Tokens, posts: Array, authors: Array, sampled: Array) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `TERMS` that reach the floor in some `posts` of `tokens`, and their `USES` in the sampled ones.

    For every post of `tokens`, `authors` has a hash, or 0 if it has no author, and `sampled` has its row in the sample,
    or -1.
    """
    posts = posts[np.argsort(authors[posts], kind="stable")]  # So a term need remember only its last author.
    voices, names = np.zeros(len(authors), np.int32), authors[posts]
    voices[posts] = np.cumsum(np.append(True, (names[1:] != names[:-1]) | (names[1:] == 0)))
    allowance = max(1, FEWEST_VOICES // int(voices.max()))
    post_of = np.repeat(np.arange(len(authors), dtype=np.int32), np.diff(tokens.firsts))
    (hashes, starts), terms, uses = _words(tokens, posts), [], []
    for size in range(1, LONGEST_TERM + 1):
        left = _drop_rare(hashes, starts)
        hashes, starts = hashes[:left], starts[:left]
        found, noted = _tally(tokens, hashes, starts, size, post_of, voices, allowance, sampled)
        keys = found["hash"] & ~(LANGUAGE_BITS | PHRASE_BIT) | (PHRASE_BIT if size > 1 else np.uint64(0))
        reached = found["count"] >= FLOOR
        terms.append((keys[reached], found["count"][reached], found["start"][reached, None] + [0, size - 1]))
        term, post, word = noted[reached[noted[:, 0]]].T
        uses.append((keys[term], post, word, word + size - 1))
        left = _lengthen(tokens, hashes, starts, size)
        hashes, starts = hashes[:left], starts[:left]
    keys, counts, extents = map(np.concatenate, zip(*terms, strict=True))
    columns = zip(USES, map(np.concatenate, zip(*uses, strict=True)), strict=True)
    counted = pl.DataFrame({"key": keys, "term": spell(tokens, extents), "count": counts}, TERMS)
    return counted, pl.DataFrame(dict(columns), USES)


@kernel
def _words(tokens: Tokens, posts: Array) -> tuple[Array, Array]:
    """The runs of one word in these posts: the key and the number of each token that is not blocked."""
    hashes, starts, kept = np.empty(len(tokens.keys), np.uint64), np.empty(len(tokens.keys), np.int32), 0
    for post in posts:
        for token in range(tokens.firsts[post], tokens.firsts[post + 1]):
            hashes[kept], starts[kept] = tokens.keys[token], token
            kept += tokens.flags[token] & BLOCKED == 0
    return hashes[:kept], starts[:kept]


@kernel
def _drop_rare(hashes: Array, starts: Array) -> int:
    """Run `r` has the hash `hashes[r]` and begins at the token `starts[r]`. Moves those runs to the front that may
    occur FLOOR times, and returns their number. Runs share counters, so a few rare ones stay."""
    counters = np.zeros(slots_for(len(hashes)), np.uint8)
    for run in hashes:
        slot = slot_of(run, len(counters))
        counters[slot] += counters[slot] < FLOOR
    kept = 0
    for run in range(len(hashes)):
        hashes[kept], starts[kept] = hashes[run], starts[run]
        kept += counters[slot_of(hashes[run], len(counters))] == FLOOR
    return kept


@kernel
def _lengthen(tokens: Tokens, hashes: Array, starts: Array, size: int) -> int:
    """Replaces the runs of `size` words by those of one more, where both halves are there. Returns their number."""
    kept = 0
    for run in range(len(hashes) - 1):
        added = starts[run + 1] + size - 1
        whole = (starts[run + 1] == starts[run] + 1) & (tokens.flags[added] & JOINED != 0)
        hashes[kept], starts[kept] = mix(hashes[run], tokens.keys[added]), starts[run]
        kept += whole
    return kept


@kernel
def _tally(
    tokens: Tokens,
    hashes: Array,
    starts: Array,
    size: int,
    post_of: Array,
    voices: Array,
    allowance: int,
    sampled: Array,
) -> tuple[Array, Array]:
    """Counts the runs that neither start nor end with a stopword. `post_of` has each token's post, and `voices` numbers
    each post's author. Returns a `_TERM` for each term, and (term, row in the sample, word) for each sampled use."""
    runs, total = np.empty(len(hashes) + 1, np.int32), 0
    for run in range(len(hashes)):
        runs[total] = run
        ends = tokens.flags[starts[run]] | tokens.flags[starts[run] + size - 1]
        total += ends & (STOP if size > 1 else STOP | WEAK) == 0

    index = np.full(slots_for(total * 5 // 8), -1, np.int32)  # Never more than four fifths full.
    terms, noted = np.empty(total, _TERM), np.empty((total, 3), np.int32)
    known = notes = 0
    for run in runs[:total]:
        start, slot = starts[run], slot_of(hashes[run], len(index))
        while index[slot] >= 0 and terms[index[slot]].hash != hashes[run]:
            slot = next_slot(slot, len(index))
        if index[slot] < 0:
            new = terms[known]
            new.hash, new.count, new.post, new.spent, new.lead = hashes[run], 0, -1, 0, 0
            index[slot], known = known, known + 1
        term, post = terms[index[slot]], post_of[start]
        if sampled[post] >= 0 and start + size - 1 - tokens.firsts[post] <= _LAST_SAMPLED_WORD:
            noted[notes, 0], noted[notes, 1], noted[notes, 2] = index[slot], sampled[post], start - tokens.firsts[post]
            notes += 1
        spent = term.spent if term.post >= 0 and voices[term.post] == voices[post] else 0
        if term.post == post or spent == allowance:
            continue
        term.count, term.post, term.spent = term.count + 1, post, spent + 1
        if term.lead < _DECIDED:
            spelling = spelling_hash(tokens, start, start + size - 1)
            if term.lead == 0:
                term.start, term.spelling = start, spelling
            term.lead += 1 if term.spelling == spelling else -1
    return terms[:known], noted[:notes]
