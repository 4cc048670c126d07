"""The interface of a score. To add one, write a subclass in a file of its own and name it in `scores`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.scoring.burstiness import Noise
from upwell.scoring.phrases import Keyword
from upwell.scoring.scored import BagColumns
from upwell.settings.detection import Ranking
from upwell.text.tokenised_span import TokenisedPosts


class Arrivals(NamedTuple):
    """What a score counts in some posts."""

    entries: Array  # A keyword's key plus a language, once for each time that it counts.
    firsts: Array  # Where each window's entries begin, and where the last one's end.
    weights: Array  # What each post adds to its language's total.


# Counts a span's batches of posts in turn. The second argument says whether more batches follow.
KeywordCounter = Callable[[TokenisedPosts, bool], Arrivals]


class Steps(NamedTuple):
    """A shard's result for some windows."""

    memory: Array
    rows: Array  # Of `SCORED`: the keywords that may be listed.
    windows: Array  # That of each row.
    samples: Array  # Rows of `burstiness.SAMPLES`. They are for `settle`, which gets those of all shards.


class Score(ABC):
    """A way of ranking keywords. It holds no state. Its methods come in the order in which the stages call them."""

    has_stories: ClassVar[bool]
    hides_habits: ClassVar[bool]
    least_count: ClassVar[int]  # A keyword with a lower count is never listed.
    memory: ClassVar[np.dtype]  # A row of what a shard remembers. The rows are sorted by their field `entry`.

    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking

    @property
    @abstractmethod
    def candidates_needed(self) -> int:
        """The most rows that one list can use, or 0 for all."""

    @abstractmethod
    def counter(self) -> KeywordCounter:
        """In the packer: a counter for one span."""

    @abstractmethod
    def steps(self, memory: Array, last: int, bag: BagColumns) -> Steps:
        """In a shard: score each window of a bag in turn. The window `last` was the last one with posts before them."""

    @abstractmethod
    def describe(self, memory: Array, elapsed: int, entries: Array, counts: Array, least: int) -> Array:
        """For the history: a `SCORED` row for every keyword with a count of `least` or more, bursting or not.

        It takes the counts of a window that comes `elapsed` windows after the last one with posts. The expected count
        is NaN where there is no past to go by.
        """

    def settle(self, rows: pl.DataFrame, samples: Sequence[pl.DataFrame], noise: Noise) -> tuple[pl.DataFrame, Noise]:
        """In the merge: correct the rows by what only all shards together know."""
        return rows, noise

    def review(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In the merge: correct the rows by the columns that `second_look.look_up` adds."""
        return rows

    def bursting(self, rows: pl.DataFrame) -> pl.DataFrame:
        """In the merge: the rows that still burst after a correction."""
        return rows

    def listed(self, keywords: list[Keyword]) -> list[Keyword]:
        """In the merge: which of one list's keywords, best first, are shown."""
        return keywords
