"""What travels between the stages.

The listener closes windows in numbered spans: one window at a time on a live or busy stream, and many thin windows
together on a backlog. No result depends on where spans or pieces are cut.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model import wire
from upwell.model.rules import Rules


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
    """Some posts of a span, with their `window` and their `place` in the stream. A span's last piece closes it."""

    span: int
    posts: pl.DataFrame
    closes: Span | None = None


def split(piece: Piece, hashes: Array, lanes: int) -> list[Piece]:
    """One piece a lane, even an empty one, since each lane must hear that the span closes."""
    lane_of_post = hashes % np.uint64(lanes)
    return [replace(piece, posts=piece.posts[np.flatnonzero(lane_of_post == lane)]) for lane in range(lanes)]
