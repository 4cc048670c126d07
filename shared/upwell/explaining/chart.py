"""An explanation as text for a terminal: a few sentences, then a chart or a table."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from upwell.explaining.reasons import REASONS
from upwell.output.display import printable

ROWS, WIDTH, STORIES_NAMED = 40, 30, 5
Row = dict[str, Any]


def chart(term: str, explanation: pl.DataFrame) -> str:
    """A bar for each window. Where they are too many, each bar is the most notable window of a stretch."""
    each = -(-len(explanation) // ROWS) or 1
    stretches = explanation.with_columns(stretch=pl.int_range(pl.len()) // each)
    shown = _most_notable_first(stretches).unique("stretch", keep="first").sort("window_start")
    tallest = shown.select(pl.max_horizontal(pl.col("voices", "expected").max(), 1)).item()
    lines = [f"{_figures(row)}  {_bar(row, tallest)}  {_why(row)}" for row in shown.iter_rows(named=True)]
    legend = "The bar is the voices, and | marks those expected."
    if each > 1:
        legend += f" Each row is the most notable of {each} windows; --format table has all."
    return _page(term, explanation, [f"{_HEADING}  {'':{WIDTH + 1}}  why", *lines, "", legend])


def table(term: str, explanation: pl.DataFrame) -> str:
    lines = [f"{_figures(row)}  {_why(row)}" for row in explanation.iter_rows(named=True)]
    return _page(term, explanation, [f"{_HEADING}  why", *lines])


def _page(term: str, explanation: pl.DataFrame, body: list[str]) -> str:
    if explanation.is_empty():
        return "There is no window with posts."
    return "\n".join(map(printable, [*_summary(term, explanation), "", *body]))


def _most_notable_first(rows: pl.DataFrame) -> pl.DataFrame:
    order = [pl.col("rank").is_not_null(), pl.col("reason") == "copies", "score", "voices", "posts"]
    return rows.sort(order, descending=True, nulls_last=True, maintain_order=True)


def _summary(term: str, explanation: pl.DataFrame) -> Iterator[str]:
    listed, windows = explanation.filter(pl.col("rank").is_not_null()), f"{len(explanation):,}"
    if len(listed):
        first = listed.row(0, named=True)
        yield (
            f'"{term}" was listed in {len(listed):,} of {windows} windows, '
            f'first at {_time(first)} UTC, as "{first["listed_as"]}" at rank {first["rank"]}.'
        )
    else:
        best = _most_notable_first(explanation).row(0, named=True)
        where = f"At {_time(best)} UTC, its best window, " if best["posts"] or best["voices"] else "In each, "
        yield f'"{term}" was listed in none of {windows} windows. {where}{REASONS[best["reason"]]}.'
    stories = explanation.drop_nulls("story").unique("story", keep="first", maintain_order=True)
    for row in stories.head(STORIES_NAMED).iter_rows(named=True):
        yield f'From {_time(row)} it was part of the story "{row["story_title"]}" ({row["story"]}).'
    if len(stories) > STORIES_NAMED:
        yield f"It was part of {len(stories) - STORIES_NAMED} more."


_HEADING = f"{'window (UTC)':19} {'posts':>7} {'voices':>7} {'expected':>8} {'score':>7}"


def _time(row: Row) -> str:
    return f"{row['window_start']:%Y-%m-%d %H:%M:%S}"


def _figures(row: Row) -> str:
    def shown(name: str, form: str) -> str:
        return "-" if row[name] is None else format(row[name], form)

    score = shown("score", ".2g" if 0 < (row["score"] or 0) < 0.1 else ",.1f")
    return f"{_time(row)} {shown('posts', ','):>7} {shown('voices', ','):>7} {shown('expected', ',.1f'):>8} {score:>7}"


def _bar(row: Row, tallest: float) -> str:
    cells = list(("█" * -int(-(row["voices"] or 0) * WIDTH // tallest)).ljust(WIDTH + 1))
    if row["expected"] is not None and (mark := round(row["expected"] * WIDTH / tallest)):
        cells[mark] = "|"
    return "".join(cells)


def _why(row: Row) -> str:
    # Post text comes last, so that wide and right-to-left scripts cannot disturb the columns.
    why = {"listed": f"listed at rank {row['rank']}", "in a phrase": f'rank {row["rank"]} as "{row["listed_as"]}"'}
    story = f"; story: {row['story_title'] or row['story']}" if row["story"] else ""
    return f"{why.get(row['reason'], row['reason'])}{story}"
