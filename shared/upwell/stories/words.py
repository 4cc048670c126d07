"""The words that stories are made of: a post's keywords of one word, without handles, and with tags read as words."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.compiled.hashing import find, index_of
from upwell.text.markers import marker_words
from upwell.text.plurals import singular_key
from upwell.text.tags import TagParts, tag_parts
from upwell.text.tokens import BLOCKED, HANDLE, NUMBER, STOP, TAG, WEAK, Tokens

# The lowest bits of a word's key say that it is only digits, such as a match's minute, or a marker, such as "breaking".
# Neither leads a story, and a marker does not say which story a post is about.
DIGITS_BIT, MARKER_BIT, KIND_BITS = np.uint64(1), np.uint64(2), np.uint64(3)
_IS_CAPITAL = np.array([chr(code).isupper() for code in range(0x800)])
_ZERO, _COLON = map(ord, "0:")


class Words(NamedTuple):
    """Post `p` has the rows `firsts[p]` up to `firsts[p + 1]`, and a word can repeat in them.

    `tokens` says which token spells each. `capitals` is 1 for a capital, -1 for none, and 0 where that tells nothing.
    """

    firsts: Array
    keys: Array
    tokens: Array
    capitals: Array
    is_part: Array  # Of a tag.
    blocked: Array  # For each post, whether it has a blocked term.
    tags: Array  # For each post, how many it has.


def words_of(tokens: Tokens, languages: Array) -> Words:
    parts, posts = tag_parts(tokens, languages), len(tokens.firsts) - 1
    room = len(tokens.keys) + len(parts.key) + 1
    rows: list[Array] = [
        np.empty(room, np.uint64),
        np.empty(room, np.int32),
        np.empty(room, np.int8),
        np.zeros(room, np.bool_),
    ]
    words = Words._make([np.zeros(posts + 1, np.int64), *rows, np.zeros(posts, np.bool_), np.zeros(posts, np.int32)])
    _pick(tokens, parts, words)
    _flag_markers(words.keys[: words.firsts[-1]], *_markers())
    return Words._make([words.firsts, *(column[: words.firsts[-1]] for column in rows), words.blocked, words.tags])


@cache
def _markers() -> tuple[Array, Array]:
    """Their keys, and the `index_of` those."""
    keys = np.array(sorted(marker_words()), np.uint64) & ~KIND_BITS
    return keys, index_of(keys)


@loop
def _flag_markers(keys: Array, markers: Array, index: Array) -> None:
    for row in range(len(keys)):
        if find(index, markers, keys[row]) >= 0:
            keys[row] |= MARKER_BIT


@inline
def _capital(tokens: Tokens, token: int, opens_post: bool) -> int:
    start = tokens.starts[token]
    code: Any = np.int64(tokens.data[start])
    if code >= 0xC0:
        code = (code & 0x1F) << 6 | tokens.data[start + 1] & 0x3F if code < 0xE0 else 0
    return 1 - opens_post if _IS_CAPITAL[code] else -1


@inline
def _is_digits(tokens: Tokens, token: int) -> bool:
    digits = True
    for position in range(tokens.starts[token], tokens.starts[token] + tokens.sizes[token]):
        digits &= _ZERO <= tokens.data[position] <= _COLON  # The colon follows the digits, and is in times of day.
    return digits


@loop
def _pick(tokens: Tokens, parts: TagParts, words: Words) -> None:
    """Fill `words`, whose flags and counts are 0, and which has a row for every token and tag part, and one more."""
    firsts, keys, spelled_by, capitals, is_part, blocked, tags = words
    size = part = 0
    for post in range(len(blocked)):
        for token in range(tokens.firsts[post], tokens.firsts[post + 1]):
            flags = tokens.flags[token]
            blocked[post] |= flags & BLOCKED != 0
            tags[post] += flags & TAG != 0
            while flags & TAG and part < len(parts.token) and parts.token[part] == token:
                keys[size], spelled_by[size], capitals[size] = parts.key[part] & ~KIND_BITS, token, 0
                is_part[size] = not parts.whole[part]
                size, part = size + 1, part + 1
            keys[size], spelled_by[size] = singular_key(tokens, token) & ~KIND_BITS, token
            capitals[size] = _capital(tokens, token, token == tokens.firsts[post])
            if flags & NUMBER and _is_digits(tokens, token):
                keys[size] |= DIGITS_BIT
            size += flags & (STOP | WEAK | TAG | HANDLE) == 0
        firsts[post + 1] = size
