"""Keywords: runs of one to three tokens that neither start nor end with a stopword.

A keyword is known by a 64-bit key. Its low bits are free for a language, so that one sorted array of keys holds the
counts by keyword and language, and the key 0 is free for a language's total.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from upwell.compiled import Array, inline, kernel, longest_stretch, strings
from upwell.compiled.hashing import HASH_SEED, absorb, mix
from upwell.text.prepare import WORD_GAP
from upwell.text.tokens import BLOCKED, JOINED, STOP, WEAK, Tokens

LONGEST_PHRASE = 3
LANGUAGE_BITS = np.uint64(0x3FF)
PHRASE_BIT = np.uint64(0x400)
_HASH_BITS = ~(LANGUAGE_BITS | PHRASE_BIT)
_GAP = ord(WORD_GAP)


@kernel
def is_phrase(key: Any) -> bool:
    """Whether a keyword has more than one word."""
    return key & PHRASE_BIT != 0


@kernel
def keyword_of(entry: Any) -> Any:
    """A key without its language."""
    return entry & ~LANGUAGE_BITS


@kernel
def language_of(entry: Any) -> int:
    """The number of the language that was added to a key."""
    return int(np.int64(entry & LANGUAGE_BITS))


@inline
def scratch_for(tokens: Tokens) -> tuple[Array, Array]:
    """Room for the keywords of any one post."""
    most = LONGEST_PHRASE * longest_stretch(tokens.firsts) + 1
    return np.empty(most, np.uint64), np.empty((most, 2), np.int64)


@inline
def post_keywords(tokens: Tokens, post: int, keys: Array, extents: Array) -> int:
    """Write the keys of a post's keywords, and the first and last token of each. Returns their number."""
    words, flags, end = tokens.keys, tokens.flags, tokens.firsts[post + 1]
    count = np.uint64(0)
    for first in range(tokens.firsts[post], end):
        # Arithmetic in place of branches: whether a token is a stopword is a coin toss.
        state, whole = words[np.uint64(first)], flags[np.uint64(first)] & (STOP | BLOCKED) == 0
        keys[count], extents[count, 0], extents[count, 1] = state & _HASH_BITS, first, first
        count += np.uint64(whole & (flags[np.uint64(first)] & WEAK == 0))
        for more in range(1, LONGEST_PHRASE):
            last = np.uint64(min(first + more, end - 1))
            state, whole = (
                mix(state, words[last]),
                whole & (first + more < end) & (flags[last] & (JOINED | BLOCKED) == JOINED),
            )
            keys[count], extents[count, 0], extents[count, 1] = state & _HASH_BITS | PHRASE_BIT, first, last
            count += np.uint64(whole & (flags[last] & STOP == 0))
    return int(np.int64(count))


@inline
def spelling_hash(tokens: Tokens, first: int, last: int) -> np.uint32:
    """A hash of the bytes from one token to another."""
    state = HASH_SEED
    for position in range(tokens.starts[first], tokens.starts[last] + tokens.sizes[last]):
        state = absorb(state, tokens.data[position])
    return np.uint32(mix(state, 0) >> np.uint64(32))


def spell(tokens: Tokens, extents: Array) -> pl.Series:
    """Runs of tokens as their posts spelled them, with single spaces."""
    return strings(*_spelled(tokens, np.ascontiguousarray(extents)))


def spell_few(tokens: Tokens, extents: Array) -> list[str]:
    """The same as a list, for so few that making a column would take longer than spelling them."""
    data, offsets = _spelled(tokens, extents)
    whole = data.tobytes()
    return [whole[start:end].decode() for start, end in pairwise(offsets.tolist())]


@kernel
def _spelled(tokens: Tokens, extents: Array) -> tuple[Array, Array]:
    """`copy_out` for the spellings from token `extents[r, 0]` to token `extents[r, 1]`."""
    starts, ends = np.empty(len(extents), np.int64), np.empty(len(extents), np.int64)
    for row in range(len(extents)):
        first, last = extents[row, 0], extents[row, 1]
        starts[row], ends[row] = tokens.starts[first], tokens.starts[last] + tokens.sizes[last]
    return copy_out(tokens.data, starts, ends)


@kernel
def copy_out(text: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Each `text[starts[r]:ends[r]]` with single spaces, as the bytes and offsets that `strings` takes."""
    room = size = 0
    for row in range(len(starts)):
        room += ends[row] - starts[row]
    data, offsets = np.empty(room, np.uint8), np.zeros(len(starts) + 1, np.int64)
    for row in range(len(starts)):
        for position in range(starts[row], ends[row]):
            byte = max(text[position], 32)
            if text[position] != _GAP and not (byte == 32 and data[size - 1] == 32):
                data[size] = byte
                size += 1
        offsets[row + 1] = size
    return data[:size], offsets
