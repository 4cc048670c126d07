"""Reads posts from a table that is already in memory."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA, Batch
from upwell.reading.advice import FieldsUsed
from upwell.reading.checking import KEYED
from upwell.reading.choosing import post_layout
from upwell.reading.columnar import read_frame
from upwell.reading.json_paths import as_strings
from upwell.reading.layouts import NoLayout
from upwell.reading.one_source import posts_of
from upwell.reading.repeats import IDENTITY
from upwell.reading.sorting import in_order
from upwell.settings.reading import Reading

_NAME = "the table"


def read_table(table: Any, reading: Reading, report: Callable[[Batch], object] = lambda batch: None) -> pl.DataFrame:
    """The posts that a file of a Polars, pandas or Arrow table's rows gives, in `SCHEMA` and in the same order.

    `report` is given what was left out, and the notes. A table with all of `SCHEMA`'s columns has been read before, and
    its posts may share an id, as those of two chats do. It loses only rows that are the same throughout.
    """
    frame, fields = _as_frame(table), FieldsUsed()
    if frame.is_empty():
        return SCHEMA.to_frame()
    batches = []
    if frame.schema == SCHEMA and not frame["created_at"].has_nulls() and not frame["text"].has_nulls():
        posts = frame
    else:
        try:
            batches = list(
                posts_of(iter([read_frame(frame, _NAME, partial(post_layout, reading=reading))]), reading, fields)
            )
        except NoLayout as fault:
            raise UpwellError(f"{_NAME}: {fault}") from None
        posts = pl.concat([KEYED.to_frame(), *(batch.posts for batch in batches)])
    posts = in_order(posts)
    if set(SCHEMA).issubset(frame.columns):
        same = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in SCHEMA)
        kept = posts.remove(same, pl.col("id").is_not_null(), pl.col("action").is_null())
    else:
        kept = posts.filter(IDENTITY.is_null() | IDENTITY.is_first_distinct())
    dropped = sum((batch.dropped for batch in batches), +Counter(repeat=len(posts) - len(kept)))
    rejected = [fault for batch in batches for fault in batch.rejected]
    report(Batch(rejected=rejected, dropped=dropped, notes=fields.notes(reading)))
    return kept.select(SCHEMA.names())


def _as_frame(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table if isinstance(table, pl.DataFrame) else table.collect()
    if not hasattr(table, "reset_index"):
        return pl.DataFrame(table)
    # pandas, whose index may be the time, and whose columns may each hold values of several types.
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return pl.DataFrame(
        {str(name): _from_pandas(column) for name, column in (table.reset_index(named) if named else table).items()}
    )


def _from_pandas(column: Any) -> pl.Series:
    import pyarrow as pa

    try:
        return pl.Series(pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError, UnicodeError):
        return as_strings(
            [None if gap else str(value) for value, gap in zip(column, column.isna(), strict=True)], False
        )
