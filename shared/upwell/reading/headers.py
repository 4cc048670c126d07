"""Finds the header of a table, and the delimiter of a CSV file or its relatives."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

from upwell.reading.advice import TIME_LIKE
from upwell.reading.layouts import Chooser, Layout, NoLayout, Record, plain

TITLE_LINES = 30  # How far down a header is looked for.
_DELIMITERS = ",\t;|"
_SENTIMENT140_ROW = re.compile(r'"?[024]"?(.)"?\d+"?\1"?\w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}"?\1')
_SENTIMENT140_NAMES = ["sentiment140", "id", "date", "query", "user", "text"]


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    spaced: bool  # Whether a space follows each delimiter.
    line: int  # 0 where the file has none.
    layout: Layout
    sample: Record


def find_header(head: bytes, choose: Chooser) -> Header:
    """The first line that, split at some delimiter, has the names that `choose` needs."""
    lines = [line[:100_000].decode(errors="replace") for line in head[:200_000].splitlines()[:200]]
    first = next((line for line in lines if line.strip()), "")
    if row := _SENTIMENT140_ROW.match(first):
        return Header(_SENTIMENT140_NAMES, row[1], False, 0, choose(dict.fromkeys(_SENTIMENT140_NAMES)), {})
    headers, faults = [], []
    for delimiter in sorted(_DELIMITERS, key=first.count, reverse=True):
        # Lines of titles may hold stray quotes, so each line is split by itself.
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines]
        try:
            at, sample, layout = find_names(rows, choose)
            names, spaced = (rows[at], f"{delimiter} " in lines[at]) if at >= 0 else (list(sample), False)
            headers.append(Header(names, delimiter, spaced, at + 1, layout, sample))
            if at == 0:
                break
        except NoLayout as fault:
            faults.append((fault.ambiguous, _usual_width(rows), fault))
    if not headers:
        raise max(faults, key=lambda each: each[:2])[2]
    return min(headers, key=lambda header: (header.line or TITLE_LINES + 1, -len(header.names)))


def find_names(rows: list[list[str]], choose: Chooser) -> tuple[int, Record, Layout]:
    """The place of the header among a table's first rows, a value for each of its names, and their layout.

    The place is -1 if there is no header, and the columns then go by their numbers.
    """
    for at, names in enumerate(rows[:TITLE_LINES]):
        try:
            layout = choose(sample := _sample(names, rows[at + 1 :]))
        except NoLayout as fault:
            if fault.ambiguous:
                raise
            continue
        for path in layout.paths.values():
            if names.count(path[0]) > 1 and plain(path[0]) not in ("id", "url", "lang", "name"):
                raise NoLayout(f"two columns are called {path[0]}; rename one", ambiguous=True)
        return at, sample, layout
    width = _usual_width(rows)
    at = next((at for at, row in enumerate(rows) if len(row) == width and sum(map(bool, row)) > width / 2), 0)
    numbered = _sample([str(number + 1) for number in range(width)], rows[at:])
    with suppress(NoLayout):
        return -1, numbered, choose(numbered)
    # What is left is to fail on the likeliest names, so that the advice is about them.
    is_data = not rows or any(map(TIME_LIKE.match, rows[at]))
    return at, {}, choose(numbered if is_data else _sample(rows[at], rows[at + 1 :]))


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells in a row. Texts that run over several lines make narrower ones."""
    widths = [len(row) for row in rows if row]
    return max(set(widths), key=lambda width: (widths.count(width) * (width - 1), width), default=0)


def _sample(names: list[str], rows: list[list[str]]) -> Record:
    """The first value of each column."""
    columns = zip_longest(*islice((row for row in rows if len(row) >= len(names)), 50))
    return dict.fromkeys(names) | {
        name: next(filter(None, cells), None) for name, cells in zip(names, columns, strict=False)
    }
