"""Finds the header of a CSV file or its relatives, and its delimiter."""

import csv
import re
from dataclasses import dataclass

from upwell.reading.layouts import Ambiguous, Chooser, Layout, NoLayout, plain
from upwell.reading.platforms import SENTIMENT140_HEADER
from upwell.settings.reading import Reading

_DELIMITERS = ",\t;|"
_TITLE_LINES = 30  # How far down a header is looked for.
_SENTIMENT140_ROW = re.compile(r'"?[024]"?(.)"?\d+"?\1"?\w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}"?\1')


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    spaced: bool  # Whether a space follows each delimiter.
    line: int  # 0 where the file has none.
    layout: Layout


def find_header(head: bytes, choose: Chooser, reading: Reading) -> Header:
    """The first line that, split at some delimiter, has the names that `choose` needs."""
    lines = [line.decode(errors="replace") for line in head[:200_000].splitlines()[:_TITLE_LINES]]
    first = next((line for line in lines if line.strip()), "")
    if row := _SENTIMENT140_ROW.match(first):
        return Header(SENTIMENT140_HEADER, row[1], False, 0, choose(SENTIMENT140_HEADER))
    faults: list[tuple[int, NoLayout]] = []
    for number, line in enumerate(lines, 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            try:
                return _checked(Header(names, delimiter, f"{delimiter} " in line, number, choose(names)))
            except Ambiguous:
                raise
            except NoLayout as fault:
                faults.append((len(names) if number <= 5 else 0, fault))
    if (reading.text_field or "").isdecimal():
        delimiter = max(_DELIMITERS, key=first.count)
        names = [str(number) for number, _ in enumerate(next(csv.reader([first], delimiter=delimiter)), 1)]
        return Header(names, delimiter, False, 0, choose(names))
    widest = max((width for width, _ in faults), default=0)
    raise next((fault for width, fault in faults if width > widest / 2), NoLayout("no header"))


def _checked(header: Header) -> Header:
    for path in header.layout.paths.values():
        if header.names.count(path[0]) > 1 and plain(path[0]) not in ("id", "url", "lang"):
            raise Ambiguous(f"two columns are called {path[0]}; rename one")
    return header
