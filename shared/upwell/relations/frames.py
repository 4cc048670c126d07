"""Related pairs as a Polars frame, for the Python API."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

import polars as pl

from upwell.model.posts import Batch
from upwell.relations.files import days_of_posts
from upwell.relations.pairs import listed_pairs
from upwell.relations.spreadsheet import read_decisions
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
        "score": pl.Float64(),
        "kind": pl.String(),
        "form": pl.String(),
        "group": pl.Int64(),
        "subject": pl.String(),
        "lang_a": pl.String(),
        "lang_b": pl.String(),
        "evidence": pl.Struct(
            {"shared": pl.Int64, "expected": pl.Float64, "adjacent": pl.Int64, "contexts": pl.Float64}
        ),
        "examples": pl.List(pl.Struct(dict.fromkeys(["id", "created_at", "url", "text"], pl.String))),
        "decision": pl.String(),
    }
)


def related_frame(
    batches: Iterable[Batch],
    relating: Relating,
    filtering: Filtering,
    word_lists: WordLists,
    until: date | None = None,
    term: str | None = None,
    decisions: str | Path | None = None,
) -> pl.DataFrame:
    """What `relate` lists for posts that are in time order, one row a pair."""
    decided = read_decisions(decisions) if decisions else []
    recent = days_of_posts(batches, relating.days, until, filtering, word_lists)
    pairs = pl.DataFrame(listed_pairs(recent, relating, until, term, decided), PAIRS)
    return pairs.with_columns(pl.col("day", "first_day").str.to_date("%Y-%m-%d"))
