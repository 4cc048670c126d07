"""Decides which live posts count, and when. It reads no clock: the stream's times are given to it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.live.memory import IdMemory, Seen, hash_ids
from upwell.model.posts import SCHEMA

LEAST_MEMORY = 2 * 3600
GRACE = 0.25  # Seconds that a window stays open after its end, for posts on their way.


@dataclass(frozen=True)
class Verdict:
    posts: pl.DataFrame  # Those that count, in the order of `times`.
    times: pl.Series  # When each counts.
    too_old: pl.DataFrame
    repeats: int
    seen: Seen | None


class Gate:
    def __init__(self, max_lateness: float, seen: Iterable[Seen] = ()) -> None:
        self.max_lateness = max_lateness
        # Outlasting the lateness means that a repeat is either remembered or too old.
        self.memory = IdMemory(LEAST_MEMORY + max_lateness)
        for stored in seen:
            self.memory.add(stored)

    def admit(
        self, posts: pl.DataFrame, since: float, until: float, open_from: int | None, reached: int | None
    ) -> Verdict:
        """Judge the rows that arrived, in this order, from `since` to `until`.

        The windows before `open_from` are closed, and the stream has `reached` that second. A post's `key` is its
        identity. One dated after `until` counts then, so it closes no window early. A deletion is never a repeat or
        too old, and counts after the posts that arrived before it.
        """
        self.memory.forget(since)
        earliest = since - GRACE if open_from is None else open_from
        oldest = min(earliest, max(reached or since, since) - self.max_lateness)
        created = posts["created_at"].dt.epoch("us").fill_null(np.iinfo(np.int64).max).to_numpy()
        is_post = posts["action"].is_null().to_numpy()
        old = is_post & (created < oldest * 1e6)

        keyed = np.flatnonzero(is_post & posts["key"].is_not_null().to_numpy())
        hashes = hash_ids(posts["key"].gather(keyed).to_list())
        remembered = self.memory.holds(hashes)
        fresh = ~remembered & ~old[keyed]
        new_hashes, firsts = np.unique(hashes[fresh], return_index=True)
        counts = ~old
        counts[keyed] = False
        counts[keyed[fresh][firsts]] = True
        old[keyed[remembered]] = False

        seen = Seen(until, new_hashes) if len(new_hashes) else None
        if seen:
            self.memory.add(seen)
        rows = np.flatnonzero(counts)
        times = np.minimum(created[rows], int(until * 1e6))
        times = np.where(is_post[rows], times, np.maximum.accumulate(times))
        if open_from is None:  # A late post must not start the stream in the past.
            times = np.maximum(times, int(earliest * 1e6))
        order = np.argsort(times, kind="stable")
        return Verdict(
            posts[rows[order]],
            pl.Series("time", times[order]).cast(SCHEMA["created_at"]),
            posts.filter(old),
            len(posts) - len(rows) - int(old.sum()),
            seen,
        )
