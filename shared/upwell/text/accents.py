"""Accents are ignored, except on the letters that make other words in a post's language."""

import unicodedata
import zlib
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from upwell.compiled import Array, inline
from upwell.model.language_codes import LANGUAGE_COUNT, number_of
from upwell.text.characters import character_at

_VIETNAMESE_TONES = ["", "\u0300", "\u0301", "\u0303", "\u0309", "\u0323"]
_VIETNAMESE = unicodedata.normalize("NFC", "".join(a + tone for a in "aăâeêioôơuưy" for tone in _VIETNAMESE_TONES))
# Stored keys depend on this table.
LETTERS_OF_THEIR_OWN = {
    "de": "äöü",
    "es gl eu": "ñ",
    "sv fi": "åäö",
    "da no": "åø",
    "et": "äöõüšž",
    "is": "áéíóúýö",
    "hu": "áéíóöőúüű",
    "pl": "ąćęłńóśźż",
    "cs sk": "áäčďéěíĺľňóôŕřšťúůýž",
    "hr bs sr sl": "čćđšž",
    "lt lv": "āąčēėęģīįķļņšūųž",
    "ro": "ăâîșşțţ",
    "tr az": "çğöşü",
    "vi": _VIETNAMESE + "đ",
}
EVERY_LETTER = 1  # The bit of the set that holds every accented letter.
_LATIN_AND_GREEK = [*range(0xC0, 0x250), *range(0x370, 0x400), *range(0x1E00, 0x2000)]
_STROKED = "øłđħ"  # Unicode does not take these apart into a letter and an accent.
_COMMA_AS_CEDILLA = {0x326: 0x327}  # Romanian is typed with either.


class Accents(NamedTuple):
    """Sets of accented letters, each known by a bit. The first two arrays have a row for each character code."""

    of_letter: Array  # A number for the accents that the letter bears.
    sets_of_letter: Array
    set_of_language: Array


@cache
def accents() -> Accents:
    table = Accents(np.zeros(0x2000, np.uint64), np.zeros(0x2000, np.int64), np.zeros(LANGUAGE_COUNT, np.int64))
    sets: dict[str, int] = {}
    for place, (codes, letters) in enumerate(LETTERS_OF_THEIR_OWN.items(), 1):
        table.set_of_language[[number_of(code) for code in codes.split()]] = 1 << place
        sets |= {letter: sets.get(letter, 0) | 1 << place for letter in letters}
    for code in _LATIN_AND_GREEK:
        letter = chr(code).lower()
        borne = letter if letter in _STROKED else unicodedata.normalize("NFD", letter)[1:]
        if borne and chr(code) != "İ":  # Turkish's capital of a plain "i".
            table.of_letter[code] = sum(zlib.crc32(each.encode()) for each in borne.translate(_COMMA_AS_CEDILLA))
            table.sets_of_letter[code] = EVERY_LETTER | sets.get(letter, 0)
    return table


@inline
def accents_in(data: Array, start: int, size: int, letters: int, table: Accents) -> Any:
    """A number for the accents that the UTF-8 word `data[start:][:size]` has on letters of the set `letters`, or 0.

    Their order plays no part, since Vietnamese may put a tone on either of two vowels. A drawn-out letter counts once.
    """
    total, previous, at = np.uint64(0), np.uint64(0), np.int64(start)
    while at < start + size:
        code, length = character_at(data, at)
        counts = code < len(table.of_letter) and table.sets_of_letter[code] & letters != 0
        borne = table.of_letter[code] if counts else np.uint64(0)
        total, previous, at = total + (borne if borne != previous else np.uint64(0)), borne, at + length
    return total
