"""Related pairs as a Polars frame, for the Python API."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from upwell.model.posts import Batch
from upwell.relations.files import days_of_posts
from upwell.relations.pairs import listed_pairs
from upwell.settings.detection import Filtering, WordLists
from upwell.settings.relating import Relating

_TIMELINE = pl.List(pl.Int64)
PAIRS = pl.Schema(
    {
        "id": pl.String(),
        "day": pl.String(),
        "rank": pl.Int64(),
        "a": pl.String(),
        "b": pl.String(),
        "similarity": pl.Float64(),
        "lag_days": pl.Int64(),
        "chance": pl.Float64(),
        "first_day": pl.String(),
        "timeline_a": _TIMELINE,
        "timeline_b": _TIMELINE,
        "totals": _TIMELINE,
    }
)


def related_frame(
    batches: Iterable[Batch],
    relating: Relating,
    filtering: Filtering,
    word_lists: WordLists,
    until: date | None = None,
    term: str | None = None,
) -> pl.DataFrame:
    """What `relate` lists for posts that are in time order, one row a pair."""
    recent = days_of_posts(batches, relating.days, until, filtering, word_lists)
    pairs = pl.DataFrame(listed_pairs(recent, relating, until, term), PAIRS)
    return pairs.with_columns(pl.col("day", "first_day").str.to_date("%Y-%m-%d"))
