"""Posts, as every source hands them to the pipeline: a batch of columns."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

# Only `created_at` and `text` are never null. An empty field is null.
SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "text": pl.String(),
        "author": pl.String(),
        "lang": pl.String(),
        "url": pl.String(),
    }
)


@dataclass(frozen=True)
class Rejected:
    """A record that was set aside, to be reported or sent to the dead-letter topic."""

    source: str
    line: int | None
    reason: str  # One of a few fixed phrases, since it labels a metric: "malformed", "too old".
    detail: str
    record: str


@dataclass
class Batch:
    """Posts in `SCHEMA`, and what was left out on the way to them."""

    posts: pl.DataFrame = field(default_factory=SCHEMA.to_frame)
    rejected: list[Rejected] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)  # Sound posts that need no report, by reason: "repeat".
