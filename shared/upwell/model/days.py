"""One UTC day's term counts: what the ranker hands to the search for related terms."""

from dataclasses import dataclass

import polars as pl

from upwell.model import wire

# A term in fewer of a day's posts than this is not counted for that day.
FLOOR = 3

TERMS = pl.Schema({"key": pl.UInt64(), "term": pl.String(), "count": pl.UInt32()})


@wire.tagged("Day")
@dataclass(frozen=True)
class Day:
    """`key` is the same for all spellings of a term on all days, and `count` is the posts that contain it."""

    day: str
    posts: int
    terms: pl.DataFrame
