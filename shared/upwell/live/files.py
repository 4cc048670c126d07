"""Files as the input of a stream that outlasts them: it may have had these posts before, and more may follow.

Files are read in a fixed order, so a count of the rows taken says where to go on.
"""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import orjson
import polars as pl

from upwell.live.feed import CLOCK_SKEW, log
from upwell.live.gate import LEAST_MEMORY
from upwell.live.memory import IdMemory, Seen, hash_ids
from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA, Batch, Rejected
from upwell.model.windows import iso
from upwell.reading import repeats
from upwell.settings.live import Live
from upwell.stages.sequence import Sequencer

INPUTS_REMEMBERED = 100
IDENTITY = ["id", "created_at", "author"]

Taken = dict[str, tuple[int, int]]  # By an input's fingerprint: how many of its rows and bad records have been taken.

_TIME = pl.col("created_at").dt.epoch("us") / 1e6
_IS_POST = pl.col("action").is_null()


class FileIntake:
    """Sifts the batches of one input, in order and with their `key`. What is left of each is for the sequencer."""

    def __init__(self, paths: Sequence[str], fingerprint: str, sequencer: Sequencer, live: Live) -> None:
        self.fingerprint, self.sequencer = fingerprint, sequencer
        self.in_open_window = SCHEMA.to_frame().select(IDENTITY)  # What other inputs have put there.
        self.reaches_open_window = False  # An old file, run again, must not close a newer one's window.
        self._source = paths[0] if len(paths) == 1 else "files"
        self._counted, self._counted_until = IdMemory(math.inf), -math.inf
        # A live post can count while its window is open, and after that for the allowed lateness.
        self._overlap_seconds = max(live.max_lateness, min(sequencer.window_seconds, LEAST_MEMORY))
        self._memory_seconds = LEAST_MEMORY + live.max_lateness
        # The source of a later run would forget older ids at once, so they are not worth hashing.
        self._remember_from = -math.inf if live.source else time.time() - self._memory_seconds
        self._last_posts = pl.DataFrame(schema={"created_at": SCHEMA["created_at"], "key": pl.String})
        self._rows_read = self._bad_read = 0
        self._counts: Counter[str] = Counter()
        self._last_closed = ""

    def recall(self, stored: Iterable[Seen]) -> None:
        """Take the ids that earlier runs have counted, since a file may overlap what a live source gave."""
        for seen in stored:
            self._counted.add(seen)
            self._counted_until = max(self._counted_until, seen.at + CLOCK_SKEW)

    def would_reach_open_window(self, batch: Batch) -> bool:
        return len(batch.posts) > 0 and batch.posts.select((self._is_open() & ~_is_future()).any()).item()

    def sift(self, batch: Batch, taken: Taken) -> Batch:
        """The batch without what was taken before or cannot count. `taken` is moved past it."""
        self.reaches_open_window = self.reaches_open_window or self.would_reach_open_window(batch)
        if len(batch.posts):
            self._note_last(batch.posts)
        batch = self._not_taken(batch, taken)
        if batch.posts.is_empty():
            return replace(batch, posts=SCHEMA.to_frame())
        # A deletion is never too late for an input that counts. One from the future would close windows like a post.
        is_future, rows = _is_future(), batch.posts
        in_time = self._is_open() | ~_IS_POST if self.reaches_open_window else self._is_open()
        closed, future = rows.filter(~in_time, ~is_future), rows.filter(is_future)
        if len(closed):
            end, size = self.sequencer.open_from or 0, self.sequencer.window_seconds
            self._last_closed = f"the last closed window is {iso(end - size)} to {iso(end)}"
        if len(closed) or len(future):
            rows = rows.filter(in_time, ~is_future)
            batch.rejected += self._set_aside(closed, "window closed", self._last_closed)
            batch.rejected += self._set_aside(future, "future", "dated after the present")
        fresh = self._not_counted(self._not_in_open_window(rows))
        batch.dropped += Counter(repeat=len(rows) - len(fresh))
        rows = fresh.drop("key")
        if self.sequencer.state.input_ended is not None:
            self._counts["carried"] += len(rows.filter(_IS_POST, self.sequencer.open_from > _TIME))
        self._counts["added"] += rows["action"].null_count()
        return replace(batch, posts=rows)

    def last_ids(self) -> list[Seen]:
        """The ids that a live source may send again."""
        keys = self._last_posts["key"].drop_nulls()
        return [Seen(self._last_posts.select(_TIME.max()).item(), np.unique(hash_ids(keys)))] if len(keys) else []

    def is_outdated(self, seen: Seen) -> bool:
        """Whether the files have taken the stream so far that these stored ids can go."""
        return seen.at < (self.sequencer.reached or 0) - self._memory_seconds

    def cursors_after(self, cursors: Mapping[str, str]) -> dict[str, str]:
        """Files that fill a gap in Bluesky's stream take its place, or their posts would come again."""
        if "bluesky" not in cursors or not self._counts["added"]:
            return dict(cursors)
        from upwell.live.bluesky import cursor_after

        return {**cursors, "bluesky": str(max(int(cursors["bluesky"]), cursor_after(self.sequencer.reached or 0)))}

    def conclude(self, set_aside_in: str, remedy: str, must_count: bool) -> None:
        """Say what became of the input. If it `must_count` and all of it was refused, that is an error."""
        counts = self._counts
        log.info(
            "added %s posts%s",
            f"{counts['added']:,}",
            f"; {counts['known']:,} had been read before" * bool(counts["known"]),
        )
        if counts["carried"]:
            log.warning(
                "%s posts count in the window after their own, which the end of the last input had closed; "
                "--keep-open avoids that",
                f"{counts['carried']:,}",
            )
        problems = []
        if future := counts["future"]:
            problems.append(f"{future:,} posts are dated in the future, and {set_aside_in}")
        if late := counts["window closed"]:
            problems.append(
                f"{late:,} posts are for windows that are already closed, and {set_aside_in}: {self._last_closed}. "
                f"To count them, {remedy}"
            )
        if problems and must_count and not (self.reaches_open_window or counts["known"]):
            raise UpwellError("; ".join(problems))
        for problem in problems:
            log.warning("%s", problem)

    def _is_open(self) -> pl.Expr:
        """Whether a post's window is open, or was closed only because an input with no later posts had ended."""
        open_from, ended = self.sequencer.open_from, self.sequencer.state.input_ended
        if open_from is None:
            return _TIME.is_not_null()
        return open_from <= _TIME if ended is None else (open_from <= _TIME) | (ended < _TIME)

    def _note_last(self, rows: pl.DataFrame) -> None:
        new = rows.select("created_at", "action", key=repeats.KEY)
        new = new.filter(_IS_POST, ~_is_future(), self._remember_from <= _TIME).drop("action")
        self._last_posts = pl.concat([self._last_posts, new]).filter(_TIME.max() - self._overlap_seconds <= _TIME)

    def _not_in_open_window(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.in_open_window.is_empty():
            return rows
        # A deletion can have the id and the time of its post.
        known = self.in_open_window.drop_nulls("id").with_columns(is_post=True)
        rows = rows.with_columns(is_post=_IS_POST)
        return rows.join(known, known.columns, "anti", nulls_equal=True, maintain_order="left").drop("is_post")

    def _not_counted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """An id that other posts may share, such as a row's number, has another `IDENTITY` and so is never found."""
        if not rows.select((self._counted_until >= _TIME).any()).item():
            return rows
        keys = rows.select(pl.when(self._counted_until >= _TIME).then(repeats.IDENTITY)).to_series()
        is_fresh = np.ones(len(rows), bool)
        is_fresh[keys.is_not_null().to_numpy()] = ~self._counted.holds(hash_ids(keys.drop_nulls()))
        return rows.filter(is_fresh)

    def _not_taken(self, batch: Batch, taken: Taken) -> Batch:
        rows_taken, bad_taken = taken.pop(self.fingerprint, (0, 0))
        rows = batch.posts[max(0, rows_taken - self._rows_read) :]
        rejected = batch.rejected[max(0, bad_taken - self._bad_read) :]
        self._counts["known"] += len(batch.posts) - len(rows)
        self._rows_read += len(batch.posts)
        self._bad_read += len(batch.rejected)
        taken[self.fingerprint] = max(rows_taken, self._rows_read), max(bad_taken, self._bad_read)
        for oldest in list(taken)[:-INPUTS_REMEMBERED]:
            del taken[oldest]
        return replace(batch, posts=rows, rejected=rejected, dropped=batch.dropped.copy())

    def _set_aside(self, rows: pl.DataFrame, reason: str, detail: str) -> list[Rejected]:
        self._counts[reason] += len(rows)
        records = map(orjson.dumps, rows.drop("key").to_dicts())
        return [Rejected(self._source, None, reason, detail, record.decode()) for record in records]


def _is_future() -> pl.Expr:
    """Such a post would close every window up to its own, and the posts that are still to come would be too old."""
    return time.time() + CLOCK_SKEW < _TIME
