"""Reads JSON Lines, and the server-sent events of a saved Mastodon stream.

Arrow reads a large block of flat records that are all laid out alike. Any other block is decoded record by record.
"""

import codecs
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import polars as pl

from upwell.live.server_events import ServerEvents
from upwell.reading.columnar import rows_of
from upwell.reading.envelopes import Envelopes, Shape, as_written
from upwell.reading.jobs import work_ahead
from upwell.reading.json_records import RECORDS_AT_ONCE, Records
from upwell.reading.layouts import Record
from upwell.reading.limits import NOT_UTF8, RECORD_BYTES, TOO_DEEP, TOO_LARGE
from upwell.reading.lines import Lines, LongLine, read_lines
from upwell.reading.rows import Rows
from upwell.reading.sources import COLUMNAR_BYTES, Source

# Also reads what Python's own `json` writes: NaN, and half of a surrogate pair.
LENIENT = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
_STRICT = msgspec.json.Decoder()
# Fields that only some of a file's posts may have, with a value of their type.
_OPTIONAL = dict.fromkeys(("id", "author", "lang", "url", "repeat_key"), "") | {"hidden": True, "bot": True}


class JsonLines:
    """Turns the lines of one source into rows."""

    def __init__(self, source: str, envelopes: Envelopes) -> None:
        self._source, self._envelopes, self._events = source, envelopes, ServerEvents()
        self._optional: Record = {}  # They cost time, so they are looked for only once a block has failed without.

    def read(self, source: Source) -> Iterator[Rows]:
        return work_ahead(map(self._job, read_lines(source)))

    def read_records(self, records: Sequence[bytes]) -> Rows:
        if COLUMNAR_BYTES <= sum(map(len, records)) <= RECORD_BYTES:
            lines = Lines.of(b"\n".join([*records, b""]))
            if len(lines) == len(records):
                return self._job(lines)()
        return self._decoded(1, records)()

    def _job(self, lines: Lines | LongLine) -> Callable[[], Rows]:
        """Does the part of a block that takes Python, and leaves the rest for a thread."""
        if isinstance(lines, LongLine):
            rows = Rows(self._source)
            rows.reject(lines.number, TOO_LARGE, reason="too large")
            return lambda: rows
        # Braced lines are no events, so they can be read out of turn.
        if len(lines.data) >= COLUMNAR_BYTES and (sample := self._flat_sample(lines)) and _are_braced(lines):
            return lambda: self._as_columns(lines, sample) or self._decoded(lines.first, lines.each)()
        return self._decoded(lines.first, lines.each)

    def _flat_sample(self, lines: Lines) -> Record | None:
        with suppress(ValueError):
            sample = msgspec.json.decode(lines.data[: lines.ends[0]], type=dict[str, str | int | bool | None])
            return sample if self._is_whole_post(tuple(sample)) else None
        return None

    def _is_whole_post(self, flat_shape: Shape) -> bool:
        return self._envelopes.opener_of(flat_shape) in (as_written, self._envelopes.with_replies)

    def _as_columns(self, lines: Lines, sample: Record) -> Rows | None:
        """The block's rows, if each line is a flat record that would be read in the same way by itself."""
        frame = _parse_flat(lines.data, self._optional | sample)
        if frame is None and not self._optional:
            self._optional = _OPTIONAL
            return self._as_columns(lines, sample)
        if frame is None:
            return None
        # Arrow cannot tell a null from a missing key, but each record's keys lie between these two sets.
        fewest = tuple(column.name for column in frame if not column.has_nulls())
        most = tuple(frame.columns)
        narrow, wide = map(self._envelopes.layout_of, (fewest, most))
        if frame.height != len(lines) or not narrow or not wide or narrow.format.basis != wide.format.basis:
            return None
        if not all(map(self._is_whole_post, (fewest, most))):
            return None
        return rows_of(frame, wide, Rows(self._source, original=lines.line, sample=sample), lines.first)

    def _decoded(self, first: int, lines: Sequence[bytes]) -> Callable[[], Rows]:
        records = Records(Rows(self._source, original=lambda number: lines[number - first]), self._envelopes)
        for start in range(0, len(lines), RECORDS_AT_ONCE):
            part = lines[start : start + RECORDS_AT_ONCE]
            numbers = range(first + start, first + start + len(part))
            try:
                values = list(map(_STRICT.decode, part)) if max(map(len, part)) <= RECORD_BYTES else None
            except (ValueError, RecursionError):
                values = None
            records.add(*((numbers, values) if values else self._one_by_one(numbers, part, records)))
        return records.finish()

    def _one_by_one(self, numbers: range, lines: Sequence[bytes], records: Records) -> tuple[list[int], list[Any]]:
        """The lines that hold a value, and those values. Faults are reported to `records`."""
        values: dict[int, Any] = {}
        for number, line in zip(numbers, lines, strict=True):
            if len(line) > RECORD_BYTES:
                records.rows.reject(number, TOO_LARGE, line, "too large")
                continue
            try:
                values[number] = _STRICT.decode(line)
            except (ValueError, RecursionError):
                try:
                    if (record := self._events.record(line.removeprefix(codecs.BOM_UTF8).strip())) is not None:
                        values[number] = LENIENT.decode(record.decode())
                except (ValueError, RecursionError) as error:
                    records.reject(number, json_fault(error))
        return list(values), list(values.values())


def _are_braced(lines: Lines) -> bool:
    """Whether each line starts with { and ends with }, so that no value can span two."""
    data, ends = np.frombuffer(lines.data, np.uint8), lines.ends
    lasts = ends - 1
    for blank in b"\r ":
        lasts -= (data[lasts] == blank) & (lasts > 0)
    return bool((data[np.append(0, ends[:-1] + 1)] == ord("{")).all() and (data[lasts] == ord("}")).all())


def json_fault(error: Exception, column: bool = True) -> str:
    """Name the `column` only if the text that was decoded starts where its line does."""
    if isinstance(error, UnicodeError):
        return NOT_UTF8
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')}" + f" at column {error.colno}" * column
    return TOO_DEEP if isinstance(error, RecursionError) else "a number has too many digits"


def _parse_flat(block: bytes, sample: Record) -> pl.DataFrame | None:
    import pyarrow as pa
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    types = {int: pa.int64(), bool: pa.bool_()}
    schema = pa.schema({name: types.get(type(value), pa.string()) for name, value in sample.items()})
    try:
        table = read_json(
            pa.BufferReader(block),
            ReadOptions(use_threads=False, block_size=len(block) + 1),
            ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # The parser does not check UTF-8.
    except ValueError:
        return None
    return pl.DataFrame(table)
