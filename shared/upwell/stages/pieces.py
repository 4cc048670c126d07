"""What travels between the stages.

The listener closes windows in numbered spans: one window at a time on a live or busy stream, and many thin windows
together on a backlog. No result depends on where spans or pieces are cut.
"""

from dataclasses import dataclass

import polars as pl

from upwell.rules import Rules


@dataclass(frozen=True)
class Span:
    """The windows `first` to `last`, inclusive, which close together. Spans are numbered from 0 and leave no gaps."""

    number: int
    first: int
    last: int
    rules: Rules
    ends_day: bool = False  # The input ended, so the last day is over too.
    synthetic: bool = False


@dataclass(frozen=True)
class Piece:
    """Some posts of a span, with their `window` and their `place` in the stream. A span's last piece closes it."""

    span: int
    posts: pl.DataFrame
    closes: Span | None = None
