"""The tokeniser. A token is a hash of a folded word, and the place of its real spelling."""

from functools import reduce
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, inline, longest_stretch, loop
from upwell.compiled.hashing import HASH_SEED, absorb, mix
from upwell.text import characters
from upwell.text.characters import ACCENT, CODE_BITS, DIGIT, IGNORED, LAST_LATIN_OR_GREEK, LETTER, SIGN, SPACE, decode
from upwell.text.signs import may_go_on, starts_word, word_end
from upwell.text.stems import arabic_stem, korean_stem_end
from upwell.text.stretches import MENTION, stretches_of

# A token's flags. JOINED: it can continue a phrase. STOP: only inside a phrase. WEAK: only in a phrase.
JOINED, STOP, WEAK, BLOCKED = 1, 2, 4, 8
# TAG: a #tag or a $TICKER. NUMBER: it starts with a digit. ACCENTED: folding may have taken an accent from it.
TAG, HANDLE, NUMBER, ACCENTED = 16, 32, 64, 128

LONGEST_WORD = 100
_PADDING = 4  # Lets the scanner look ahead without checking for the end.
_HASH, _AT, _DOLLAR, _APOSTROPHE, _HYPHEN, _QUOTE, _BREAK, _S, _I, _X = map(ord, "#@$'-\"!six")
_NINE, _VOICING_MARKS = ord("9"), (0x3099, 0x309A)
_ARABIC_FIRST, _ARABIC_LAST, _HANGUL_FIRST, _HANGUL_LAST, _HAN_FIRST = 0x600, 0x6FF, 0xAC00, 0xD7A3, 0x3400


def _key_of(word: str) -> np.uint64:
    with np.errstate(over="ignore"):
        return cast(Any, mix).py_func(reduce(cast(Any, absorb).py_func, word.encode(), HASH_SEED), 0)


# The keys of what looks like a word and is none, such as the "htt" that is left of a link in a post that was cut short.
# Each has a slot of its own in this table, which its highest bits give.
_NO_WORDS, _NO_WORD_SHIFT = np.zeros(256, np.uint64), np.uint64(56)
for _key in map(_key_of, ["rt", "htt", "http", "https", "_", "__", "___"]):
    _NO_WORDS[_key >> _NO_WORD_SHIFT] = _key


class Tokens(NamedTuple):
    """Post `p` has tokens `firsts[p]` up to `firsts[p + 1]`; token `t` is spelled `data[starts[t]:][:sizes[t]]`."""

    data: Array
    firsts: Array
    keys: Array
    starts: Array
    sizes: Array
    flags: Array


def tokenise(texts: pl.Series, replies: bool = True) -> Tokens:
    """Tokenise texts that went through `prepare`. With `replies`, the handles that open a text give no tokens."""
    data, offsets = buffers(texts)
    characters.learn(data)
    room = 2 * longest_stretch(offsets) + _PADDING
    scratch = np.empty(room, np.int32), np.empty(room, np.uint8), np.empty(room, np.int64), np.empty(room, np.int32)
    most = len(data) // 2 + len(texts)  # Pages that are never written cost nothing.
    position = np.int32 if len(data) < 2**31 else np.int64
    columns = [np.empty(most, kind) for kind in (np.uint64, position, np.uint16, np.uint8)]
    firsts = np.zeros(len(offsets), np.int64)
    stretches = stretches_of(data, offsets, replies)
    _scan(Tokens(data, firsts, *columns), offsets, stretches, (characters.KINDS, characters.FOLDS), scratch)
    for column in columns:
        column.resize(firsts[-1], refcheck=False)  # Unlike a slice, this gives the spare room back.
    return Tokens(data, firsts, *columns)


@loop
def _scan(
    tokens: Tokens, offsets: Array, stretches: Array, table: tuple[Array, Array], scratch: tuple[Array, ...]
) -> None:
    """Fill `tokens`, whose `data` holds post `p` from byte `offsets[p]` up to `offsets[p + 1]`.

    `stretches` are the posts' links, handles and so on, and `table` is the kind and the fold of every character. Each
    post is first folded into `scratch`: its characters, their kinds, and the byte at which each one stood. It is then
    cut into words there. The fourth array of `scratch` is room for one word's stem.
    """
    (data, firsts, keys, starts, sizes, flags), (chars, kinds, places, stem) = tokens, scratch
    count = stretch = 0
    for post in range(len(offsets) - 1):
        length, stretch = _fold_post(data, offsets[post], offsets[post + 1], stretches, stretch, table, scratch)
        at, joined = 0, 0
        while at < length:
            start, char, kind = at, chars[np.uint64(at)], kinds[np.uint64(at)]
            at += 1
            if kind == SPACE:
                continue
            if kind < DIGIT and not starts_word(chars, kinds, start):
                hyphenates = char == _HYPHEN and start > 0 and kinds[start - 1] >= DIGIT
                joined = joined if hyphenates or char in (_APOSTROPHE, _QUOTE) else 0
                continue
            # Most words end with their letters, so they are hashed while that end is sought.
            state, previous, repeats, tripled = absorb(HASH_SEED, char), char, False, False
            while kinds[np.uint64(at)] >= DIGIT:
                state, previous, repeats, tripled = _hash_step(state, previous, repeats, tripled, chars[np.uint64(at)])
                at += 1
            key, end = mix(state, 0), at
            if (kinds[np.uint64(at)] == SIGN or kind == DIGIT) and may_go_on(chars, kinds, at):
                at = word_end(chars, kinds, places, start, at)
                possessive = chars[at - 2] == _APOSTROPHE and chars[at - 1] == _S and at - start > 2
                end = at - 2 * possessive
                key, tripled = _hash(chars, start, end)
            if tripled or max(char, chars[np.uint64(end - 1)]) >= _ARABIC_FIRST:
                key = _stem_key(chars[start:end], kind == LETTER, stem)
            kept = end - start <= LONGEST_WORD and _NO_WORDS[np.uint64(key) >> _NO_WORD_SHIFT] != key
            if kept:
                row, place = np.uint64(count), places[np.uint64(start)]
                size = places[np.uint64(end)] - place
                keys[row], starts[row], sizes[row] = key, place, min(size, 0xFFFF)
                flags[row] = joined | _flags(chars, kind, start, end, size)
                count += 1
            joined = JOINED * kept
            at += kinds[np.uint64(at)] == SPACE
        firsts[post + 1] = count


