"""Counts the voices of every term of up to five words in a set of posts.

Nearly all runs of words occur once. A run can reach the floor only if the two runs that are one word shorter do
(Agrawal and Srikant 1994), so runs are grown a word at a time, and the rare ones are dropped at each step.
"""

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel, prefetch
from upwell.compiled.hashing import mix, next_slot, slot_of, slots_for
from upwell.model.days import FLOOR, LONGEST_TERM, TERMS, USES
from upwell.text.keywords import LANGUAGE_BITS, PHRASE_BIT, spell, spelling_hash
from upwell.text.token_sets import posts_at
from upwell.text.tokens import BLOCKED, JOINED, STOP, WEAK, Tokens

# An author counts once for a term. Where all posts come from a few authors, such as newspapers, that would leave no
# peaks to compare, so they share this many voices.
FEWEST_VOICES = 100
_LAST_SAMPLED_WORD = 255
_PREFETCHED = 16
_DECIDED = 10  # A lead that ends the vote on a term's spelling.

_TERM = np.dtype(
    [
        ("hash", "u8"),
        ("count", "u4"),
        ("post", "i4"),  # The last one that used it.
        ("voice", "i4"),  # That post's author.
        ("spent", "i2"),  # How often that author has counted.
        ("lead", "i2"),
        ("start", "i4"),  # The first token of the spelling that leads a majority vote (Boyer and Moore).
        ("spelling", "u4"),  # Its hash.
    ]
)


def count_terms(tokens: Tokens, posts: Array, authors: Array, sampled: Array) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `TERMS` that reach the floor in some `posts` of `tokens`, and their `USES` in the sampled ones.

    For every post of `tokens`, `authors` has a hash, or 0 if it has no author, and `sampled` has its row in the sample,
    or -1.
    """
    posts = posts[np.argsort(authors[posts], kind="stable")]  # So a term need remember only its last author.
    tokens, names, sampled = posts_at(tokens, posts), authors[posts], sampled[posts]
    voices = np.cumsum(np.append(True, (names[1:] != names[:-1]) | (names[1:] == 0)), dtype=np.int32)
    allowance = max(1, FEWEST_VOICES // int(voices[-1]))
    post_of = np.repeat(np.arange(len(posts), dtype=np.int32), np.diff(tokens.firsts))
    starts = np.flatnonzero(tokens.flags & BLOCKED == 0).astype(np.int32)
    hashes, terms, uses = tokens.keys.take(starts), [], []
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
    kept = np.uint64(0)
    for run in range(len(hashes) - 1):
        added = np.uint64(starts[run + 1] + size - 1)
        whole = (starts[run + 1] == starts[run] + 1) & (tokens.flags[added] & JOINED != 0)
        hashes[kept], starts[kept] = mix(hashes[run], tokens.keys[added]), starts[run]
        kept += np.uint64(whole)
    return int(kept)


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
    own_hashes, own_starts, total = np.empty(len(hashes) + 1, np.uint64), np.empty(len(hashes) + 1, np.uint32), 0
    for run in range(len(hashes)):
        own_hashes[total], own_starts[total] = hashes[run], starts[run]
        ends = tokens.flags[np.uint64(starts[run])] | tokens.flags[np.uint64(starts[run] + size - 1)]
        total += ends & (STOP if size > 1 else STOP | WEAK) == 0

    numbers, distinct = _numbered(own_hashes[:total])
    terms, noted, notes = np.zeros(distinct, _TERM), np.empty((total, 3), np.int32), 0
    for run in range(total):
        prefetch(terms, numbers[min(run + _PREFETCHED, total - 1)])
        start, term = own_starts[run], terms[numbers[run]]
        post = post_of[start]
        if sampled[post] >= 0 and start + size - 1 - tokens.firsts[post] <= _LAST_SAMPLED_WORD:
            noted[notes, 0], noted[notes, 1], noted[notes, 2] = numbers[run], sampled[post], start - tokens.firsts[post]
            notes += 1
        spent = term.spent * (term.voice == voices[post])
        if (spent > 0 and term.post == post) or spent == allowance:
            continue
        term.hash, term.count = own_hashes[run], term.count + 1
        term.post, term.voice, term.spent = post, voices[post], spent + 1
        if term.lead < _DECIDED:
            spelling = spelling_hash(tokens, start, start + size - 1)
            if term.lead == 0:
                term.start, term.spelling = start, spelling
            term.lead += 1 if term.spelling == spelling else -1
    return terms, noted[:notes]


@kernel
def _numbered(hashes: Array) -> tuple[Array, int]:
    """Numbers the distinct hashes from 0, in the order in which they first come. Also returns how many there are."""
    index, numbers = np.full(slots_for(len(hashes) * 5 // 8), -1, np.int32), np.empty(len(hashes), np.uint32)
    distinct, known = np.empty(len(hashes), np.uint64), 0
    for row, own in enumerate(hashes):
        prefetch(index, slot_of(hashes[min(row + 2 * _PREFETCHED, len(hashes) - 1)], len(index)))
        prefetch(distinct, index[slot_of(hashes[min(row + _PREFETCHED, len(hashes) - 1)], len(index))])
        slot = slot_of(own, len(index))
        while index[slot] >= 0 and distinct[index[slot]] != own:
            slot = next_slot(slot, len(index))
        if index[slot] < 0:
            index[slot], distinct[known], known = known, own, known + 1
        numbers[row] = index[slot]
    return numbers, known
