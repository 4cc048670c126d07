"""A ranker's shard: scores its range of keywords, and proposes the best to the merge step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen
from upwell.model import wire
from upwell.model.spans import Span
from upwell.scoring import burstiness, paper, surprise
from upwell.scoring.scored import SCORED, among_the_best
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag, add_up
from upwell.text.keywords import LANGUAGE_BITS


@dataclass(frozen=True)
class ShardState:
    window: int  # The last one that had posts.
    memory: np.ndarray  # The bytes of the score's `MEMORY` rows.


@wire.tagged("Candidates")
@dataclass(frozen=True)
class Candidates:
    """A row is a `window` and the fields of `SCORED`. `samples` has what `burstiness.sample` gave for each window."""

    span: Span
    rows: pl.DataFrame
    samples: pl.DataFrame


class Shard:
    def __init__(self, ranking: Ranking, state: ShardState | None = None) -> None:
        self._ranking = ranking
        self.state = state or ShardState(0, np.zeros(0, np.uint8))

    @property
    def keywords(self) -> int:
        """How many rows the shard remembers."""
        return len(self._memory())

    def rank(self, bags: Sequence[Bag]) -> Candidates:
        bag, ranking, needed = add_up(bags), self._ranking, candidates_needed(self._ranking)
        last, memory = self.state.window, self._memory()
        windows, found, samples = [0], [np.zeros(0, SCORED)], []
        for window, entries, counts in bag.by_window():
            if ranking.score == "paper":
                memory, rows = paper.step(memory, window - last, entries, counts)
            else:
                counted = memory, max(window - last, 1), entries, counts
                samples.append((window, *burstiness.sample(*counted)))
                memory, rows = surprise.step(*counted, float(ranking.threshold), ranking.per_language)
            last, memory = window, frozen(memory)
            if len(rows):
                windows.append(window)
                found.append(rows[among_the_best(rows["entry"] & LANGUAGE_BITS, rows["score"], needed)])
        self.state = ShardState(last, memory.view(np.uint8))
        window_of_row = pl.Series("window", np.repeat(windows, [len(rows) for rows in found]))
        joined = np.frombuffer(b"".join(map(np.ndarray.tobytes, found)), SCORED)
        proposed = pl.DataFrame(joined).insert_column(0, window_of_row)
        return Candidates(bag.span, proposed, pl.DataFrame(samples, burstiness.SAMPLES, orient="row"))

    def _memory(self) -> Array:
        return frozen(self.state.memory.view(paper.MEMORY if self._ranking.score == "paper" else surprise.MEMORY))


def candidates_needed(ranking: Ranking) -> int:
    """The most rows that one list can use, or 0 for all. Under surprise, most rows turn out to be fragments."""
    return ranking.top if ranking.score == "paper" else ranking.top and max(100 * ranking.top, 1000)
