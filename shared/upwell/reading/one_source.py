"""Makes the posts of one file or table from its rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from upwell.model.posts import Batch, Rejected
from upwell.reading.advice import CHOOSE, FieldsUsed, likely
from upwell.reading.checking import KEYED, Dating, check, without_skipped
from upwell.reading.jobs import work_ahead
from upwell.reading.layouts import NoLayout
from upwell.reading.rows import Rows
from upwell.reading.times import NOT_A_TIME, TIME, Times
from upwell.settings.reading import Reading

# A file that starts with this many faults and no post, or with faults of this size, is given up.
_HOPELESS, _HOPELESS_CHARACTERS = 50_000, 100_000_000


def posts_of(stream: Iterator[Rows], reading: Reading, fields: FieldsUsed) -> Iterator[Batch]:
    """Batches in `KEYED`. Raises NoLayout if the rows have faults and no post."""
    return _unless_unreadable(_with_actions_dated(_checked(stream, reading, fields)))


def _checked(stream: Iterator[Rows], reading: Reading, fields: FieldsUsed) -> Iterator[Batch]:
    times = Times(reading.timezone, reading.date_order)
    dating = Dating(times, "time")

    def checked(rows: Rows, created_at: pl.Series) -> Batch:
        batch = check(rows, created_at, times)
        posts = batch.posts.drop("line")
        fields.add(rows, posts)
        if posts.is_empty() and (others := likely("time", rows.sample, [column for _, column in rows.used])):
            advice = f"; name another field with --time-field (likely: {', '.join(others)})"
            batch.rejected = [
                replace(each, detail=each.detail + advice * each.detail.endswith(NOT_A_TIME)) for each in batch.rejected
            ]
        return replace(batch, posts=posts)

    def take(rows: Rows) -> list[Batch]:
        return [checked(*dated) for dated in dating.take(without_skipped(rows))]

    # One thread, since a block's dates may settle how the next one's are read.
    for batches in work_ahead((partial(take, rows) for rows in stream), threads=1):
        yield from batches
    dating.finish()


def _with_actions_dated(batches: Iterator[Batch]) -> Iterator[Batch]:
    """An action with no time takes the latest time before it, so that it follows its post, or else the first after."""
    latest, waiting = None, KEYED.to_frame()
    for batch in batches:
        posts = pl.concat([waiting, batch.posts]) if len(waiting) else batch.posts
        times = posts["created_at"].to_physical()
        if times.has_nulls():
            so_far = pl.concat([pl.Series([latest], dtype=pl.Int64), times]).cum_max().forward_fill().backward_fill()
            posts = posts.with_columns(times.fill_null(so_far[1:]).cast(TIME))
        latest = max((time for time in (latest, times.max()) if isinstance(time, int)), default=None)
        posts, waiting = (posts.clear(), posts) if latest is None else (posts, waiting.clear())
        yield replace(batch, posts=posts)
    if len(waiting):
        raise NoLayout("its actions have no time, and it has no post to take one from; give each a created_at")


def _unless_unreadable(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Hold back a file's faults until it has given a post, so that a wholly unreadable file is one error."""
    rejected, dropped, characters = list[Rejected](), Counter[str](), 0
    for batch in batches:
        rejected += batch.rejected
        dropped += batch.dropped
        if len(batch.posts):
            yield Batch(batch.posts, rejected, dropped)
            yield from batches
            return
        characters += sum(len(fault.record) for fault in batch.rejected)
        if len(rejected) > _HOPELESS or characters > _HOPELESS_CHARACTERS:
            break
    if rejected:
        line, detail = rejected[0].line, rejected[0].detail
        raise NoLayout(f"no readable post; line {line}: {detail}", ambiguous=CHOOSE in detail)
    yield Batch(KEYED.to_frame(), dropped=dropped)
