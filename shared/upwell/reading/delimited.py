"""Reads CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

import polars as pl

from upwell.reading.layouts import Ambiguous, Chooser, Layout, NoLayout, plain
from upwell.reading.limits import NOT_UTF8, RECORD_BYTES, TOO_LARGE
from upwell.reading.platforms import SENTIMENT140_HEADER
from upwell.reading.rows import Rows
from upwell.reading.sources import Source, split_lines
from upwell.settings.reading import Reading

_DELIMITERS = ",\t;|"
_TITLE_LINES = 30  # How far down a header is looked for.
_UNDECODED = re.compile("[\udc80-\udcff]")
_TIME_LIKE = re.compile(r"\d{4}|\d[:/.-]\d")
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


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether lines that quotes would join are each a whole row of TSV, with a time in the same column."""
    rows = [line.split("\t") for line in lines if line.strip()]
    whole = all(len(row) == width for row in rows)
    return whole and any(all(map(_TIME_LIKE.search, column)) for column in zip(*rows, strict=True))


class Delimited:
    """Turns the lines below a header into rows."""

    def __init__(self, source: Source, header: Header) -> None:
        self._source, self._header = source, header
        self._least_width = max(at for at, name in enumerate(header.names, 1) if name.strip())
        csv.field_size_limit(RECORD_BYTES)

    def read(self) -> Iterator[Rows]:
        open_record: list[str] = []  # A quoted field that goes on in the next block.
        end = 1
        for first, block in self._source.lines():
            if block is None:
                rows, open_record = self._parse(first - len(open_record), open_record, last=True)
                rows.reject(first, TOO_LARGE, reason="too large")
            else:
                lines = split_lines(block.decode(errors="surrogateescape"))
                end, skipped = first + len(lines), max(0, self._header.line + 1 - first)
                rows, open_record = self._parse(first + skipped - len(open_record), open_record + lines[skipped:])
            yield rows
        yield self._parse(end - len(open_record), open_record, last=True)[0]

    def _parse(self, first: int, lines: list[str], last: bool = False) -> tuple[Rows, list[str]]:
        rows = Rows(self._source.name, original=lambda line: lines[line - first])
        names, delimiter = self._header.names, self._header.delimiter
        width = len(names)
        records: list[list[str]] = []
        starts: list[int] = []
        at = 0  # The line on which the next record starts.
        while at < len(lines):
            base = at
            rest = map(lines.__getitem__, range(base, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=self._header.spaced, strict=True)
            try:
                for record in reader:
                    end = base + reader.line_num
                    if end > at + 1 and delimiter == "\t" and _are_rows(lines[at:end], width):
                        raise csv.Error("a stray quote")
                    if len(record) == width or self._fits(record):
                        records.append(record)
                        starts.append(at)
                    elif "".join(record).strip():
                        raise csv.Error(f"{len(record)} fields where the header has {width}")
                    at = end
            except csv.Error as error:
                if "end of data" in str(error) and not last and sum(map(len, lines[at:])) < RECORD_BYTES:
                    break
                # Only this line is given up: a stray quote in it may have swallowed sound ones.
                unquoted = lines[at].rstrip("\r\n").split(delimiter)
                if delimiter == "\t" and len(unquoted) == width:  # Many TSV files quote nothing.
                    records.append(unquoted)
                    starts.append(at)
                else:
                    rows.reject(first + at, f"not a valid row: {error}", lines[at])
                at += 1
        self._fill(rows, records, [first + start for start in starts])
        return rows, lines[at:]

    def _fits(self, record: list[str]) -> bool:
        """Whether a row differs from the header only by empty columns at the end."""
        return len(record) >= self._least_width and not any(record[len(self._header.names) :])

    def _fill(self, rows: Rows, records: list[list[str]], lines: list[int]) -> None:
        names, layout = self._header.names, self._header.layout
        used = {name: names.index(path[0]) for name, path in layout.paths.items() if len(path) == 1}
        try:
            columns = {
                name: pl.Series(list(map(itemgetter(at), records)), dtype=pl.String) for name, at in used.items()
            }
        except (TypeError, UnicodeError):
            sound = []
            for record, line in zip(records, lines, strict=True):
                if any(_UNDECODED.search(record[at]) for at in used.values()):
                    rows.reject(line, NOT_UTF8, rows.original(line))
                else:
                    sound.append((record, line))
            self._fill(rows, [record for record, _ in sound], [line for _, line in sound])
            return
        # Spreadsheets leave empty rows, and files that were joined repeat their header.
        blank = pl.all_horizontal(pl.col(name) == "" for name in used)
        repeated = pl.all_horizontal(pl.col(name).str.strip_prefix("\ufeff") == names[at] for name, at in used.items())
        frame = pl.DataFrame(columns | {"#": pl.Series(lines, dtype=pl.Int64)}).filter(~blank, ~repeated)
        rows.frame = layout.apply(frame.to_dict(), frame["#"])
