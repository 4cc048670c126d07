"""One UTC day's term counts: what the ranker hands to the search for related terms."""

from dataclasses import dataclass, field
from datetime import date

import polars as pl

from upwell.model import wire
from upwell.model.rules import Rules

# A term with fewer voices in a day than this is not counted for that day.
FLOOR = 3
LONGEST_TERM = 5  # Words.

TERMS = pl.Schema({"key": pl.UInt64(), "term": pl.String(), "count": pl.UInt32()})
SAMPLED = pl.Schema(
    {
        "lot": pl.UInt64(),  # Drawn by chance; the lowest lots are sampled.
        "language": pl.UInt16(),
        "showable": pl.Boolean(),
        "id": pl.String(),
        "author_hash": pl.UInt64(),
        "created_at": pl.Datetime("us", "UTC"),
        "url": pl.String(),
        "text": pl.String(),  # Null in the services, whose days outlive the time for which text may be kept.
    }
)
# `post` is a row of the sampled posts. The term is that post's words `first` to `last`.
USES = pl.Schema({"key": pl.UInt64(), "post": pl.UInt16(), "first": pl.UInt8(), "last": pl.UInt8()})
# The hash of a withdrawn post's id, or of a withdrawn author.
WITHDRAWN = pl.Schema({"hash": pl.UInt64(), "is_author": pl.Boolean()})


@dataclass(frozen=True)
class Sample:
    """Some of a day's posts, and where the day's terms stand in them."""

    posts: pl.DataFrame = field(default_factory=SAMPLED.to_frame)
    uses: pl.DataFrame = field(default_factory=USES.to_frame)


@wire.tagged("Day")
@dataclass(frozen=True)
class Day:
    """`key` is the same for all spellings of a term on all days, and `count` is the voices that used it.

    A day from a file of counts has no sample. Nor has one that the first release stored, whose counts are of posts.
    """

    day: str
    posts: int  # Without copies, templates and bots' posts.
    terms: pl.DataFrame
    sample: Sample | None = None
    withdrawn: pl.DataFrame = field(default_factory=WITHDRAWN.to_frame)  # On this day, whenever they were posted.
    rules: Rules = field(default_factory=Rules)

    @property
    def ordinal(self) -> int:
        """The day's number in the calendar, as `date.toordinal` gives it."""
        return date.fromisoformat(self.day).toordinal()
