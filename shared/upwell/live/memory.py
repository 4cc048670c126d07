"""The ids of recent posts, as 8-byte hashes in sorted runs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

PERIOD = 600  # Seconds of ids that are merged into one run, and forgotten together.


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

    def holds(self, hashes: Hashes) -> NDArray[np.bool_]:
        found = np.zeros(len(hashes), bool)
        for run in self._runs:
            found |= run.hashes.take(run.hashes.searchsorted(hashes), mode="clip") == hashes
        return found

    def add(self, seen: Seen) -> None:
        # Merging only runs of like size keeps both the copying and the number of runs logarithmic.
        while self._runs:
            last = self._runs[-1]
            if last.at // PERIOD != seen.at // PERIOD or len(last.hashes) > 2 * len(seen.hashes):
                break
            hashes = np.concatenate([self._runs.pop().hashes, seen.hashes])
            hashes.sort(kind="stable")
            seen = Seen(max(last.at, seen.at), hashes)
        self._runs.append(seen)

    def forget(self, now: float) -> None:
        self.forgotten_before = max(self.forgotten_before, now - self.seconds)
        self._runs = [run for run in self._runs if run.at >= self.forgotten_before]
