"""Reads tables that hold something other than posts, with the same formats and dates."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import polars as pl

from upwell.model.errors import UpwellError
from upwell.reading.checking import Dating
from upwell.reading.choosing import post_layout
from upwell.reading.formats import is_json, open_source, read_rows, set_back
from upwell.reading.headers import find_header
from upwell.reading.json_lines import LENIENT
from upwell.reading.layouts import Ambiguous, Chooser, Layout, NoLayout, bind, first_of, locate
from upwell.reading.rows import Rows
from upwell.reading.sources import PARQUET_MARK, Source
from upwell.reading.times import Times
from upwell.settings.reading import Reading


def read_columns(
    path: str, names: Sequence[str], reading: Reading, dates: Sequence[str] = (), optional: Sequence[str] = ()
) -> Iterator[pl.DataFrame] | None:
    """Frames of `names` and `line`: strings, or dates for those in `dates`. A faulty row is an error.

    None if the file does not have those columns, in which case it can still be read as posts. A table that lacks just
    one of them and holds no posts is an error.
    """

    @lru_cache(64)
    def layout_of(found: tuple[str, ...]) -> Layout:
        layout = bind({name: first_of(pl.col(name).str.strip_chars()) for name in (*names, *optional)}, found)
        if not all(name in layout.paths for name in names):
            raise NoLayout(f"the fields should be {', '.join(names)}")
        return layout

    def choose(found: Collection[str]) -> Layout:
        return layout_of(tuple(found))

    def probe(found: Collection[str]) -> Layout:
        missing = [name for name in names if not locate(name, found)]
        if len(missing) == 1 and not _holds_posts(found, reading):
            raise UpwellError(f"{source.name} has no column {missing[0]}; it needs {', '.join(names)}")
        return choose(found)

    source = open_source(path, reading)
    if not _starts_with_layout(source, probe, reading):
        set_back(source)
        return None
    stream = _sound(read_rows(source, choose, reading), source)
    for name in dates:
        stream = _with_days(stream, name, reading)
    return (rows.frame for rows in stream)


def _holds_posts(names: Collection[str], reading: Reading) -> bool:
    try:
        post_layout(names, reading)
    except NoLayout as fault:
        return isinstance(fault, Ambiguous)
    return True


def _starts_with_layout(source: Source, choose: Chooser, reading: Reading) -> bool:
    try:
        if source.head.startswith(PARQUET_MARK):
            from upwell.reading.parquet import column_names

            choose(column_names(source))
        elif is_json(source):
            start = source.head[:100_000].decode(errors="replace")
            choose(LENIENT.raw_decode(start, start.index("{"))[0])
        else:
            find_header(source.head, choose, reading)
    except (ValueError, RecursionError):
        return False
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
