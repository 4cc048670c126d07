"""Tokens in about a quarter of the room, for posts that must wait long. Each distinct token is stored once."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, kernel, strings
from upwell.compiled.hashing import HASH_SEED, absorb, mix, next_slot, slot_of, slots_for
from upwell.text.keywords import LONGEST_PHRASE, copy_out
from upwell.text.tokenised_span import TokenisedPosts
from upwell.text.tokens import JOINED, Tokens


class _Vocabulary(NamedTuple):
    """Entry `e` is `data[bounds[e]:bounds[e + 1]]`: what joins it to the token before, then its own `sizes[e]`."""

    data: Array
    bounds: Array
    keys: Array
    sizes: Array
    flags: Array


@dataclass(frozen=True)
class PackedPosts:
    """It can be searched and spelled like the `TokenisedPosts` that it was made of."""

    posts: pl.DataFrame
    windows: Array
    firsts: Array
    _first_tokens: Array  # Each post's.
    _entries: Array  # Each token's.
    _vocabulary: _Vocabulary

    @classmethod
    def of(cls, tokenised: TokenisedPosts) -> Self:
        entries, (data, *columns) = _packed(tokenised.tokens)
        entries = entries.astype(np.min_scalar_type(len(columns[0])))
        vocabulary = _Vocabulary(frozen(data), *columns)
        return cls(tokenised.posts, tokenised.windows, tokenised.firsts, tokenised.tokens.firsts, entries, vocabulary)

    @property
    def tokens(self) -> Tokens:
        """Without their spellings. They are unpacked anew each time."""
        return self._unpacked(self._first_tokens, self._entries)

    def tokens_at(self, posts: Array) -> Tokens:
        """The same, for the posts with these numbers."""
        starts, ends = self._first_tokens[posts], self._first_tokens[posts + 1]
        firsts = np.append(0, np.cumsum(ends - starts))
        return self._unpacked(firsts, self._entries[np.arange(firsts[-1]) + (ends - firsts[1:]).repeat(ends - starts)])

    def _unpacked(self, firsts: Array, entries: Array) -> Tokens:
        (data, _, keys, sizes, flags), entries = self._vocabulary, entries.astype(np.intp)
        return Tokens(data[:0], firsts, keys.take(entries), np.zeros(0, np.int32), sizes[:0], flags.take(entries))

    def spell(self, extents: Array) -> pl.Series:
        """Keywords, given the first and last token of each."""
        data, bounds, _, sizes, _ = self._vocabulary
        tokens, lasts = extents[:, :1] + np.arange(LONGEST_PHRASE), extents[:, 1:]
        entries = self._entries[np.minimum(tokens, lasts)].astype(np.intp)
        ends = bounds[entries + 1]
        starts = np.where(tokens > lasts, ends, bounds[entries])
        starts[:, 0] = ends[:, 0] - sizes[entries[:, 0]]
        spelled, offsets = copy_out(data, starts.ravel(), ends.ravel())
        return strings(spelled, offsets[::LONGEST_PHRASE].copy())


@kernel
def _packed(tokens: Tokens) -> tuple[Array, _Vocabulary]:
    """Each token's entry, and the vocabulary."""
    most = len(tokens.keys)  # Pages that are never written cost nothing.
    entries, hashes, index = np.empty(most, np.int32), np.empty(most, np.uint64), np.full(slots_for(most), -1, np.int32)
    data, bounds = np.empty(len(tokens.data), np.uint8), np.zeros(most + 1, np.int64)
    keys, sizes, flags = np.empty(most, np.uint64), np.empty(most, np.uint16), np.empty(most, np.uint8)
    known = end = 0
    for token in range(most):
        start = end if tokens.flags[token] & JOINED else tokens.starts[token]
        end, state = tokens.starts[token] + tokens.sizes[token], absorb(HASH_SEED, tokens.flags[token])
        for position in range(np.uint64(start), np.uint64(end)):
            state = absorb(state, tokens.data[position])
        state = mix(state, tokens.keys[token])
        slot = slot_of(state, len(index))
        while index[slot] >= 0 and hashes[index[slot]] != state:
            slot = next_slot(slot, len(index))
        if index[slot] < 0:
            index[slot], hashes[known], bounds[known + 1] = known, state, bounds[known] + end - start
            keys[known], sizes[known], flags[known] = tokens.keys[token], tokens.sizes[token], tokens.flags[token]
            for position in range(end - start):
                data[bounds[known] + position] = tokens.data[start + position]
            known += 1
        entries[token] = index[slot]
    columns = bounds[: known + 1].copy(), keys[:known].copy(), sizes[:known].copy(), flags[:known].copy()
    return entries, _Vocabulary(data[: bounds[known]].copy(), *columns)
