"""Reads Parquet. A row's number stands in for its line."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from upwell.model.errors import UpwellError
from upwell.reading import layouts
from upwell.reading.rows import Rows
from upwell.reading.sources import Source


def column_names(source: Source) -> list[str]:
    with _opened(source) as file:
        return list(file.schema_arrow.names)


def read_parquet(source: Source, choose: layouts.Chooser) -> Iterator[Rows]:
    with _opened(source) as file:
        layout = choose(file.schema_arrow.names)
        first = 1
        for batch in file.iter_batches(32_768, columns=sorted({path[0] for path in layout.paths.values()})):
            frame = pl.DataFrame(batch)
            columns = {name: _strings(frame, path) for name, path in layout.paths.items()}
            yield Rows(source.name, layout.apply(columns, pl.int_range(first, first + len(frame), eager=True)))
            first += len(frame)


@contextmanager
def _opened(source: Source) -> Iterator[ParquetFile]:
    try:
        with ParquetFile(source.seekable(), buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise UpwellError(f"{source.name} cannot be read as Parquet: {error}") from None


def _strings(frame: pl.DataFrame, path: layouts.Path) -> pl.Series:
    column = frame[path[0]]
    for key in path[1:]:
        if column.dtype == pl.Struct and key in column.struct.fields:
            column = column.struct.field(key)
        elif column.dtype == pl.List and key.isdecimal():
            column = column.list.get(int(key), null_on_oob=True)
        else:
            column = column.clear(len(frame))
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype.is_nested():
        return pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    return column.cast(pl.String)
