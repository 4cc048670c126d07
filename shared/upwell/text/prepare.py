"""The slow steps that few posts need before tokenising: HTML entities, and scripts written without spaces."""

import html
import re

import polars as pl
from icu4py.breakers import WordBreaker

# Counts as a space, and is left out of spellings.
WORD_GAP = "\x1f"

# Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_RUN_OUTSIDE_A_TAG = re.compile(f"(?<![#＃{_UNSPACED}])([{_UNSPACED}]+)")
_WEIBO_TAG = f"(#[{_UNSPACED}]+)#"  # The second sign ends the tag, and starts no other.
_ENTITY = "&#?[0-9A-Za-z]{1,8};"
_find_entities = re.compile(_ENTITY)


def prepare(texts: pl.Series) -> pl.Series:
    """The texts as the tokeniser should see them, or null where it can take the text as it is."""
    rows = texts.str.contains(f"{_ENTITY}|[{_UNSPACED}]").arg_true()
    prepared = _segment([_unescape(text) for text in texts.gather(rows).str.replace_all(_WEIBO_TAG, "${1} ").to_list()])
    return pl.Series("prepared", dtype=pl.String).extend_constant(None, len(texts)).scatter(rows, prepared)


def _unescape(text: str) -> str:
    # Twice, since posts that were passed on by a feed carry "&amp;amp;".
    for _ in range(2):
        text = _find_entities.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def _segment(texts: list[str]) -> list[str]:
    split = [_RUN_OUTSIDE_A_TAG.split(text) for text in texts]
    runs = [run for parts in split for run in parts[1::2]]
    if not runs:
        return texts
    # One breaker for the batch: making one costs more than running it.
    segmented = iter(WORD_GAP.join(WordBreaker("\n".join(["", *runs, ""]), "und")).split("\n")[1:])
    for parts in split:
        parts[1::2] = [next(segmented) for _ in parts[1::2]]
    return ["".join(parts) for parts in split]
