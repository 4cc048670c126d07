"""Reads posts from files and from JSON records, in the order in which they are written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from upwell.model.errors import UpwellError
from upwell.model.posts import Batch, Rejected
from upwell.reading.checking import KEYED, Dating, check, times_of
from upwell.reading.choosing import post_layout
from upwell.reading.formats import open_source, read_rows
from upwell.reading.jobs import work_ahead
from upwell.reading.json_lines import JsonLines
from upwell.reading.layouts import NoLayout
from upwell.reading.rows import Rows
from upwell.reading.sources import Source, check_exists
from upwell.reading.times import Times
from upwell.settings.reading import Reading

IDENTITY = pl.when(pl.col("action").is_null()).then(pl.coalesce("key", "id"))  # An action is never a repeat.
_HOPELESS = 50_000  # A file that starts with this many faults and no post is given up.


def read_json_records(records: Sequence[bytes], reading: Reading, source: str, keyed: bool = False) -> Batch:
    """Posts from JSON records of any known shape. A rejected record's line is its place in `records`, from 1.

    With `keyed`, two more columns hold each post's `line`, and the `key` that its repeats share with it.
    """
    rows = JsonLines(source, partial(post_layout, reading=reading), reading).read_records(records)
    times = Times(reading.timezone, reading.date_order, learn=False)  # No record's reading depends on its neighbours.
    batch = check(rows, times_of(rows, times, "time"), times)
    return replace(batch, posts=batch.posts.with_columns(key=IDENTITY) if keyed else batch.posts.drop("key", "line"))


def read_files(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    """The posts of each file in turn. `-` is standard input."""
    return (replace(batch, posts=batch.posts.drop("key")) for batch in read_keyed(paths, reading))


def read_keyed(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    """The same, with a column `key` that is set where a post's id alone does not identify it."""
    for path in paths:
        check_exists(path)
    return _read_all(paths, reading)


def _read_all(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    posts = authors = 0
    for path in paths:
        source = open_source(path, reading)
        try:
            for batch in _unless_unreadable(_read(source, reading)):
                posts += len(batch.posts)
                authors += batch.posts["author"].count()
                yield batch
        except NoLayout as fault:
            raise UpwellError(f"{source.name}: {fault}") from None
    if paths and not posts:
        raise UpwellError(f"no posts with text in {source.name if len(paths) == 1 else 'these files'}")
    if reading.author_field and posts and not authors:
        raise UpwellError(f"no post has a value for --author-field {reading.author_field}")


def checked_posts(stream: Iterator[Rows], reading: Reading) -> Iterator[Batch]:
    times = Times(reading.timezone, reading.date_order)
    dating = Dating(times, "time")

    def checked(rows: Rows) -> list[Batch]:
        batches = (check(rows, created_at, times) for rows, created_at in dating.take(rows))
        return [replace(batch, posts=batch.posts.drop("line")) for batch in batches]

    # One thread, since a block's dates may settle how the next one's are read.
    for batches in work_ahead((partial(checked, rows) for rows in stream), threads=1):
        yield from batches
    dating.finish()


def _read(source: Source, reading: Reading) -> Iterator[Batch]:
    yield from checked_posts(read_rows(source, partial(post_layout, reading=reading), reading), reading)
    if source.cut_off:
        yield Batch(KEYED.to_frame(), [Rejected(source.name, None, "malformed", "the compressed data is cut off", "")])


def _unless_unreadable(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Hold back a file's faults until it has given a post, so that a wholly unreadable file is one error."""
    start = Batch(KEYED.to_frame())
    for batch in batches:
        start.rejected += batch.rejected
        start.dropped += batch.dropped
        if len(batch.posts):
            yield replace(start, posts=batch.posts)
            yield from batches
            return
        if len(start.rejected) > _HOPELESS:
            break
    if start.rejected:
        first = start.rejected[0]
        raise UpwellError(
            f"{first.source} has no readable post; {f'line {first.line}: ' * bool(first.line)}{first.detail}"
        )
    yield start
