"""Recognises one text pasted or reposted many times, whatever links, mentions, tags and signs are added to it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, inline, kernel, strings
from upwell.compiled.hashing import HASH_SEED, absorb, mix

# Many people type the same few letters by themselves: "GOAL", "happy new year everyone", "Earthquake!" and a photo.
LETTERS_OF_A_COPY, LETTERS_BESIDE_A_LINK = 24, 12

_AT, _DOT, _SLASH, _COLON, _UNDERSCORE, _HASH, _SPACE, _NINE, _A, _Z, _R, _T = map(ord, "@./:_# 9azRT")
_FIRST_BYTE_OF_SIGNS, _FIRST_BYTE_OF_EMOJI, _FIRST_BYTE_OF_SELECTORS = 0xE2, 0xF0, 0xEF
_ALPHANUMERIC = np.array([chr(byte).isalnum() and byte < 0x80 for byte in range(256)])


class BareTexts(NamedTuple):
    """Texts without links, mentions and "RT". The fingerprint is 0 where equal texts need not be copies."""

    data: Array
    offsets: Array
    fingerprints: Array
    letters: Array

    def texts(self) -> pl.Series:
        return strings(self.data, self.offsets)


def bare_texts(texts: pl.Series) -> BareTexts:
    return BareTexts(*_strip_all(*buffers(texts)))


@inline
def _in_address(data: Array, at: int, end: int) -> bool:
    """At "://", or at a dot before two small letters. A missing space loses a word, but in every copy alike."""
    if at + 2 >= end:
        return False
    if data[at] == _COLON:
        return data[at + 1] == _SLASH and data[at + 2] == _SLASH
    return _A <= data[at + 1] <= _Z and _A <= data[at + 2] <= _Z


@inline
def _strip(data: Array, at: int, end: int, bare: Array, size: int) -> tuple[int, bool]:
    """Append one text to `bare`. Returns the new size, and whether the text had a link."""
    floor, linked = size, False
    while at < end:
        byte = data[np.uint64(at)]  # An unsigned index needs no test for being negative.
        if byte == _AT:
            at += 1
            while at < end and (_ALPHANUMERIC[data[at]] or data[at] == _UNDERSCORE or data[at] == _DOT):
                at += 1
            continue
        if byte in (_DOT, _COLON) and _in_address(data, at, end) and size > floor and _ALPHANUMERIC[bare[size - 1]]:
            while size > floor and _SPACE < bare[size - 1] < 0x80:
                size -= 1
            while at < end and _SPACE < data[at] < 0x80:
                at += 1
            linked = True
            continue
        bare[np.uint64(size)] = byte
        size, at = size + 1, at + 1
    return size, linked


@inline
def _fingerprint(bare: Array, at: int, end: int, skip_tags: bool, skip_digits: bool) -> tuple[np.uint64, int]:
    """A hash of the letters and digits, and their number: repeats count once, and a syllable or ideograph twice."""
    state, letters, previous = HASH_SEED, 0, 0
    while at < end:
        byte = bare[np.uint64(at)]
        if byte == _HASH and skip_tags:
            while at < end and bare[at] > _SPACE:
                at += 1
            continue
        if byte < 0x80:
            counts = _ALPHANUMERIC[byte] & ((byte > _NINE) | (not skip_digits))
            state = absorb(state, byte | 0x20) if counts else state
            letters += counts & (byte != previous)
            previous, at = byte, at + 1
            continue
        size = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
        selector = byte == _FIRST_BYTE_OF_SELECTORS and bare[at + 1] == 0xB8
        if not (byte == _FIRST_BYTE_OF_SIGNS or selector or (byte == _FIRST_BYTE_OF_EMOJI and bare[at + 1] == 0x9F)):
            for place in range(at, at + size):
                state = absorb(state, bare[place])
            letters += min(size - 1, 2) * (bare[at + size - 1] != previous)
            previous = bare[at + size - 1]
        at += size
    return mix(state, 0), letters


@kernel
def _strip_all(data: Array, offsets: Array) -> tuple[Array, Array, Array, Array]:
    posts = len(offsets) - 1
    bare, ends = np.empty(len(data), np.uint8), np.zeros(posts + 1, np.int64)
    fingerprints, letters = np.empty(posts, np.uint64), np.empty(posts, np.int64)
    for post in range(posts):
        at, end = offsets[post], offsets[post + 1]
        repost = (
            end - at > 4 and data[at] == _R and data[at + 1] == _T and data[at + 2] == _SPACE and data[at + 3] == _AT
        )
        ends[post + 1], linked = _strip(data, at + 3 * repost, end, bare, ends[post])
        fingerprint, letters[post] = _fingerprint(bare, ends[post], ends[post + 1], True, linked)
        sentence = letters[post] >= LETTERS_OF_A_COPY
        if letters[post] < LETTERS_BESIDE_A_LINK:  # Its tags and numbers are most of what it says.
            fingerprint, letters[post] = _fingerprint(bare, ends[post], ends[post + 1], False, False)
        copyable = repost or sentence or (linked and letters[post] >= LETTERS_BESIDE_A_LINK)
        fingerprints[post] = fingerprint if copyable else np.uint64(0)
    return bare[: ends[posts]], ends, fingerprints, letters
