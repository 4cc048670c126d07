"""A ranker's shard: scores its range of keywords, and proposes the best to the merge step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen
from upwell.model.spans import Span
from upwell.scoring.burstiness import SAMPLES
from upwell.scoring.score import Score
from upwell.scoring.scored import Candidates, best_of_lists
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag, BagSum

# The history holds so many windows of stream time, and in each the keywords with so many voices or more.
HISTORY_WINDOWS, HISTORY_VOICES = 288, 3


@dataclass(frozen=True)
class ShardState:
    window: int  # The last one that had posts.
    memory: np.ndarray  # The bytes of the score's `MEMORY` rows.


# Gets a window's number, and a function that gives its keywords as `Score.describe` does. It may call that later.
Recorder = Callable[[int, Callable[[], Array]], object]


class Shard:
    """A recorder hears of the windows that the history is to hold."""

    def __init__(self, ranking: Ranking, state: ShardState | None = None, recorder: Recorder | None = None) -> None:
        self._ranking, self._recorder = ranking, recorder
        self._early = BagSum()
        self.state = state or ShardState(0, np.zeros(0, np.uint8))

    def add(self, bags: Sequence[Bag]) -> None:
        """Take bags of the span that is still open. They are no part of `state`."""
        for bag in bags:
            self._early.add(bag)

    def rank(self, bags: Sequence[Bag]) -> Candidates:
        """Close a span, given the rest of its bags."""
        span = next(bag.span for bag in bags if bag.span)
        self.add(bags)
        bag = self._early.close(span)
        score = score_for(span.rules.adjustments.applied_to(self._ranking))
        last, memory = self.state.window, self._memory()
        windows, firsts, entries, counts = bag.columns()
        # Windows are scored many at a time, but one by one from the first that is observed.
        unobserved, parts = int(windows.searchsorted(self._first_observed(span))), []
        for start, end in pairwise([0, *range(unobserved, len(windows) + 1)]):
            if unobserved <= start < end:
                window, own = int(windows[start]), slice(firsts[start], firsts[end])
                self._observe(score, span, window, (memory, window - last, entries[own], counts[own]))
            memory, *found = score.steps(memory, last, (windows[start:end], firsts[start : end + 1], entries, counts))
            parts.append([column.copy() for column in found])  # They are slices of far larger arrays.
            last, memory = int(windows[end - 1]) if end > start else last, frozen(memory)
        self.state = ShardState(last, memory.view(np.uint8))
        rows, window_of_row, samples = map(np.concatenate, zip(*parts, strict=True))
        best = best_of_lists(window_of_row, rows["entry"], rows["score"], score.candidates_needed)
        proposed = pl.DataFrame(rows[best]).insert_column(0, pl.Series("window", window_of_row[best]))
        return Candidates(span, proposed, pl.DataFrame(samples, SAMPLES, orient="row"))

    def _first_observed(self, span: Span) -> int:
        return span.last + 1 - (HISTORY_WINDOWS if self._recorder else 0)

    def _observe(self, score: Score, span: Span, window: int, counted: tuple[Array, int, Array, Array]) -> None:
        """Called before each observed window is scored, with what `Score.describe` takes."""
        assert self._recorder
        self._recorder(window, partial(score.describe, *counted, HISTORY_VOICES))

    def _memory(self) -> Array:
        return frozen(self.state.memory.view(score_for(self._ranking).memory))
