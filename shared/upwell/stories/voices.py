"""Finds the posts that are no voices: those of bots, and those that repeat a recent post with at most slight changes.

A table remembers which post last used each pair of adjacent words. When most of a post's pairs lead to one earlier
post, the two are the same text, unless this one adds words of its own before or after it. The tables have a fixed size,
and a newer entry pushes out an older one.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from upwell.compiled import Array, inline, kernel, longest_stretch, prefetch, values
from upwell.compiled.hashing import mix
from upwell.text.tokens import NUMBER, STOP, TAG, Tokens

REMEMBERED_MINUTES = 60
# The repeated part is this long at least, since people think of short phrases by themselves. A tag counts twice.
SHARED_WORDS, SHARED_KEYWORDS = 6, 4
SHARED_SHARE = 0.6
# One word is a paste's disguise, and so are numbers and unheard-of words. This many ordinary ones are a comment.
OWN_WORDS = 2

_PAIR = np.dtype([("check", "u2"), ("minute", "u2"), ("post", "u4")])
_PAIR_SLOTS, _WORD_SLOTS = 1 << 17, 1 << 16


@dataclass
class Voices:
    """Takes a stream's posts in order. The verdicts do not depend on how the stream is cut into batches."""

    posts: int = 0
    pairs: np.ndarray = field(default_factory=lambda: np.zeros(_PAIR_SLOTS, np.uint64))
    words: np.ndarray = field(default_factory=lambda: np.zeros(_WORD_SLOTS, np.uint16))

    def __post_init__(self) -> None:
        self.pairs, self.words = self.pairs.copy(), self.words.copy()  # Stored arrays are read-only.

    def discounted(self, posts: pl.DataFrame, tokens: Tokens) -> Array:
        """Whether each clean post is no voice."""
        fingerprints, seconds = values(posts["fingerprint"].fill_null(0)), values(posts["second"].fill_null(0))
        copies = _find(tokens, fingerprints, seconds, self.posts, self.pairs.view(_PAIR), self.words)
        self.posts += len(posts)
        return copies | posts["bot"].fill_null(False).to_numpy()


@inline
def _slot(key: np.uint64, slots: int) -> np.uint64:
    return (key >> np.uint64(24)) & np.uint64(slots - 1)


@inline
def _check(key: np.uint64) -> np.uint16:
    """Bits of a key that its slot does not depend on. Never 0, which is a free slot."""
    return np.uint16(key >> np.uint64(48)) | np.uint16(1)


@inline
def _swap(pairs: Array, key: np.uint64, post: int, minute: int) -> int:
    """Record `post` as the last to use a key. Returns the recent post that did before, or 0."""
    entry = pairs[_slot(key, _PAIR_SLOTS)]
    recent = (entry.check == _check(key)) & ((minute - entry.minute) & 0xFFFF <= REMEMBERED_MINUTES)
    earlier = entry.post * (recent & (entry.post != post))
    entry.check, entry.minute, entry.post = _check(key), minute & 0xFFFF, post
    return earlier


@inline
def _repeats(keys: Array, flags: Array, sources: Array, source: int, words: Array) -> bool:
    """Whether a post is `source` again. `sources[t]` is the post that last used the tokens `t - 1` and `t` together."""
    shared = keywords = tags = 0
    first, last = len(keys), 0
    for token in range(len(keys)):
        if sources[token] == source or (token + 1 < len(keys) and sources[token + 1] == source):
            shared, keywords = shared + 1, keywords + (flags[token] & STOP == 0)
            tags += flags[token] & TAG != 0
            first, last = min(first, token), token
    if shared + tags < SHARED_WORDS or keywords < SHARED_KEYWORDS or shared < SHARED_SHARE * (last - first + 1):
        return False
    own = own_keywords = 0
    for token in range(len(keys)):
        is_outside = (token < first or token > last) and not flags[token] & NUMBER
        if is_outside and words[_slot(keys[token], _WORD_SLOTS)] == _check(keys[token]):
            own, own_keywords = own + 1, own_keywords + (flags[token] & STOP == 0)
    return (own < OWN_WORDS or own_keywords == 0) and shared >= 0.5 * len(keys)


@kernel
def _find(tokens: Tokens, fingerprints: Array, seconds: Array, before: int, pairs: Array, words: Array) -> Array:
    """Whether each post is a copy. Posts with the same fingerprint are, unless that is 0.

    `before` is the number of earlier posts. `pairs` has rows of `_PAIR`, and `words` a check of each word seen so far.
    """
    copies = np.zeros(len(fingerprints), np.bool_)
    sources = np.zeros(longest_stretch(tokens.firsts) + 1, np.int64)
    keys, flags = tokens.keys, tokens.flags
    for row in range(len(copies)):
        post, minute = (before + row) % 0xFFFFFFFF + 1, seconds[row] // 60
        start, end = tokens.firsts[row], tokens.firsts[row + 1]
        if fingerprints[row] and _swap(pairs, fingerprints[row], post, minute):
            copies[row] = True
            continue
        # A majority vote (Boyer and Moore) finds the post that most pairs lead to, if there is one.
        source = lead = known = 0
        for token in range(start + 1, end):
            soon = min(token + 16, len(keys) - 1)
            prefetch(pairs, _slot(mix(keys[soon - 1], keys[soon]), _PAIR_SLOTS))
            earlier = sources[token - start] = _swap(pairs, mix(keys[token - 1], keys[token]), post, minute)
            source = earlier if lead == 0 and earlier else source
            lead, known = lead + (earlier != 0) * (2 * (earlier == source) - 1), known + (earlier != 0)
        if lead and 2 * known >= SHARED_WORDS:
            copies[row] = _repeats(keys[start:end], flags[start:end], sources, source, words)
            if copies[row] or 3 * lead >= end - start:  # Or a text's variants would split the next vote between them.
                for token in range(start + 1, end):
                    pairs[_slot(mix(keys[token - 1], keys[token]), _PAIR_SLOTS)].post = source
        for token in range(start, end):
            words[_slot(keys[token], _WORD_SLOTS)] = _check(keys[token])
    return copies
