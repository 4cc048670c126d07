"""The slow steps that few posts need before tokenising: HTML entities, and scripts written without spaces."""

import html
import re

import numpy as np
import polars as pl
from icu4py.breakers import WordBreaker

from upwell.compiled import Array, buffers, strings

# Counts as a space, and is left out of spellings.
WORD_GAP = "\x1f"

# Thai, Lao, Myanmar, Khmer, kana and Han. In UTF-8 each of their characters has three bytes.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_IS_UNSPACED = np.zeros(0x10000, np.bool_)
for _first, _last in zip(_UNSPACED[::3], _UNSPACED[2::3], strict=True):
    _IS_UNSPACED[ord(_first) : ord(_last) + 1] = True
_WEIBO_TAG = f"(#[{_UNSPACED}]+)#"  # The second sign ends the tag, and starts no other.
_ENTITY = re.compile("&#?[0-9A-Za-z]{1,8};")


def prepare(texts: pl.Series) -> pl.Series:
    """The texts as the tokeniser should see them, or null where it can take the text as it is."""
    data, offsets = buffers(texts)
    unspaced = np.diff(_unspaced_characters(data).searchsorted(offsets)) > 0
    rows = (texts.str.contains(_ENTITY.pattern) | pl.Series(unspaced)).arg_true()
    prepared = pl.Series("prepared", dtype=pl.String).extend_constant(None, len(texts))
    if len(rows):
        prepared.scatter(rows, _segmented(_unescaped(texts.gather(rows).str.replace_all(_WEIBO_TAG, "${1} "))))
    return prepared


def _unescaped(texts: pl.Series) -> pl.Series:
    for _ in range(2):  # Twice, since posts that were passed on by a feed carry "&amp;amp;".
        rows = texts.str.contains(_ENTITY.pattern).arg_true()
        texts.scatter(rows, [_ENTITY.sub(lambda entity: html.unescape(entity[0]), text) for text in texts.gather(rows)])
    return texts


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
    before = pieces.gather(runs - 1)
    runs = runs[~(before.str.ends_with("#") | before.str.ends_with("＃")).to_numpy()]
    if len(runs):
        pieces.scatter(runs, _between_words(pieces.gather(runs)))
    data, piece_offsets = buffers(pieces)
    return strings(data, piece_offsets[cuts.searchsorted(offsets)]).str.strip_suffix("\n")


def _between_words(runs: pl.Series) -> pl.Series:
    distinct = runs.unique()
    # One breaker for them all: making one costs more than running it.
    broken = WORD_GAP.join(WordBreaker(f"\n{distinct.str.join(chr(10)).item()}\n", "und"))
    return runs.replace_strict(distinct, pl.Series([broken]).str.split("\n")[0][1:-1])
