"""The tokeniser. A token is a hash of a folded word, and the place of its real spelling."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import HASH_SEED, Array, absorb, buffers, inline, kernel, mix
from upwell.text import characters
from upwell.text.characters import ACCENT, CODE_BITS, DIGIT, IGNORED, LAST_LATIN_OR_GREEK, LETTER, SIGN, SPACE, decode
from upwell.text.stems import arabic_stem, korean_stem_end

# A token's flags. JOINED: it can continue a phrase. STOP: only inside a phrase. WEAK: only in a phrase.
JOINED, STOP, WEAK, BLOCKED = 1, 2, 4, 8

LONGEST_WORD = 100
_PADDING = 4  # Lets the scanner look ahead without checking for the end.
_HASH, _AT, _DOT, _APOSTROPHE, _HYPHEN, _SLASH, _COLON, _COMMA, _QUOTE, _S, _I, _X = map(ord, "#@.'-/:,\"six")
_AMPERSAND, _VOICING_MARKS = ord("&"), (0x3099, 0x309A)


def _spell(word: str) -> int:
    return int.from_bytes(word.encode())


_RT, _WWW, _HTT, _HTTP, _HTTPS = map(_spell, ["rt", "www", "htt", "http", "https"])
_DOMAINS = tuple(map(_spell, ["com", "org", "net", "gov", "edu"]))
_ELISIONS = tuple(map(_spell, ["c", "d", "j", "l", "m", "n", "s", "t", "qu"]))


class Tokens(NamedTuple):
    """Post `p` has tokens `firsts[p]` up to `firsts[p + 1]`; token `t` is spelled `data[starts[t]:][:sizes[t]]`."""

    data: Array
    firsts: Array
    keys: Array
    starts: Array
    sizes: Array
    flags: Array


def tokenise(texts: pl.Series) -> Tokens:
    """Tokenise texts that went through `prepare`."""
    data, offsets = buffers(texts)
    characters.learn(data)
    return Tokens(data, *_scan(data, offsets, characters.KINDS, characters.FOLDS))


@inline
def _fold(data: Array, start: int, end: int, table: tuple[Array, Array], post: tuple[Array, Array, Array]) -> int:
    """Write one post's folded characters, their kinds and their byte positions. Returns their number."""
    (all_kinds, folds), (chars, kinds, places) = table, post
    count = 0
    while start < end:
        if data[start] < 0x80:
            chars[count], kinds[count], places[count] = folds[data[start]], all_kinds[data[start]], start
            count, start = count + 1, start + 1
            continue
        code, size = decode(data, start)
        kind, fold = all_kinds[code], folds[code]
        if kind == ACCENT:
            kind = (
                LETTER if count and kinds[count - 1] == LETTER and chars[count - 1] > LAST_LATIN_OR_GREEK else IGNORED
            )
        while fold and kind != IGNORED:
            chars[count], kinds[count], places[count] = fold & ((1 << CODE_BITS) - 1), kind, start
            count, fold = count + 1, fold >> CODE_BITS
        start += size
    for beyond in range(count, count + _PADDING):
        chars[beyond], kinds[beyond], places[beyond] = 0, SPACE, end
    return count


@inline
def _short_word(chars: Array, start: int, end: int) -> int:
    """A word of up to five ASCII letters as a number that can be compared with `_spell`."""
    number = 0
    for place in range(start, min(end, start + 6)):
        number = (number << 8) | min(chars[place], 0xFF)
    return number


@inline
def _continues(chars: Array, kinds: Array, start: int, sign: int) -> bool:
    """Whether the sign at `sign` is inside a word: 2-0, 7.8, don't, U.S, F-16, AT&T, @a.bsky.social."""
    char = chars[sign]
    if chars[start] == _AT:
        return char in (_DOT, _AT)
    if kinds[sign - 1] == DIGIT and kinds[sign + 1] == DIGIT:
        return char in (_HYPHEN, _DOT, _COLON, _COMMA, _SLASH)
    if char == _APOSTROPHE:
        return _short_word(chars, start, sign) not in _ELISIONS
    if char in (_HYPHEN, _AMPERSAND):
        return sign - start <= 2 and kinds[start] == LETTER and (char == _AMPERSAND or kinds[sign + 1] == DIGIT)
    initial = sign - 1 == start or chars[sign - 2] == _DOT
    return char == _DOT and initial and kinds[sign + 1] == LETTER and kinds[sign + 2] < DIGIT


