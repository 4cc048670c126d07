"""Which signs belong to a word: 2-0, don't, U.S, AT&T, $BRK.B, C++, Node.js, 5%.

The kernels read one post's folded characters, `chars`, and their `kinds`. Both end in padding, so they can look ahead.
"""

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.text.characters import DIGIT, LETTER, SIGN, SPACE

_HASH, _AT, _DOLLAR, _DOT, _APOSTROPHE, _HYPHEN, _AMPERSAND, _PLUS, _PERCENT, _SPACE = map(ord, "#@$.'-&+% ")
_L, _MIDDLE_DOT = map(ord, "l·")
_IN_NUMBERS = tuple(map(ord, "-.:,/"))
# The signs that X allows inside a tag, which include Mastodon's.
_IN_TAGS = tuple(map(ord, "·・゠〜〃־׳״་༌꙾"))


def _numbers(words: str) -> tuple[int, ...]:
    return tuple(int.from_bytes(word.encode()) for word in words.split())


_ELISIONS = _numbers("c d j l m n s t qu")
# What follows the dot in the names of products and files. Those that are links never get here.
_NAME_ENDINGS = _numbers("js jsx ts tsx jl cpp css html json exe pdf txt net io ai com org fm gg")
# The exchanges whose code follows a ticker, as in $RY.TO. Any single letter may follow one too.
_EXCHANGES = _numbers("to ax hk pa de mi sw ns bo ks sa mc st ol co he ss sz tw nz mx")
(_NET,) = _numbers("net")


@inline
def _run_of_letters(chars: Array, kinds: Array, start: int) -> int:
    """The word at `start` as `_numbers` would give it. A word of over five ASCII letters equals none of those."""
    number, at = 0, start
    while kinds[at] >= DIGIT and at < start + 6:
        number, at = (number << 8) | min(chars[at], 0xFF), at + 1
    return number


@inline
def starts_word(chars: Array, kinds: Array, sign: int) -> bool:
    """Whether the sign at `sign` is the first character of a word: #tag, @name, $TICKER or .NET."""
    char, after_word = chars[sign], sign > 0 and kinds[sign - 1] >= DIGIT
    if kinds[sign + 1] < DIGIT:
        return False
    if char == _DOT:
        return (sign == 0 or kinds[sign - 1] == SPACE) and _run_of_letters(chars, kinds, sign + 1) == _NET
    if char == _DOLLAR:
        return kinds[sign + 1] == LETTER and chars[sign + 1] < 0x80
    return char == _HASH or (char == _AT and not after_word)


@inline
def may_go_on(chars: Array, kinds: Array, at: int) -> bool:
    """A quick test that spares most words `word_end`: whether the sign or space at `at` could belong to the word."""
    char, following = chars[np.uint64(at)], np.uint64(at + 1)
    if char == _SPACE:
        return chars[following] == _PERCENT
    return (kinds[following] >= DIGIT) | (char == _PERCENT) | (char == _PLUS) | (char == _HASH)


@loop
def word_end(chars: Array, kinds: Array, places: Array, start: int, at: int) -> int:
    """Where the word that begins at `start` ends, given that its first letters and digits end at `at`.

    "5 %" is rewritten as "5%" on the way, and `places`, the byte position of each character, is kept true.
    """
    if chars[start] == _AT:
        return at  # Its signs were made letters already.
    while kinds[at] == SIGN and kinds[at + 1] >= DIGIT and _is_inside(chars, kinds, start, at):
        at += 1
        while kinds[at] >= DIGIT:
            at += 1
    if kinds[start] == DIGIT and kinds[at - 1] == DIGIT:
        if chars[at] == _SPACE and chars[at + 1] == _PERCENT and kinds[at + 2] < DIGIT:
            chars[at], chars[at + 1], kinds[at + 1], places[at + 1] = _PERCENT, _SPACE, SPACE, places[at + 2]
        return at + (chars[at] == _PERCENT)
    if kinds[start] != LETTER:
        return at
    if chars[at] == _HASH:
        return at + (at - start == 1 and chars[start] < 0x80 and kinds[at + 1] < DIGIT)
    if chars[at] != _PLUS:
        return at
    end = at + 1 + (chars[at + 1] == _PLUS)
    while end - at >= 2 and kinds[end] == DIGIT:  # A version, as in C++20.
        end += 1
    return end if kinds[end] < DIGIT and chars[end] != _PLUS else at


@inline
def _is_inside(chars: Array, kinds: Array, start: int, sign: int) -> bool:
    """Whether the word that begins at `start` goes on past the sign at `sign`, which a letter or digit follows."""
    char, one_letter_follows = chars[sign], kinds[sign + 1] == LETTER and kinds[sign + 2] < DIGIT
    if char > 0x7F:
        catalan = char == _MIDDLE_DOT and chars[sign - 1] == _L and chars[sign + 1] == _L
        return catalan or (chars[start] == _HASH and char in _IN_TAGS)
    if kinds[sign - 1] == DIGIT and kinds[sign + 1] == DIGIT:
        return char in _IN_NUMBERS
    if chars[start] == _DOLLAR and char != _APOSTROPHE:
        exchange = char == _DOT and _run_of_letters(chars, kinds, sign + 1) in _EXCHANGES
        return exchange or (char in (_DOT, _HYPHEN) and one_letter_follows)
    if char == _APOSTROPHE:
        return sign - start > 2 or _run_of_letters(chars, kinds, start) not in _ELISIONS
    if char == _DOT:
        initial = (sign - 1 == start or chars[sign - 2] == _DOT) and one_letter_follows
        return initial or (kinds[start] == LETTER and _run_of_letters(chars, kinds, sign + 1) in _NAME_ENDINGS)
    short = sign - start <= 2 and kinds[start] == LETTER
    if char == _DOLLAR:  # A$AP, but not US$5.
        return short and kinds[sign + 1] == LETTER
    return short and (char == _AMPERSAND or (char == _HYPHEN and kinds[sign + 1] == DIGIT))
