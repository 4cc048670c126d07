"""Recognises a text that is pasted many times, whatever its case and the links, handles, tags and signs in it."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, inline, loop, strings
from upwell.compiled.hashing import HASH_SEED, absorb, mix
from upwell.text import characters
from upwell.text.characters import CODE_BITS, DIGIT, LETTER, SPACE, decode
from upwell.text.own_words import own_words
from upwell.text.stretches import LINK, OPENING, stretches_of

# Many people type the same few letters by themselves: "GOAL", "happy new year everyone", "Earthquake!" and a photo.
LETTERS_OF_A_COPY, LETTERS_BESIDE_A_LINK = 24, 12
# They type one tag by itself too, however long, and a few short ones.
TAGS_OF_A_LONG_COPY, TAGS_OF_ANY_COPY = 2, 4

_HASH, _UNDERSCORE, _R, _SPACE, _LINE_BREAK = map(ord, "#_R \n")
_FIRST_SYLLABIC = 0x800  # From here on, a character says about as much as two letters.
# A row with digits and one without: each byte's fold, 0 if it does not count, or -1 for "#" and what is not ASCII.
_ASCII_FOLDS = np.full((2, 256), -1, np.int64)
_ASCII_FOLDS[:, :0x80] = characters.FOLDS[:0x80] * (characters.KINDS[:0x80] >= np.array([[DIGIT], [LETTER]]))
_ASCII_FOLDS[:, [_UNDERSCORE, _HASH]] = 0, -1
# `characters.KINDS` and `characters.FOLDS`.
_Table = tuple[Array, Array]


class BareTexts(NamedTuple):
    """Texts without links, handles and "RT". The fingerprint is 0 where equal texts need not be copies."""

    data: Array
    offsets: Array
    fingerprints: Array
    letters: Array

    def texts(self) -> pl.Series:
        return strings(self.data, self.offsets)


def bare_texts(texts: pl.Series) -> BareTexts:
    """From texts as they were posted."""
    return stripped(own_words(texts))


def stripped(own: pl.Series) -> BareTexts:
    """From texts that went through `own_words`."""
    data, offsets = buffers(own)
    characters.learn(data)
    columns = np.zeros(len(offsets), np.int64), np.empty(len(own), np.uint64), np.empty(len(own), np.int64)
    bare = BareTexts(np.empty(len(data), np.uint8), *columns)
    _strip_all(data, offsets, stretches_of(data, offsets), (characters.KINDS, characters.FOLDS), bare)
    return bare._replace(data=bare.data[: bare.offsets[-1]])


@loop
def _strip_all(data: Array, offsets: Array, stretches: Array, table: _Table, bare: BareTexts) -> None:
    """Fill `bare` from the UTF-8 texts `data[offsets[p]:offsets[p + 1]]`, leaving out their `stretches`."""
    size = row = 0
    for post in range(len(offsets) - 1):
        at, end, linked, repost = offsets[post], offsets[post + 1], False, False
        while True:
            stretch = stretches[row]
            source, target = data[at : min(stretch.start, end)], bare.data[size:]
            for place in range(len(source)):
                target[place] = source[place]
            size += len(source)
            if stretch.start >= end:
                break
            linked |= stretch.kind == LINK
            repost |= stretch.kind == OPENING and data[stretch.start] == _R
            at, row = stretch.end, row + 1
        bare.offsets[post + 1] = size
        bare.fingerprints[post], bare.letters[post] = _judge(bare.data, bare.offsets[post], size, table, linked, repost)


@inline
def _judge(bare: Array, start: int, end: int, table: _Table, linked: bool, repost: bool) -> tuple[Any, int]:
    """The fingerprint of `bare[start:end]`, and its number of letters."""
    words, letters, tag_sum, tag_letters, tags = _hashes(bare, start, end, table, linked)
    if letters >= (LETTERS_BESIDE_A_LINK if linked or repost else LETTERS_OF_A_COPY):
        return words, letters
    if linked:  # Its tags and numbers are most of what it says.
        words, letters, tag_sum, tag_letters, tags = _hashes(bare, start, end, table, False)
    in_all = letters + tag_letters
    tag_paste = tags >= (TAGS_OF_A_LONG_COPY if in_all >= LETTERS_OF_A_COPY else TAGS_OF_ANY_COPY)
    copyable = repost or tag_paste or (linked and in_all >= LETTERS_BESIDE_A_LINK)
    return mix(words, tag_sum) if copyable else np.uint64(0), letters if letters >= LETTERS_BESIDE_A_LINK else in_all


@loop
def _hashes(bare: Array, at: int, end: int, table: _Table, skip_digits: bool) -> tuple[Any, int, Any, int, int]:
    """Hash the folded letters and digits of the UTF-8 text `bare[at:end]`, with its tags kept apart.

    Returns the hash and the number of letters outside the tags, the same two for the tags, and the number of tags.
    The tags' hashes are added up, so that their order plays no part. A repeated letter adds one to a number.
    """
    kinds, folds = table
    state, letters, previous, least_kind = HASH_SEED, 0, 0, LETTER if skip_digits else DIGIT
    words, word_letters, tag_sum, tag_letters, tags, in_tag = state, 0, np.uint64(0), 0, 0, False
    ascii_folds = _ASCII_FOLDS[int(skip_digits)]
    while at <= end:
        while at < end and not in_tag:  # The usual case, for which one small table is enough.
            fold = ascii_folds[bare[np.uint64(at)]]
            if fold < 0:
                break
            state, letters = absorb(state, fold) if fold else state, letters + ((fold != 0) & (fold != previous))
            previous, at = fold, at + 1
        code, size = np.int64(bare[np.uint64(at)]) if at < end else _SPACE, 1
        if code >= 0x80:
            code, size = decode(bare, at)
        kind, fold, at = kinds[np.uint64(code)], folds[np.uint64(code)], at + size
        if (fold == _HASH) | in_tag:
            if in_tag and (kind == SPACE or fold in (_HASH, _LINE_BREAK)):
                tag_sum += mix(state, 0) if letters else np.uint64(0)
                tag_letters, tags = tag_letters + letters, tags + (letters > 0)
                state, letters, in_tag = words, word_letters, False
            if fold == _HASH:  # The words' hash waits while the tag gets one of its own.
                words, word_letters, state, letters, in_tag = state, letters, HASH_SEED, 0, True
        counts = (kind >= least_kind) & (fold != _UNDERSCORE)
        while fold >> CODE_BITS:  # One character may fold to several, as "ß" does.
            first, fold = fold & ((1 << CODE_BITS) - 1), fold >> CODE_BITS
            state, letters, previous = _added(state, letters, previous, first, counts)
        state, letters, previous = _added(state, letters, previous, fold, counts)
    return mix(state, 0), letters, tag_sum, tag_letters, tags


@inline
def _added(state: Any, letters: int, previous: int, char: int, counts: bool) -> tuple[Any, int, int]:
    """The hash, the number of letters and the last character after one more, which matters only if it `counts`."""
    weight = 1 + (char >= _FIRST_SYLLABIC)
    return absorb(state, char) if counts else state, letters + weight * (counts & (char != previous)), char
