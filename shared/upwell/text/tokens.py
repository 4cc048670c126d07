"""The tokeniser. A token is a hash of a folded word, and the place of its real spelling."""

from functools import reduce
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, inline, longest_stretch, loop
from upwell.compiled.hashing import HASH_SEED, absorb, mix
from upwell.text import characters
from upwell.text.characters import ACCENT, CODE_BITS, DIGIT, IGNORED, LAST_LATIN_OR_GREEK, LETTER, SIGN, SPACE, decode
from upwell.text.stems import arabic_stem, korean_stem_end

# A token's flags. JOINED: it can continue a phrase. STOP: only inside a phrase. WEAK: only in a phrase.
JOINED, STOP, WEAK, BLOCKED = 1, 2, 4, 8

LONGEST_WORD = 100
_PADDING = 4  # Lets the scanner look ahead without checking for the end.
_HASH, _AT, _DOT, _APOSTROPHE, _HYPHEN, _SLASH, _COLON, _COMMA, _QUOTE, _S, _I, _X = map(ord, "#@.'-/:,\"six")
_AMPERSAND, _NINE, _VOICING_MARKS = ord("&"), ord("9"), (0x3099, 0x309A)
_ARABIC_FIRST, _ARABIC_LAST, _HANGUL_FIRST, _HANGUL_LAST = 0x600, 0x6FF, 0xAC00, 0xD7A3


def _spell(word: str) -> int:
    return int.from_bytes(word.encode())


def _key_of(word: str) -> np.uint64:
    with np.errstate(over="ignore"):
        return cast(Any, mix).py_func(reduce(cast(Any, absorb).py_func, word.encode(), HASH_SEED), 0)


_RT, _HTT, _HTTP, _HTTPS = map(_key_of, ["rt", "htt", "http", "https"])
_WWW = _spell("www")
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
    room = 2 * longest_stretch(offsets) + _PADDING
    scratch = np.empty(room, np.int32), np.empty(room, np.uint8), np.empty(room, np.int64), np.empty(room, np.int32)
    most = len(data) // 2 + len(texts)  # Pages that are never written cost nothing.
    position = np.int32 if len(data) < 2**31 else np.int64
    columns = [np.empty(most, kind) for kind in (np.uint64, position, np.uint16, np.uint8)]
    firsts = np.zeros(len(offsets), np.int64)
    _scan(Tokens(data, firsts, *columns), offsets, (characters.KINDS, characters.FOLDS), scratch)
    return Tokens(data, firsts, *(column[: firsts[-1]] for column in columns))


@inline
def _fold(data: Array, start: int, end: int, table: tuple[Array, Array], post: tuple[Array, Array, Array]) -> int:
    """Write one post's folded characters, their kinds and their byte positions. Returns their number."""
    (all_kinds, folds), (chars, kinds, places) = table, post
    count = 0
    while start < end:
        byte, row = data[np.uint64(start)], np.uint64(count)  # An unsigned index needs no test for being negative.
        if byte < 0x80:
            chars[row], kinds[row], places[row] = folds[byte], all_kinds[byte], start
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


@loop
def _without_drawl(chars: Array, start: int, end: int) -> int:
    """Three or more of a letter are one drawn-out letter, as in "goooal", but not in "VIII". Returns the new end."""
    kept = start
    while start < end:
        char, run = chars[start], 1
        while start + run < end and chars[start + run] == char:
            run += 1
        drawn_out = run >= 3 and char > _NINE and not (run == 3 and char in (_I, _X))
        chars[kept : kept + run] = char
        kept, start = kept + (1 if drawn_out else run), start + run
    return kept


@inline
def _hash(chars: Array, start: int, end: int) -> tuple[Any, bool]:
    """A word's key, and whether it has three of a character in a row."""
    state, previous, repeats, tripled = HASH_SEED, 0, False, False
    for place in range(np.uint64(start), np.uint64(end)):
        char = chars[place]
        state, tripled = absorb(state, char), tripled | (repeats & (char == previous))
        previous, repeats = char, char == previous
    return mix(state, 0), tripled


@loop
def _stem_key(written: Array, is_plain: bool, word: Array) -> Any:
    start, end = 0, len(written)
    for place in range(end):
        word[place] = written[place]
    if is_plain and end > 3:
        end = _without_drawl(word, start, end)
    if _ARABIC_FIRST <= word[0] <= _ARABIC_LAST:
        start, end = arabic_stem(word, start, end)
    elif _HANGUL_FIRST <= word[end - 1] <= _HANGUL_LAST and word[0] != _HASH:
        end = korean_stem_end(word, start, end)
    return _hash(word, start, end)[0]


@inline
def _flags(chars: Array, kinds: Array, start: int, end: int) -> int:
    """A lone letter or kana says nothing, and a lone digit little. A Han character or a Korean syllable is a word."""
    if end - start > 1 + (chars[start + 1] in _VOICING_MARKS) or chars[start] >= 0x3400:
        return 0
    return WEAK if kinds[start] == DIGIT else STOP


@loop
def _scan(tokens: Tokens, offsets: Array, table: tuple[Array, Array], scratch: tuple[Array, ...]) -> None:
    (data, firsts, keys, starts, sizes, flags), (chars, kinds, places, stem) = tokens, scratch
    count = 0
    for post in range(len(offsets) - 1):
        length = _fold(data, offsets[post], offsets[post + 1], table, (chars, kinds, places))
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
                while kinds[np.uint64(at)] >= DIGIT:
                    at += 1
                if not (kinds[at] == SIGN and kinds[at + 1] >= DIGIT and _continues(chars, kinds, start, at)):
                    break
                at += 1

            end, link = at, False
            if kinds[at] == SIGN:
                if _is_address(chars, kinds, start, end):
                    link, end = True, start
                elif chars[at] == _COLON and chars[at + 1] == _SLASH and chars[at + 2] == _SLASH:
                    link, end = True, max(start, end - (5 if chars[end - 1] == _S else 4))  # "goalhttp://"
            if chars[end - 2] == _APOSTROPHE and chars[end - 1] == _S and end - start > 2:
                end -= 2
            key, tripled = _hash(chars, start, end)
            link |= (key == _HTT) | (key == _HTTP) | (key == _HTTPS)  # A link that was cut short.
            kept = 0 < end - start <= LONGEST_WORD and key != _RT and not (link and end == at)
            if kept:
                flags[count] = joined | _flags(chars, kinds, start, end)
                if tripled or max(char, chars[end - 1]) >= _ARABIC_FIRST:
                    key = _stem_key(chars[start:end], kinds[start] == LETTER, stem)
                keys[count], starts[count] = key, places[start]
                sizes[count] = min(places[end] - places[start], 0xFFFF)
                count += 1
            joined = JOINED if kept and not link else 0
            while link and kinds[at] != SPACE and chars[at] != 10:
                at += 1
            at += kinds[at] == SPACE
        firsts[post + 1] = count
