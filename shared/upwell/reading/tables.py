"""Reads tables that hold something other than posts, with the same formats and dates."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from upwell.model.errors import UpwellError
from upwell.reading.checking import Dating
from upwell.reading.choosing import post_layout
from upwell.reading.formats import read_rows
from upwell.reading.layouts import Format, Layout, NoLayout, Record, bind, locate
from upwell.reading.recipes import any_of
from upwell.reading.rows import Rows
from upwell.reading.sources import Source, open_source, set_back
from upwell.reading.times import Times
from upwell.settings.reading import Reading


def read_columns(
    path: str, names: Sequence[str], reading: Reading, dates: Sequence[str] = (), optional: Sequence[str] = ()
) -> Iterator[pl.DataFrame] | None:
    """Frames of `names`, `optional` and `line`: strings, or dates for those in `dates`. A faulty row is an error.

    None if the file does not have those columns, in which case it can still be read as posts. A table that lacks just
    one of them and holds no posts is an error.
    """
    format = Format({name: any_of(name, through="trimmed") for name in (*names, *optional)})

    def choose(record: Record) -> Layout:
        layout = bind(format, record)
        if not all(name in layout.paths for name in names):
            raise NoLayout(f"the fields should be {', '.join(names)}")
        return layout

    def probe(record: Record) -> Layout:
        missing = [name for name in names if not locate(name, record)]
        if len(missing) == 1 and not _holds_posts(record, reading):
            raise UpwellError(f"{source.name} has no column {missing[0]}; it needs {', '.join(names)}")
        return choose(record)

    if path != "-" and Path(path).is_dir():
        return None
    source = open_source(path, reading.encoding)
    try:
        has_columns = any("line" in rows.frame for rows in read_rows(source.start(20_000), probe))
    except NoLayout:
        has_columns = False
    if not has_columns:
        set_back(path, source)
        return None
    stream = _sound(read_rows(source, choose), source)
    for name in dates:
        stream = _with_days(stream, name, reading)
    return (rows.frame for rows in stream)


def _holds_posts(record: Record, reading: Reading) -> bool:
    try:
        post_layout(record, reading)
    except NoLayout as fault:
        return fault.ambiguous
    return True


def _sound(stream: Iterator[Rows], source: Source) -> Iterator[Rows]:
    for rows in stream:
        for fault in rows.rejected:
            raise UpwellError(f"{fault.source}, line {fault.line}: {fault.detail}")
        if len(rows.frame):
            yield rows
    if source.cut_off:
        raise UpwellError(f"{source.name}: the compressed data is cut off")


def _with_days(stream: Iterator[Rows], name: str, reading: Reading) -> Iterator[Rows]:
    dating = Dating(Times("UTC", reading.date_order), name)  # A day is a label, which no zone should move.
    for rows, parsed in chain.from_iterable(map(dating.take, stream)):
        for written, line in rows.frame.filter(parsed.is_null()).select(name, "line").head(1).iter_rows():
            raise UpwellError(f"{rows.source}, line {line}: the {name} {(written or '')[:60]!r} is not a date")
        rows.frame = rows.frame.with_columns(parsed.dt.date().alias(name))
        yield rows
    dating.finish()
