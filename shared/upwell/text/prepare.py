"""Finds the words of scripts that are written without spaces, a slow step that the filter does once for all."""

import re
from typing import Any

import numpy as np
import polars as pl
from icu4py.breakers import WordBreaker

from upwell.compiled import Array, buffers, strings
from upwell.text.hints import byte_pairs, where_hinted
from upwell.text.own_words import own_words

# Counts as a space, and is left out of spellings.
WORD_GAP = "\x1f"

# Thai, Lao, Myanmar, Khmer, kana and Han. In UTF-8 each of their characters has three bytes.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_IS_UNSPACED = np.zeros(0x10000, np.bool_)
for _first, _last in zip(_UNSPACED[::3], _UNSPACED[2::3], strict=True):
    _IS_UNSPACED[ord(_first) : ord(_last) + 1] = True
# A character's first two bytes stand for a block of 64 codes.
_BLOCKS: Any = _IS_UNSPACED.reshape(16, 64, 64).any(axis=2)
_HINTS = byte_pairs(
    *((bytes([0xE0 + lead]), bytes((0x80 + np.flatnonzero(row)).tolist())) for lead, row in enumerate(_BLOCKS))
)
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_WEIBO_TAG = f"([#＃][0-9A-Za-z]*[{_UNSPACED}][0-9A-Za-z{_UNSPACED}]*)[#＃]"  # The second sign starts no other tag.
_TAG_SO_FAR = r"[#＃][\w·･゠〜～〃゛゜]*$"
_TAG_GOES_ON = r"^[\w·･゠〜～〃゛゜]*$"


def prepare(own: pl.Series) -> pl.Series:
    """Texts that went through `own_words`, as the tokeniser should see them."""
    return where_hinted(own, _HINTS, lambda some: _segmented(some.str.replace_all(_WEIBO_TAG, "${1} ")))


def unprepared(text: str, prepared: str | None) -> str:
    """A clean post's `own_words`. Most posts have them at hand, since `prepare` changes only unspaced scripts."""
    if prepared is None:
        return text
    return own_words(pl.Series([text])).item() if _HAS_UNSPACED.search(prepared) else prepared


def _unspaced_characters(data: Array) -> Array:
    """Where each begins."""
    starts = np.flatnonzero(data >= 0xE0)
    lead, second, third = (data[starts + byte].astype(np.uint16) for byte in range(3))
    return starts[(lead < 0xF0) & _IS_UNSPACED[lead << 12 | (second & 0x3F) << 6 | third & 0x3F]]


def _segmented(texts: pl.Series) -> pl.Series:
    """With a gap at each end of a run of unspaced characters, and between its words. A tag stays whole."""
    data, offsets = buffers(texts + "\n")  # So that no run goes on into the next text.
    characters = _unspaced_characters(data)
    starts = characters[np.diff(characters, prepend=-4) != 3]
    ends = characters[np.diff(characters, append=-1) != 3] + 3
    cuts = np.sort(np.concatenate([offsets, starts, ends]))
    pieces, runs = strings(data, cuts), cuts.searchsorted(starts, "right") - 1
    runs = runs[~_in_tag(pieces[runs - 1], starts, ends)]
    if len(runs):
        pieces.scatter(runs, _between_words(pieces[runs]))
    data, piece_offsets = buffers(pieces)
    return strings(data, piece_offsets[cuts.searchsorted(offsets)]).str.strip_suffix("\n")


def _in_tag(before: pl.Series, starts: Array, ends: Array) -> Array:
    """Whether each run is part of a tag, given the text `before` it, back to the last run or the start of its post."""
    opens = before.str.contains(_TAG_SO_FAR).to_numpy()
    adjoins = starts - before.str.len_bytes().to_numpy() == np.append(-1, ends[:-1])
    goes_on = adjoins & before.str.contains(_TAG_GOES_ON).to_numpy()
    return opens[np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(opens))))]


def _between_words(runs: pl.Series) -> pl.Series:
    distinct = runs.unique()
    # One breaker for them all: making one costs more than running it.
    broken = WORD_GAP.join(WordBreaker(f"\n{distinct.str.join(chr(10)).item()}\n", "und"))
    return runs.replace_strict(distinct, pl.Series([broken]).str.split("\n")[0][1:-1])
