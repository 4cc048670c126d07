"""Posts, as every source hands them to the pipeline: a batch of columns."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

# Only `created_at` and `text` are never null. An empty field is null.
CONTENT = pl.Schema(
    {
        "id": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "text": pl.String(),
        "author": pl.String(),
        "lang": pl.String(),
        "url": pl.String(),
    }
)

# A hidden post counts but is never shown, and a bot's post is no voice. Null means false. A row with an `action` is no
# post but an event in the stream, with an empty text.
MARKS = pl.Schema({"hidden": pl.Boolean(), "bot": pl.Boolean(), "action": pl.String()})

SCHEMA = pl.Schema({**CONTENT, **MARKS})

# The actions. An author is named by the row's `author`, and a post or a story by its `id`.
WITHDRAW_POST, WITHDRAW_AUTHOR = "withdraw post", "withdraw author"
WITHDRAW_STORY, APPROVE_STORY = "withdraw story", "approve story"
ACTIONS = (WITHDRAW_POST, WITHDRAW_AUTHOR, WITHDRAW_STORY, APPROVE_STORY)


def as_posts(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame's columns in `SCHEMA`, with nulls for those that it lacks."""
    return frame.select(name if name in frame else pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items())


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
    notes: list[str] = field(default_factory=list)  # Sentences for the end of a run, on which fields were used.
