"""A ranker's shard: scores its range of keywords, and proposes the best to the merge step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen
from upwell.scoring.burstiness import SAMPLES
from upwell.scoring.scored import SCORED, Candidates, among_the_best
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag, add_up
from upwell.text.keywords import LANGUAGE_BITS


@dataclass(frozen=True)
class ShardState:
    window: int  # The last one that had posts.
    memory: np.ndarray  # The bytes of the score's `MEMORY` rows.


class Shard:
    def __init__(self, ranking: Ranking, state: ShardState | None = None) -> None:
        self._ranking = ranking
        self.state = state or ShardState(0, np.zeros(0, np.uint8))

    @property
    def keywords(self) -> int:
        """How many rows the shard remembers."""
        return len(self._memory())

    def rank(self, bags: Sequence[Bag]) -> Candidates:
        bag = add_up(bags)
        score = score_for(bag.span.rules.adjustments.applied_to(self._ranking))
        last, memory = self.state.window, self._memory()
        windows, found, samples = [0], [np.zeros(0, SCORED)], []
        for window, entries, counts in bag.by_window():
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
        return Candidates(bag.span, proposed, pl.DataFrame(samples, SAMPLES, orient="row"))

    def _memory(self) -> Array:
        return frozen(self.state.memory.view(score_for(self._ranking).memory))


def candidates_needed(ranking: Ranking) -> int:
    return score_for(ranking).candidates_needed
