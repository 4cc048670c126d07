"""What each character is, and what it folds to, so that variants of a word count together."""

import unicodedata
from typing import Any

import numpy as np

from upwell.compiled import Array, inline, kernel

# Kinds from DIGIT up are parts of words. An ACCENT is a mark that only some scripts can do without.
UNSEEN, IGNORED, SPACE, SIGN, ACCENT, DIGIT, LETTER = range(7)
CODE_BITS = 21
LONGEST_FOLD = 3
LAST_LATIN_OR_GREEK = 0x3FF
_BLOCK = 64  # So many bytes are skipped at once if they are all ASCII.

# Filled as characters turn up: doing all of Unicode would take seconds.
KINDS = np.zeros(0x110000, np.uint8)
FOLDS = np.zeros(0x110000, np.int64)  # Up to LONGEST_FOLD characters of CODE_BITS each, the first one lowest.
CAPITALS = np.zeros(0x110000, np.bool_)

_VARIANTS = str.maketrans("øłđħıةىٱیک’‘`´ʼ‐‑–−٫～", "oldhiهيايك'''''----.〜") | {ord("æ"): "ae", ord("œ"): "oe"}
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"


def _is_decoration(character: str) -> bool:
    """Hebrew and Arabic vowel marks, tatweel, variation selectors and invisible format characters."""
    category = unicodedata.category(character)
    optional_mark = "\u0590" <= character <= "\u08ff" or "\ufe00" <= character <= "\ufe0f"
    return character == "\u0640" or category in ("Cf", "Me") or (category == "Mn" and optional_mark)


def _fold_letter(character: str) -> str:
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    folded = "".join(part for part in parts if not _is_decoration(part)).translate(_VARIANTS)
    if folded and ord(folded[0]) <= LAST_LATIN_OR_GREEK and not unicodedata.combining(folded[0]):
        folded = "".join(part for part in folded if not unicodedata.combining(part))
    return folded if 0 < len(folded) <= LONGEST_FOLD else character


def _describe(character: str) -> tuple[int, str]:
    category = unicodedata.category(character)
    if character in _LINE_BREAKS:
        return SIGN, "\n"
    if character.isspace() or character == "\u200b":
        return SPACE, " "
    if _is_decoration(character):
        return IGNORED, ""
    if "\u0300" <= character <= "\u036f":
        return ACCENT, character
    if category == "Nd":
        return DIGIT, str(unicodedata.digit(character))
    if character != "ʼ" and (category[0] in "LM" or character == "_"):
        return LETTER, _fold_letter(character)
    sign = unicodedata.normalize("NFKC", character.translate(_VARIANTS))
    return SIGN, sign if len(sign) == 1 and not sign.isalnum() else "!"


def learn(data: Array) -> None:
    """Make `KINDS`, `FOLDS` and `CAPITALS` cover every character in UTF-8 `data`."""
    for code in _unseen(data, KINDS).tolist():
        _enter(code)


def _enter(code: int) -> None:
    kind, folded = _describe(chr(code))
    FOLDS[code] = sum(ord(part) << (CODE_BITS * place) for place, part in enumerate(folded))
    CAPITALS[code] = chr(code).isupper()
    KINDS[code] = kind  # Last, since another thread takes it to mean that the fold is there.


@inline
def decode(data: Array, position: int) -> tuple[int, int]:
    """The character of two or more bytes at `position`, and its size."""
    lead = np.int64(data[position])
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0xFF >> (size + 1))
    for following in range(position + 1, position + size):
        code = (code << 6) | (data[following] & 0x3F)
    return int(code), size


@inline
def character_at(data: Array, position: Any) -> tuple[int, int]:
    """The character of any size at `position`, and its size."""
    if data[position] < 0x80:
        return int(np.int64(data[position])), 1
    return decode(data, position)


@inline
def highest_byte(data: Array, start: int, end: int) -> Any:
    """The highest of `data[start:end]`. The processor compares many bytes at once, so it is a cheap first test."""
    highest = np.uint8(0)
    for position in range(np.uint64(start), np.uint64(end)):
        highest = max(highest, data[position])
    return highest


@kernel
def _unseen(data: Array, kinds: Array) -> Array:
    """The distinct characters of UTF-8 `data` that are still UNSEEN in `kinds`, and 0."""
    found = {np.int64(0)}
    for start in range(0, len(data), _BLOCK):
        end = min(start + _BLOCK, len(data))
        for position in range(start, end if highest_byte(data, start, end) >= 0xC0 else start):
            if data[np.uint64(position)] >= 0xC0:
                code, _ = decode(data, position)
                if kinds[code] == UNSEEN:
                    found.add(np.int64(code))
    return np.array(list(found))


for _code in range(128):
    _enter(_code)
# The Han ideographs and Korean syllables are most of the characters in use, and fold to themselves.
for _block in (np.arange(0x4E00, 0xA000), np.arange(0xAC00, 0xD7A4)):
    FOLDS[_block], KINDS[_block] = _block, LETTER
