"""Reads JSON Lines, and the server-sent events of a saved Mastodon stream."""

import codecs
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import polars as pl

from upwell.reading.jobs import work_ahead
from upwell.reading.json_records import NOT_A_POST, RECORDS_AT_ONCE, Records
from upwell.reading.layouts import Chooser, NoLayout
from upwell.reading.limits import NOT_UTF8, RECORD_BYTES, TOO_DEEP, TOO_LARGE
from upwell.reading.lines import Lines, LongLine, read_lines
from upwell.reading.rows import Rows
from upwell.reading.sources import COLUMNAR_BYTES, Source
from upwell.settings.reading import Reading

# Also reads what Python's own `json` writes: NaN, and half of a surrogate pair.
LENIENT = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
_STRICT = msgspec.json.Decoder()
_OPTIONAL = ("id", "author", "lang", "url")
_FRAME_KEYS = frozenset({"payload", "$type"})  # Flat, yet not posts as they stand.


class JsonLines:
    """Turns the lines of one source into rows."""

    def __init__(self, source: str, choose: Chooser, reading: Reading) -> None:
        self._source, self._choose, self._reading = source, choose, reading
        self._event = b"update"

    def read(self, source: Source) -> Iterator[Rows]:
        return work_ahead(map(self._job, read_lines(source)))

    def read_records(self, records: Sequence[bytes]) -> Rows:
        lines = Lines.of(b"\n".join([*records, b""]))
        if len(lines) == len(records) and max(map(len, records), default=0) <= RECORD_BYTES:
            return self._job(lines)()
        gathered = Records(self._source, self._choose, self._reading, lambda line: records[line - 1])
        self._add_one_by_one(gathered, 1, records)
        return gathered.finish()()

    def _job(self, lines: Lines | LongLine) -> Callable[[], Rows]:
        """Does the part of a block that takes Python, and leaves the rest for a thread."""
        if isinstance(lines, LongLine):
            rows = Rows(self._source)
            rows.reject(lines.number, TOO_LARGE, reason="too large")
            return lambda: rows
        # Braced lines are no events, so they can be read out of turn.
        if len(lines.data) >= COLUMNAR_BYTES and (sample := _flat_sample(lines)) and _are_braced(lines):
            return lambda: self._as_columns(lines, sample) or self._decoded(lines)()
        return self._decoded(lines)

    def _as_columns(self, lines: Lines, sample: dict[str, Any]) -> Rows | None:
        """The block's rows, if every line is a flat object with the first line's fields or a post's optional ones."""
        try:
            frame = _parse_flat(lines.data, dict.fromkeys(_OPTIONAL, "") | sample)
            layout = self._choose([name for name in frame.columns if name in sample or frame[name].count()])
        except (ValueError, NoLayout):
            return None
        if frame.height != len(lines):
            return None
        scalars = {name: frame[path[0]] for name, path in layout.paths.items() if len(path) == 1}
        columns = {name: column.cast(pl.String) for name, column in scalars.items()}
        numbers = pl.Series(np.arange(len(lines)) + lines.first)
        return Rows(self._source, layout.apply(columns, numbers), original=lines.line)

    def _decoded(self, lines: Lines) -> Callable[[], Rows]:
        records = Records(self._source, self._choose, self._reading, lines.line)
        for start in range(0, len(lines), RECORDS_AT_ONCE):
            part = lines.part(start, start + RECORDS_AT_ONCE)
            if values := _decode_at_once(part):
                records.add(part.numbers, values)
            else:
                self._add_one_by_one(records, part.first, part.each)
        return records.finish()

    def _add_one_by_one(self, records: Records, first: int, lines: Sequence[bytes]) -> None:
        values: dict[int, Any] = {}
        for number, line in enumerate(lines, first):
            if len(line) > RECORD_BYTES:
                records.rows.reject(number, TOO_LARGE, line, "too large")
                continue
            try:
                values[number] = _STRICT.decode(line)
            except (ValueError, RecursionError):
                if (payload := self._payload(line.removeprefix(codecs.BOM_UTF8).strip(), records.rows)) is None:
                    continue
                try:
                    values[number] = LENIENT.decode(payload.decode())
                except (ValueError, RecursionError) as error:
                    records.reject(number, json_fault(error))
        records.add(values, list(values.values()))

    def _payload(self, line: bytes, rows: Rows) -> bytes | None:
        """A line without the framing of server-sent events. None if that leaves no post."""
        if line.startswith(b"event:"):
            name, _, line = line.removeprefix(b"event:").partition(b"\n")
            self._event = name.strip()
        if line.startswith(b"data:"):
            event, self._event = self._event, b"update"
            if event in (b"update", b"message"):
                return line.removeprefix(b"data:")
            rows.dropped[NOT_A_POST] += 1
            return None
        is_filler = line in (b"", b":thump", b":)", b":") or line.startswith((b": ", b"id:", b"retry:"))
        return None if is_filler else line


def _flat_sample(lines: Lines) -> dict[str, Any] | None:
    with suppress(ValueError):
        sample = msgspec.json.decode(lines.data[: lines.ends[0]], type=dict[str, str | int | bool | None])
        return sample if _FRAME_KEYS.isdisjoint(sample) else None
    return None


def _decode_at_once(lines: Lines) -> list[Any] | None:
    """The value of each line, if each is one sound object."""
    with suppress(ValueError, RecursionError):
        if _are_braced(lines) and len(values := _STRICT.decode_lines(lines.data)) == len(lines):
            return values
    return None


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


def _parse_flat(block: bytes, sample: dict[str, Any]) -> pl.DataFrame:
    import pyarrow as pa
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    types = {int: pa.int64(), bool: pa.bool_()}
    schema = pa.schema({name: types.get(type(value), pa.string()) for name, value in sample.items()})
    table = read_json(
        pa.BufferReader(block),
        ReadOptions(use_threads=False, block_size=len(block) + 1),
        ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
    )
    table.validate(full=True)  # The parser does not check UTF-8.
    return pl.DataFrame(table)
