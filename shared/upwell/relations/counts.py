"""Days from a table of `day,term,count` rows."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

import polars as pl

from upwell.model.days import Day
from upwell.model.errors import UpwellError
from upwell.model.rules import Rules

COLUMNS = ["day", "term", "count"]
LARGEST_COUNT = 10**12
# 50.000 is fifty thousand in much of the world. 50.0, as pandas writes a count, can only be fifty.
_GROUPED = r"^\s*\+?[1-9][0-9]{0,2}[.,][0-9]{3}\s*$"


def checked_counts(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    """Rows of text, with their `line`, as typed counts. A bad row would distort its day's total, so it is an error."""
    number = pl.col("count").str.strip_chars().cast(pl.Float64, strict=False)
    typed = rows.with_columns(pl.col("term").str.strip_chars().str.normalize("NFC").replace("", None), number=number)
    grouped = pl.col("count").str.contains(_GROUPED)
    whole = pl.col("number").is_between(0, LARGEST_COUNT) & (pl.col("number") % 1 == 0) & ~grouped
    bad = typed.filter(pl.any_horizontal(pl.col("day", "term").is_null(), ~whole.fill_null(False)))
    for line, day, term, count in bad.select("line", *COLUMNS).iter_rows():
        fault = "no day" if not day else "no term" if not term else f"{count or ''!r:.40} is not a count of 0 or more"
        if day and term and re.search(_GROUPED, count or ""):
            fault = f"{count!r:.40} could be thousands or a decimal; write counts with digits only"
        raise UpwellError(f"{source}, line {line}: {fault}")
    return typed.select("day", "term", count=pl.col("number").cast(pl.Int64))


def days_of_counts(tables: Iterable[pl.DataFrame], day_count: int, until: date | None, rules: Rules) -> Iterator[Day]:
    """The last `day_count` days. Rows for one term and day add up, and a day's total is the sum of its rows."""
    day = pl.col("day")
    recent = day.cast(pl.Int32) > day.cast(pl.Int32).max() - day_count
    kept = [table.filter(day <= (until or date.max), pl.col("count") > 0).filter(recent) for table in tables]
    if not kept:
        return
    rows = pl.concat(kept).filter(recent).group_by("day", "term").agg(pl.sum("count"))
    terms = rows.select("term").unique().sort("term").with_row_index("key").cast({"key": pl.UInt64})
    for (when,), counts in rows.sort("day").group_by("day", maintain_order=True):
        yield Day(str(when), int(counts["count"].sum()), terms.join(counts, on="term").drop("day"), rules=rules)