@inline
def _is_address(chars: Array, kinds: Array, start: int, end: int) -> bool:
    """Whether the word begins an address that has no scheme: www.a.b, bit.ly/x, example.com."""
    label = last = end
    while (chars[last] == _DOT or chars[last] == _HYPHEN) and kinds[last + 1] >= DIGIT and last - end < LONGEST_WORD:
        label = last = last + 1
        while kinds[last] >= DIGIT and chars[last] < 0x80:
            last += 1
    if label == end or chars[label - 1] != _DOT or kinds[label] != LETTER:
        return False
    return (
        chars[last] == _SLASH or _short_word(chars, start, end) == _WWW or _short_word(chars, label, last) in _DOMAINS
    )


@inline
def _after_drawl(chars: Array, kinds: Array, start: int, end: int) -> int:
    """Three or more of a letter are one drawn-out letter, as in "goooal", but not in "VIII" or "XXXI"."""
    after = start
    while after < end and chars[after] == chars[start]:
        after += 1
    numeral = after - start == 3 and (chars[start] == _I or chars[start] == _X)
    return after if after - start >= 3 and kinds[start] == LETTER and not numeral else start + 1


@inline
def _key(chars: Array, kinds: Array, start: int, end: int) -> Any:
    if 0x600 <= chars[start] <= 0x6FF:
        start, end = arabic_stem(chars, start, end)
    elif 0xAC00 <= chars[end - 1] <= 0xD7A3 and chars[start] != _HASH:
        end = korean_stem_end(chars, start, end)
    state, place = HASH_SEED, start
    while place < end:
        state = absorb(state, chars[place])
        place += 1
        if chars[place + 1] == chars[place] == chars[place - 1] and end - start > 3 and kinds[start] == LETTER:
            place = _after_drawl(chars, kinds, place - 1, end)
    return mix(state, 0)


@inline
def _flags(chars: Array, kinds: Array, start: int, end: int) -> int:
    """A lone letter or kana says nothing, and a lone digit little. A Han character or a Korean syllable is a word."""
    if end - start > 1 + (chars[start + 1] in _VOICING_MARKS) or chars[start] >= 0x3400:
        return 0
    return WEAK if kinds[start] == DIGIT else STOP


@kernel
def _scan(data: Array, offsets: Array, all_kinds: Array, folds: Array) -> tuple[Array, Array, Array, Array, Array]:
    posts = len(offsets) - 1
    room = 2 * (np.diff(offsets).max() if posts else 0) + _PADDING
    chars, kinds, places = np.empty(room, np.int32), np.empty(room, np.uint8), np.empty(room, np.int64)
    most = len(data) // 2 + posts  # Pages that are never written cost nothing.
    keys, starts = np.empty(most, np.uint64), np.empty(most, np.int64)
    sizes, flags = np.empty(most, np.uint16), np.empty(most, np.uint8)
    firsts = np.zeros(posts + 1, np.int64)
    count = 0
    for post in range(posts):
        length = _fold(data, offsets[post], offsets[post + 1], (all_kinds, folds), (chars, kinds, places))
        at, joined = 0, 0
        while at < length:
            start, char = at, chars[at]
            at += 1
            if kinds[start] < DIGIT:
                if kinds[start] == SPACE:
                    continue
                after_word = start > 0 and kinds[start - 1] >= DIGIT
                if not ((char == _HASH or (char == _AT and not after_word)) and kinds[at] >= DIGIT):
                    within_phrase = char in (_APOSTROPHE, _QUOTE) or (char == _HYPHEN and after_word)
                    joined = joined if within_phrase else 0
                    continue
            while True:
                while kinds[at] >= DIGIT:
                    at += 1
                if not (kinds[at] == SIGN and kinds[at + 1] >= DIGIT and _continues(chars, kinds, start, at)):
                    break
                at += 1

            end, word = at, _short_word(chars, start, at) if at - start <= 5 else 0
            link = word in (_HTT, _HTTP, _HTTPS)
            if link or (kinds[at] == SIGN and _is_address(chars, kinds, start, end)):
                link, end = True, start
            elif chars[at] == _COLON and chars[at + 1] == _SLASH and chars[at + 2] == _SLASH:
                link, end = True, end - (5 if chars[end - 1] == _S else 4)  # "goalhttp://"
            elif end - start > 2 and chars[end - 2] == _APOSTROPHE and chars[end - 1] == _S:
                end -= 2
            kept = 0 < end - start <= LONGEST_WORD and word != _RT
            if kept:
                keys[count], flags[count] = _key(chars, kinds, start, end), joined | _flags(chars, kinds, start, end)
                starts[count], sizes[count] = places[start], min(places[end] - places[start], 0xFFFF)
                count += 1
            joined = JOINED if kept and not link else 0
            while link and kinds[at] != SPACE and chars[at] != 10:
                at += 1
        firsts[post + 1] = count
    return firsts, keys[:count], starts[:count], sizes[:count], flags[:count]
