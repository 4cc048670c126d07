"""Reads posts from a table that is already in memory."""

from collections.abc import Callable
from typing import Any

import polars as pl

from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA, Batch
from upwell.reading.checking import KEYED
from upwell.reading.choosing import post_layout
from upwell.reading.files import IDENTITY, _unless_unreadable, checked_posts
from upwell.reading.layouts import NoLayout
from upwell.reading.rows import Rows
from upwell.reading.sorting import ORDER, is_ordered
from upwell.settings.reading import Reading

_NAME = "the table"


def read_table(table: Any, reading: Reading, report: Callable[[Batch], object] = lambda batch: None) -> pl.DataFrame:
    """The posts that a file of the table's rows gives, in `SCHEMA`. `report` is told what was left out."""
    from upwell.reading.parquet import _strings

    frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    if frame.schema == SCHEMA and not any(frame[name].has_nulls() for name in ("created_at", "text")):
        return frame if is_ordered(frame) else frame.sort([name for name in ORDER if name in SCHEMA])
    try:
        layout = post_layout(frame.columns, reading)
    except NoLayout as fault:
        raise UpwellError(f"{_NAME}: {fault}") from None
    columns = {name: _strings(frame, path) for name, path in layout.paths.items()}
    rows = Rows(_NAME, layout.apply(columns, pl.int_range(1, len(frame) + 1, eager=True)))
    batches = list(_unless_unreadable(checked_posts(iter([rows]), reading)))
    for batch in batches:
        report(Batch(rejected=batch.rejected, dropped=batch.dropped))
    posts = pl.concat([KEYED.to_frame(), *(batch.posts for batch in batches)]).sort(ORDER)
    return posts.filter(IDENTITY.is_null() | IDENTITY.is_first_distinct()).drop("key")