@inline
def _fold_post(
    data: Array, at: int, end: int, stretches: Array, row: int, table: tuple[Array, Array], scratch: tuple[Array, ...]
) -> tuple[int, int]:
    """Fold `data[at:end]` into `scratch`. Returns the number of characters, and the next post's row of `stretches`.

    The signs inside a handle become letters, and any other stretch becomes one sign, which breaks a phrase.
    """
    chars, kinds, places, _ = scratch
    count = 0
    while True:
        stretch = stretches[row]
        mention = stretch.start < end and stretch.kind == MENTION
        count = _fold(data, at, stretch.end if mention else min(stretch.start, end), table, scratch, count)
        if stretch.start >= end:
            break
        if mention:
            inside = count - 1
            while inside >= 0 and places[inside] > stretch.start:
                kinds[inside], inside = max(kinds[inside], DIGIT), inside - 1
        else:
            chars[count], kinds[count], places[count] = _BREAK, SIGN, stretch.start
            count += 1
        at, row = stretch.end, row + 1
    for beyond in range(count, count + _PADDING):
        chars[beyond], kinds[beyond], places[beyond] = 0, SPACE, end
    return count, row


@inline
def _fold(data: Array, at: int, end: int, table: tuple[Array, Array], scratch: tuple[Array, ...], count: int) -> int:
    """Add the folded characters of `data[at:end]` to the `count` that `scratch` holds. Returns their new number."""
    (all_kinds, folds), (chars, kinds, places, _) = table, scratch
    while at < end:
        byte, row = data[np.uint64(at)], np.uint64(count)  # An unsigned index needs no test for being negative.
        if byte < 0x80:
            chars[row], kinds[row], places[row] = folds[byte], all_kinds[byte], at
            count, at = count + 1, at + 1
            continue
        code, size = decode(data, at)
        kind, fold = all_kinds[code], folds[code]
        if kind == ACCENT:
            kind = (
                LETTER if count and kinds[count - 1] == LETTER and chars[count - 1] > LAST_LATIN_OR_GREEK else IGNORED
            )
        while fold and kind != IGNORED:
            chars[count], kinds[count], places[count] = fold & ((1 << CODE_BITS) - 1), kind, at
            count, fold = count + 1, fold >> CODE_BITS
        at += size
    return count


@inline
def _hash(chars: Array, start: int, end: int) -> tuple[Any, bool]:
    """A word's key, and whether it has three of a character in a row."""
    state, previous, repeats, tripled = HASH_SEED, 0, False, False
    for place in range(np.uint64(start), np.uint64(end)):
        state, previous, repeats, tripled = _hash_step(state, previous, repeats, tripled, chars[place])
    return mix(state, 0), tripled


@inline
def _hash_step(state: Any, previous: int, repeats: bool, tripled: bool, char: int) -> tuple[Any, int, bool, bool]:
    """Take in one more character: the hash, the last character, whether it repeated, and whether any came thrice."""
    return absorb(state, char), char, char == previous, tripled | (repeats & (char == previous))


@loop
def _stem_key(written: Array, is_plain: bool, word: Array) -> Any:
    """The key of the folded characters `written`, less drawn-out letters and affixes. `word` is room for a copy."""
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
def _flags(chars: Array, kind: int, start: int, end: int, size: int) -> int:
    """The flags of the word `chars[start:end]`, which begins with a character of `kind` and took `size` bytes.

    A lone letter or kana says nothing, and a lone digit little. A Han character or a Korean syllable is a word.
    """
    char = chars[np.uint64(start)]
    flags = TAG * ((char == _HASH) | (char == _DOLLAR)) | HANDLE * (char == _AT) | NUMBER * (kind == DIGIT)
    flags |= ACCENTED * ((size != end - start) & (char <= LAST_LATIN_OR_GREEK))
    lone = (end - start <= 1 + (chars[np.uint64(start + 1)] in _VOICING_MARKS)) & (char < _HAN_FIRST)
    return flags | lone * (WEAK if kind == DIGIT else STOP)
