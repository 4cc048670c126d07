"""Reads CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from operator import itemgetter

import numpy as np
import polars as pl

from upwell.reading.headers import Header
from upwell.reading.jobs import work_ahead
from upwell.reading.limits import NOT_UTF8, RECORD_BYTES, TOO_LARGE
from upwell.reading.lines import Lines, LongLine, read_lines
from upwell.reading.rows import Rows
from upwell.reading.sources import COLUMNAR_BYTES, Source

_FIELD_BYTES = 50_000  # How far back from the end of a block the start of a quoted field is looked for.
_NA = "NA"  # Without quotes, this is how R writes a missing value.
_UNDECODED = re.compile("[\udc80-\udcff]")
_TIME_LIKE = re.compile(r"\d{4}|\d[:/.-]\d")


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether lines that quotes would join are each a whole row of TSV, with a time in the same column."""
    rows = [line.split("\t") for line in lines if line.strip()]
    whole = all(len(row) == width for row in rows)
    return whole and any(all(map(_TIME_LIKE.search, column)) for column in zip(*rows, strict=True))


def _rows_end(data: bytes) -> int:
    """The last line end that is likely not inside quotes. A wrong guess costs only time."""
    end = cut = len(data)
    is_open = np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2
    while is_open and end - cut < _FIELD_BYTES and (start := data.rfind(b"\n", 0, cut - 1) + 1):
        cut, is_open = start, (is_open + data.count(b'"', start, cut)) % 2
    return end if is_open else cut


def _in_fields(frame: pl.DataFrame, character: str) -> pl.Series:
    return frame.select(pl.sum_horizontal(pl.all().str.count_matches(character, literal=True))).to_series()


class Delimited:
    """Turns the lines below a header into rows."""

    def __init__(self, source: Source, header: Header) -> None:
        self._source, self._header = source, header
        self._least_width = max(at for at, name in enumerate(header.names, 1) if name.strip())
        self._used = {name: header.names.index(path[0]) for name, path in header.layout.paths.items() if len(path) == 1}
        self._missing = [_NA] if "text" in header.layout.format.recipes else []  # In a table of terms, it is a term.
        csv.field_size_limit(RECORD_BYTES)

    def read(self) -> Iterator[Rows]:
        open_record: list[str] = []  # A quoted field that goes on in the next block.
        end = 1
        for block, sound in work_ahead(partial(self._try_columns, block) for block in self._blocks()):
            if isinstance(block, LongLine):
                rows, open_record = self._parse(block.number - len(open_record), open_record, last=True)
                rows.reject(block.number, TOO_LARGE, reason="too large")
            elif sound and not open_record:
                rows = sound
            else:
                # Unlike `splitlines`, this leaves alone the separators that a post may hold.
                lines = io.StringIO(block.data.decode(errors="surrogateescape"), newline="\n").readlines()
                rows, open_record = self._parse(block.first - len(open_record), open_record + lines)
                end = block.numbers.stop
            yield rows
        yield self._parse(end - len(open_record), open_record, last=True)[0]

    def _blocks(self) -> Iterator[Lines | LongLine]:
        for block in read_lines(self._source, _rows_end):
            if isinstance(block, LongLine) or block.first > self._header.line:
                yield block
            elif block.numbers[-1] > self._header.line:
                yield block.part(self._header.line + 1 - block.first, len(block))

    def _try_columns(self, block: Lines | LongLine) -> tuple[Lines | LongLine, Rows | None]:
        if isinstance(block, LongLine) or len(block.data) < COLUMNAR_BYTES or self._header.spaced:
            return block, None
        return block, self._as_columns(block)

    def _as_columns(self, block: Lines) -> Rows | None:
        """The block's rows, if it has none of the faults that `_parse` must locate."""
        delimiter, width = self._header.delimiter, len(self._header.names)
        try:
            frame = _parse_sound(block.data, delimiter, width, self._missing)
        except ValueError:
            return None
        starts = pl.int_range(block.first, block.first + frame.height, eager=True)
        if frame.height != len(block):
            breaks = _in_fields(frame, "\n")
            # Quotes that join whole rows of TSV may be strays. They would enclose a row's worth of tabs.
            if delimiter == "\t" and (_in_fields(frame.filter(breaks > 0), "\t") >= width - 1).any():
                return None
            starts += breaks.cum_sum() - breaks
        rows = Rows(self._source.name, original=lambda line: block.line(line).decode(), sample=self._header.sample)
        self._keep(rows, {name: frame.to_series(at) for name, at in self._used.items()}, starts)
        return rows

    def _parse(self, first: int, lines: list[str], last: bool = False) -> tuple[Rows, list[str]]:
        rows = Rows(self._source.name, original=lambda line: lines[line - first], sample=self._header.sample)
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
                        records.append(
                            self._without_na(record, lines[at:end]) if self._missing and _NA in record else record
                        )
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
                    records.append(["" if cell in self._missing else cell for cell in unquoted])
                    starts.append(at)
                else:
                    rows.reject(first + at, f"not a valid row: {error}", lines[at])
                at += 1
        self._fill(rows, records, [first + start for start in starts])
        return rows, lines[at:]

    def _without_na(self, record: list[str], lines: list[str]) -> list[str]:
        """The `csv` module does not say which cells were quoted, so those that were are changed for a second look."""
        changed = (line.replace(f'"{_NA}"', f'"{_NA}?"') for line in lines)
        again = next(csv.reader(changed, delimiter=self._header.delimiter, skipinitialspace=self._header.spaced))
        return ["" if seen == _NA else cell for cell, seen in zip(record, again, strict=True)]

    def _fits(self, record: list[str]) -> bool:
        """Whether a row differs from the header only by empty columns at the end."""
        return len(record) >= self._least_width and not any(record[len(self._header.names) :])

    def _fill(self, rows: Rows, records: list[list[str]], lines: list[int]) -> None:
        used = self._used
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
        else:
            self._keep(rows, columns, pl.Series(lines, dtype=pl.Int64))

    def _keep(self, rows: Rows, columns: dict[str, pl.Series], lines: pl.Series) -> None:
        names, used = self._header.names, self._used
        # Spreadsheets leave empty rows, and files that were joined repeat their header.
        blank = pl.all_horizontal(pl.col(name) == "" for name in used)
        repeated = pl.all_horizontal(pl.col(name).str.strip_prefix("\ufeff") == names[at] for name, at in used.items())
        frame = pl.DataFrame(columns | {"#": lines}).filter(~blank, ~repeated)
        rows.fill(self._header.layout.format, frame)


def _parse_sound(block: bytes, delimiter: str, width: int, missing: list[str]) -> pl.DataFrame:
    """Raises ValueError for a stray quote, a row of another width, or bytes that are not UTF-8."""
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

    # Arrow makes the best of bad quoting, and says nothing.
    field = rf'(?:"(?:[^"]|"")*"|(?:[^"{delimiter}\r\n][^{delimiter}\r\n]*)?)'
    text = pl.Series(pa.array([block], pa.binary()).cast(pa.string()))
    if not text.str.contains(rf"\A(?:{field}(?:[{delimiter}]{field})*\r?\n)*\z").item():
        raise ValueError("bad quoting")
    names = [str(number) for number in range(width)]
    table = read_csv(
        pa.BufferReader(block),
        ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
        ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
        ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,
            null_values=missing,
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    frame = pl.DataFrame(table)
    return frame.with_columns(column.fill_null("") for column in frame if column.has_nulls())
