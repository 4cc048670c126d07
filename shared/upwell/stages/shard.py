"""A ranker's shard: scores its range of keywords, and proposes the best to the merge step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen
from upwell.model.spans import Span
from upwell.scoring.burstiness import SAMPLES
from upwell.scoring.score import Score
from upwell.scoring.scored import SCORED, Candidates, among_the_best
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag, BagSum
from upwell.text.keywords import LANGUAGE_BITS

# The history holds so many windows of stream time, and in each the keywords with so many voices or more.
HISTORY_WINDOWS, HISTORY_VOICES = 288, 3


@dataclass(frozen=True)
class ShardState:
    window: int  # The last one that had posts.
    memory: np.ndarray  # The bytes of the score's `MEMORY` rows.


# Gets a window's number, and its keywords as `Score.describe` gives them.
Recorder = Callable[[int, Array], None]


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
        windows, found, samples = [0], [np.zeros(0, SCORED)], []
        for window, entries, counts in bag.by_window():
            self._observe(score, span, window, (memory, window - last, entries, counts))
            memory, rows, sample = score.step(memory, window - last, entries, counts)
            last, memory = window, frozen(memory)
            if sample:
                samples.append((window, *sample))
            if len(rows):
                windows.append(window)
                found.append(
                    rows[among_the_best(rows["entry"] & LANGUAGE_BITS, rows["score"], score.candidates_needed)]
                )
        self.state = ShardState(last, memory.view(np.uint8))
        window_of_row = pl.Series("window", np.repeat(windows, [len(rows) for rows in found]))
        joined = np.frombuffer(b"".join(map(np.ndarray.tobytes, found)), SCORED)
        proposed = pl.DataFrame(joined).insert_column(0, window_of_row)
        return Candidates(span, proposed, pl.DataFrame(samples, SAMPLES, orient="row"))

    def _observe(self, score: Score, span: Span, window: int, counted: tuple[Array, int, Array, Array]) -> None:
        """Called before each window is scored, with what the score will get."""
        if self._recorder and window > span.last - HISTORY_WINDOWS:
            self._recorder(window, score.describe(*counted, HISTORY_VOICES))

    def _memory(self) -> Array:
        return frozen(self.state.memory.view(score_for(self._ranking).memory))
