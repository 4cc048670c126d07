"""Recent days from files of posts or of counts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from upwell.model.days import WITHDRAWN, Day
from upwell.model.errors import UpwellError
from upwell.model.posts import Batch
from upwell.reading import read_columns, read_in_order
from upwell.relations.counts import COLUMNS, checked_counts, days_of_counts
from upwell.relations.daily_counts import count_days
from upwell.relations.recent import RecentDays
from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell.stages.withdrawals import is_withdrawn, withdrawals_in
from upwell.text.rule_files import RuleFiles


def read_days(
    paths: Sequence[str],
    day_count: int,
    until: date | None,
    reading: Reading,
    filtering: Filtering,
    word_lists: WordLists,
    watch: Callable[[Iterator[Batch]], Iterator[Batch]] = iter,
) -> RecentDays:
    """The `day_count` days that end with `until`, or with the last day. `watch` sees the posts as they are read."""
    tables = {path: rows for path in paths if (rows := read_columns(path, COLUMNS, reading, dates=["day"])) is not None}
    if not tables:
        return days_of_posts(watch(read_in_order(paths, reading)), day_count, until, filtering, word_lists)
    if others := [path for path in paths if path not in tables]:
        raise UpwellError(f"{next(iter(tables))} holds counts but {others[0]} does not; give only counts or only posts")
    counts = (checked_counts(rows, path) for path, table in tables.items() for rows in table)
    return _recent(days_of_counts(counts, day_count, until, RuleFiles(word_lists).current()), day_count, until)


def days_of_posts(
    batches: Iterable[Batch], day_count: int, until: date | None, filtering: Filtering, word_lists: WordLists
) -> RecentDays:
    """The same, from posts that are in time order. Their samples hold the text of the posts that may be quoted."""
    withdrawn = [WITHDRAWN.to_frame()]

    def noting_withdrawals() -> Iterator[Batch]:
        for batch in batches:
            if batch.posts["action"].count():
                withdrawn.append(withdrawals_in(batch.posts))
            yield batch

    days = count_days(
        _within(noting_withdrawals(), day_count, until), filtering, word_lists, day_count, keeps_text=True
    )
    # A post may be withdrawn after the last day, which only the whole input shows.
    recent, gone = _recent(days, day_count, until), pl.concat(withdrawn)
    return _recent((_unquoted(day, gone) for day in recent.days), day_count, until) if len(gone) else recent


def _unquoted(day: Day, withdrawn: pl.DataFrame) -> Day:
    assert day.sample is not None
    posts = day.sample.posts.with_columns(pl.when(~is_withdrawn(day.sample.posts, withdrawn)).then("text"))
    return replace(day, sample=replace(day.sample, posts=posts))


def _recent(days: Iterable[Day], day_count: int, until: date | None) -> RecentDays:
    recent = RecentDays(day_count)
    for day in days:
        if until is None or (until - date.fromisoformat(day.day)).days < day_count:
            recent.add(day)
    return recent


def _within(batches: Iterable[Batch], day_count: int, until: date | None) -> Iterator[Batch]:
    """Spares the work of counting days that are not wanted."""
    for batch in batches:
        if until:
            age = until - pl.col("created_at").dt.date()
            batch = replace(batch, posts=batch.posts.filter(age.is_between(timedelta(0), timedelta(day_count - 1))))
        yield batch
