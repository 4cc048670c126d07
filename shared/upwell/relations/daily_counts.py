"""The days of some posts, counted in one process as the services count them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from upwell.model.days import Day
from upwell.model.posts import Batch
from upwell.model.spans import Piece
from upwell.model.windows import DAY
from upwell.settings.detection import Filtering, WordLists
from upwell.stages.background import in_background
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter
from upwell.stages.sequence import Sequencer
from upwell.stages.streaming import sequenced
from upwell.text.rule_files import RuleFiles

_WINDOW = 60  # The days do not depend on it.
_BYTES_AHEAD = 32 << 20


def count_days(
    batches: Iterable[Batch],
    filtering: Filtering,
    word_lists: WordLists,
    last: int | None = None,
    keeps_text: bool = False,
) -> Iterator[Day]:
    """The days that the ranker would publish. With `keeps_text`, their samples also hold the posts' text.

    Days before the `last` ones may be left out, or come with only some of their posts.
    """
    counter = DayCounter(_WINDOW, keeps_text=keeps_text)
    pieces = sequenced(batches, Sequencer(_WINDOW), RuleFiles(word_lists))
    clean = map(Filter(filtering).clean, pieces)
    for piece in in_background(_without_old_days(clean, last) if last else clean):
        yield from counter.take(piece)


def _without_old_days(pieces: Iterable[Piece], last: int) -> Iterator[Piece]:
    """Reads some way ahead, and drops the posts that are too old by then. That spares most of a long, thin input."""
    held, size, day, newest = deque[Piece](), 0, pl.col("window") // (DAY // _WINDOW), None
    for piece in chain(pieces, [None]):
        if piece:
            held.append(piece)
            size += int(piece.posts.estimated_size())
            newest = piece.posts.select(day.filter(~pl.col("copy")).max()).item() or newest
        while held and (size > _BYTES_AHEAD or not piece):
            oldest = held.popleft()
            size -= int(oldest.posts.estimated_size())
            yield replace(oldest, posts=oldest.posts.filter(day > newest - last)) if newest else oldest
