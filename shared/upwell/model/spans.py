"""What travels between the stages.

The listener closes windows in numbered spans: one window at a time on a live or busy stream, and many thin windows
together on a backlog. No result depends on where spans or pieces are cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model import wire
from upwell.model.rules import Rules

# A row of a piece's `events`: a post's `action`, whom or what it names, and when it takes effect.
EVENTS = pl.Schema(
    {"action": pl.String(), "id": pl.String(), "author": pl.String(), "window": pl.Int64(), "second": pl.Int64()}
)
# Pieces that the first release stored lack these columns.
_LATER_COLUMNS = {"second": pl.Int64(), "hidden": pl.Boolean(), "bot": pl.Boolean()}
_LATER_CLEAN_COLUMNS = _LATER_COLUMNS | {"fingerprint": pl.UInt64()}


@dataclass(frozen=True)
class Span:
    """The windows `first` to `last`, inclusive, which close together. Spans are numbered from 0 and leave no gaps.

    A span that only ends the day has no windows: `last` is before `first`.
    """

    number: int
    first: int
    last: int
    rules: Rules
    ends_day: bool = False  # The input ended, so the last day is over too.
    synthetic: bool = False


@wire.tagged("Piece")
@dataclass(frozen=True)
class Piece:
    """Some posts of a span, with their `window`, `second` and `place` in the stream. A span's last piece closes it.

    A post's second is the first whole Unix second at or after its time, and never goes back. No later piece has a post
    or an event of the second `decided`, or of one before it. The `rules` are those of the piece's span.
    """

    span: int
    posts: pl.DataFrame
    closes: Span | None = None
    decided: int | None = None
    rules: Rules = field(default_factory=Rules)
    events: pl.DataFrame = field(default_factory=EVENTS.to_frame)
    silent_until: int | None = None  # Up to this second the pipeline only learns, and publishes nothing.
    synthetic: bool = False

    def __post_init__(self) -> None:
        present = self.posts.columns
        later = _LATER_CLEAN_COLUMNS if "voice" in present else _LATER_COLUMNS
        if missing := [pl.lit(None, kind).alias(name) for name, kind in later.items() if name not in present]:
            object.__setattr__(self, "posts", self.posts.with_columns(missing))


def split(piece: Piece, hashes: Array, partitions: int) -> list[Piece]:
    """Deals the posts out by their `hashes`, and gives the events to the first partition.

    Every partition gets a piece, even an empty one, since each must hear that the span closes.
    """
    if partitions == 1:
        return [piece]
    partition_of_post = hashes % np.uint64(partitions)
    return [
        replace(
            piece,
            posts=piece.posts[np.flatnonzero(partition_of_post == partition)],
            events=piece.events[: 0 if partition else None],
        )
        for partition in range(partitions)
    ]


def joined(pieces: Sequence[Piece]) -> Piece:
    """One piece in place of a span's consecutive ones, or of the parts that `split` made, in stream order."""
    posts = pl.concat([piece.posts for piece in pieces], how="diagonal", rechunk=True)
    if not posts["place"].is_sorted():
        posts = posts.sort("place")
    events = pl.concat([piece.events for piece in pieces]).sort("second", maintain_order=True)
    closes = next((piece.closes for piece in pieces if piece.closes), None)
    decided = max((piece.decided for piece in pieces if piece.decided is not None), default=None)
    rules = closes.rules if closes else pieces[-1].rules
    return replace(pieces[-1], posts=posts, closes=closes, decided=decided, rules=rules, events=events)
