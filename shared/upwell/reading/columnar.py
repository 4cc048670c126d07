"""Reads tables whose columns have types: Parquet, Feather, workbooks and frames. A row's number stands for its line."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from upwell.model.errors import UpwellError
from upwell.reading.headers import TITLE_LINES, find_names
from upwell.reading.json_paths import as_strings
from upwell.reading.layouts import Chooser, Layout, NoLayout, Path, Record
from upwell.reading.recipes import any_of
from upwell.reading.rows import Rows
from upwell.reading.sources import ARROW_STREAM_MARK, Source

_BLOCK_BYTES = 8 << 20
_SAMPLE_ROWS = 50
_QUIET = logging.NullHandler()  # Without a handler, fastexcel prints a warning for each empty column.
_PARQUET_ROWS = 512  # The file does not say how large its rows are once decoded, so few are asked for at a time.


def read_frame(frame: pl.DataFrame, name: str, choose: Chooser, first: int = 1) -> Rows:
    sample = _sample(frame)
    rows = rows_of(frame, choose(sample), Rows(name, sample=sample), first)
    if "text" in rows.frame and rows.frame["text"].has_nulls():  # As in CSV, an empty cell or row is no fault.
        is_empty = pl.all_horizontal(pl.col("text", "time", "id", "action").is_null())
        rows.frame = rows.frame.remove(is_empty).with_columns(pl.col("text").fill_null(""))
    return rows


def read_parquet(source: Source, choose: Chooser) -> Iterator[Rows]:
    from pyarrow.parquet import ParquetFile

    with _read_as("Parquet", source), ParquetFile(source.seekable(), buffer_size=1 << 20, pre_buffer=False) as file:
        sample = _sample(pl.DataFrame(next(file.iter_batches(_SAMPLE_ROWS), file.schema_arrow.empty_table())))
        layout, first = choose(sample), 1
        wanted = sorted({path[0] for path in layout.paths.values()})
        for frame in _blocks(file.iter_batches(_PARQUET_ROWS, columns=wanted)):
            yield rows_of(frame, layout, Rows(source.name, sample=sample), first)
            first += len(frame)


def read_feather(source: Source, choose: Chooser) -> Iterator[Rows]:
    from pyarrow.ipc import open_file, open_stream

    is_stream = source.head.startswith(ARROW_STREAM_MARK)
    with _read_as("Feather", source), (open_stream if is_stream else open_file)(source.seekable()) as file:
        first = 1
        for frame in _blocks(file if is_stream else map(file.get_batch, range(file.num_record_batches))):
            yield read_frame(frame, source.name, choose, first)
            first += len(frame)


def read_workbook(source: Source, choose: Chooser) -> Iterator[Rows]:
    """Every sheet that has the columns, below any lines of titles."""
    import fastexcel

    logging.getLogger("fastexcel").addHandler(_QUIET)
    faults, found = list[NoLayout](), False
    with _read_as("a workbook", source, fastexcel.FastExcelError):
        book = fastexcel.read_excel(source.whole())
        for sheet in book.sheet_names:
            load = partial(book.load_sheet, sheet)
            top = load(header_row=None, skip_rows=0, n_rows=TITLE_LINES + _SAMPLE_ROWS, dtypes="string")
            try:
                at, _, _ = find_names([[cell or "" for cell in row] for row in top.to_polars().rows()], choose)
            except NoLayout as fault:
                if fault.ambiguous:
                    raise
                faults += [fault] if top.height else []
                continue
            frame = load(header_row=at if at >= 0 else None, skip_rows=0, schema_sample_rows=None).to_polars()
            if at < 0:
                frame.columns = [str(number + 1) for number in range(frame.width)]
            name = source.name + f", sheet {sheet}" * (len(book.sheet_names) > 1)
            yield read_frame(pl.DataFrame(list(map(_as_shown, frame))), name, choose, at + 2)
            found = True
    if faults and not found:
        raise faults[0]


def rows_of(frame: pl.DataFrame, layout: Layout, rows: Rows, first: int) -> Rows:
    """`rows`, filled from a table's columns. Times that have their own type keep it."""
    format = layout.format
    columns = {name: column for name, path in layout.paths.items() if (column := _at(frame, path)).count()}
    typed = [
        name for name in columns if columns[name].dtype == pl.Datetime and format.recipes.get("time") == any_of(name)
    ]
    strings = {name: _strings(column, format.columns[name]) for name, column in columns.items() if name not in typed}
    rows.fill(format, pl.DataFrame(strings | {"#": pl.Series(np.arange(len(frame)) + first)}))
    for name in typed:
        rows.frame = rows.frame.with_columns(time=columns[name])
        rows.used.append(("time", name))
    return rows


def _at(frame: pl.DataFrame, path: Path) -> pl.Series:
    column = frame[path[0]]
    for key in path[1:]:
        if column.dtype == pl.Struct and key in column.struct.fields:
            column = column.struct.field(key)
        elif column.dtype == pl.List and key.isdecimal():
            column = column.list.get(int(key), null_on_oob=True)
        else:
            return column.clear()
    return column


def _strings(column: pl.Series, as_json: bool) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Duration or (column.dtype == pl.Boolean and not as_json):
        return as_strings(column.to_list(), as_json)
    if column.dtype.is_float():  # A column of whole numbers becomes one of floats where it has a gap.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column if column.dtype == pl.String else column.cast(pl.String)


def _as_shown(column: pl.Series) -> pl.Series:
    """A workbook keeps a day as its midnight, and a time of day on a day in 1899."""
    if column.dtype != pl.Datetime:
        return column
    if (column.dt.year() < 1900).all():
        return column.dt.time()
    return column.dt.date() if (column == column.dt.truncate("1d")).all() else column


def _sample(frame: pl.DataFrame) -> Record:
    """A record with an early value of each column."""
    sample: Record = {}
    for column in frame.head(_SAMPLE_ROWS):
        values = (
            [_sample(column.struct.unnest())] if column.dtype == pl.Struct else column.drop_nulls().head(1).to_list()
        )
        sample[column.name] = values[0] if values else None
    return sample


def _blocks(batches: Iterable[Any]) -> Iterator[pl.DataFrame]:
    """Arrow's batches, cut or joined to about one size in bytes."""
    import pyarrow as pa

    held, size = [], 0.0
    for batch in batches:
        row_bytes = batch.nbytes / max(len(batch), 1) + 100
        step = int(_BLOCK_BYTES / row_bytes) + 1
        for start in range(0, len(batch), step):
            held.append(batch.slice(start, step))
            size += row_bytes * len(held[-1])
            if size >= _BLOCK_BYTES:
                yield pl.DataFrame(pa.Table.from_batches(held))
                held, size = [], 0
    if held:
        yield pl.DataFrame(pa.Table.from_batches(held))


@contextmanager
def _read_as(kind: str, source: Source, *errors: type[Exception]) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, pl.exceptions.PolarsError, *errors) as error:
        raise UpwellError(f"{source.name} cannot be read as {kind}: {str(error).splitlines()[0]}") from None
