"""Results as the bytes that a command prints: a table, JSON Lines or CSV."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from upwell.output import spreadsheet
from upwell.output.story_table import story_table, summary_table
from upwell.output.window_table import window_table

Printer = Callable[[Sequence[Any]], bytes]


@dataclass(frozen=True)
class Printable:
    """One kind of result: how some are shown as tables, and the columns and rows of one in a CSV file."""

    tables: Callable[[Sequence[Any]], Iterable[str]]
    columns: Sequence[str]
    rows: Callable[[Any], Iterable[Mapping[str, Any]]]

    def printer(self, format: str) -> Printer:
        """A function that is given the results as they come."""
        if format == "jsonl":
            return lambda results: b"".join(orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in results)
        if format == "table":
            return lambda results: "".join(f"{table}\n" for table in self.tables(results)).encode()
        header = iter([spreadsheet.csv_header(self.columns)])
        return lambda results: (
            next(header, b"") + spreadsheet.csv_rows(self.columns, (row for each in results for row in self.rows(each)))
        )


def _story_rows(story: Any) -> list[dict[str, Any]]:
    return [spreadsheet.story_row(story)]


_EXAMPLES = spreadsheet.EXAMPLE_COLUMNS
WINDOWS = Printable(lambda windows: map(window_table, windows), spreadsheet.BURST_COLUMNS, spreadsheet.burst_rows)
STORIES = Printable(lambda messages: map(story_table, messages), spreadsheet.STORY_COLUMNS + _EXAMPLES, _story_rows)
SUMMARY = Printable(
    lambda rows: [summary_table(rows)] if rows else [], spreadsheet.SUMMARY_COLUMNS + _EXAMPLES, _story_rows
)
