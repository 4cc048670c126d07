"""The ids of recent posts, as 8-byte hashes in sorted runs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from upwell.model import wire

Hashes = NDArray[np.uint64]

PERIOD = 600  # Seconds of ids that are merged into one run, and forgotten together.


@wire.tagged("Seen")
@dataclass(frozen=True)
class Seen:
    """Sorted hashes of the ids admitted up to the stream time `at`. Store each, and give them back after a restart."""

    at: float
    hashes: Hashes


def hash_ids(ids: Iterable[str]) -> Hashes:
    """A hash that is the same in every process, since it is stored."""
    return np.frombuffer(b"".join([blake2b(id.encode(), digest_size=8).digest() for id in ids]), "<u8")


class IdMemory:
    """Remembers each id for at least `seconds` of stream time."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.forgotten_before = -math.inf
        self._runs: list[Seen] = []

    def __len__(self) -> int:
        return sum(len(run.hashes) for run in self._runs)

    @property
    def runs(self) -> list[Seen]:
        """All that is remembered now. Later changes do not affect the list."""
        return list(self._runs)

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        order = hashes.argsort()  # Searching in order keeps to memory that is already cached.
        wanted, found = hashes[order], np.zeros(len(hashes), bool)
        for run in self._runs:
            found[order] |= run.hashes.take(run.hashes.searchsorted(wanted), mode="clip") == wanted
        return found

    def add(self, seen: Seen) -> None:
        if self._runs and self._runs[-1].at // PERIOD != seen.at // PERIOD:
            self._merge_last(math.inf)
        self._runs.append(seen)
        # Merging only runs of like size keeps both the copying and the number of runs logarithmic.
        self._merge_last(2)

    def _merge_last(self, ratio: float) -> None:
        """Merge the last run with those of its period before it, while they are at most `ratio` times its size."""
        while len(self._runs) > 1:
            before, last = self._runs[-2:]
            if before.at // PERIOD != last.at // PERIOD or len(before.hashes) > ratio * len(last.hashes):
                return
            hashes = np.concatenate([before.hashes, last.hashes])
            hashes.sort(kind="stable")
            self._runs[-2:] = [Seen(max(before.at, last.at), hashes)]

    def forget(self, now: float) -> None:
        self.forgotten_before = max(self.forgotten_before, now - self.seconds)
        self._runs = [run for run in self._runs if run.at >= self.forgotten_before]
