"""Reads JSON Lines, and the server-sent events of a saved Mastodon stream."""

import codecs
import json
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import msgspec
import polars as pl

from upwell.posts import SCHEMA
from upwell.reading.json_records import NOT_A_POST, Records
from upwell.reading.layouts import Chooser, NoLayout
from upwell.reading.limits import NOT_UTF8, RECORD_BYTES, TOO_DEEP, TOO_LARGE
from upwell.reading.rows import Rows
from upwell.reading.sources import COLUMNAR_BYTES, Source, count_lines
from upwell.settings.reading import Reading

# Also reads what Python's own `json` writes: NaN, and half of a surrogate pair.
LENIENT = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
_FRAME_KEYS = frozenset({"payload", "$type"})  # Flat, yet not posts as they stand.


class JsonLines:
    """Turns the lines of one source into rows."""

    def __init__(self, source: str, choose: Chooser, reading: Reading) -> None:
        self._source, self._choose, self._reading = source, choose, reading
        self._event = b"update"

    def read(self, source: Source) -> Iterator[Rows]:
        # Arrow parses the next blocks while this thread decompresses and the caller checks.
        waiting: deque[tuple[int, bytes | None, Future[Rows | None]]] = deque()
        with ThreadPoolExecutor(2) as pool:
            for first, block in source.lines():
                waiting.append((first, block, pool.submit(self._as_columns, first, block or b"")))
                if len(waiting) > 2:
                    yield self._settle(*waiting.popleft())
            while waiting:
                yield self._settle(*waiting.popleft())

    def read_records(self, records: Sequence[bytes]) -> Rows:
        block = b"\n".join([*records, b""])
        one_a_line = count_lines(block) == len(records) and max(map(len, records), default=0) <= RECORD_BYTES
        return (one_a_line and self._as_columns(1, block)) or self._one_by_one(1, records)

    def _settle(self, first: int, block: bytes | None, columns: Future[Rows | None]) -> Rows:
        if block is not None:
            return columns.result() or self._one_by_one(first, block.split(b"\n"))
        rows = Rows(self._source)
        rows.reject(first, TOO_LARGE, reason="too large")
        return rows

    def _as_columns(self, first: int, block: bytes) -> Rows | None:
        """The block's rows, if every line is a flat object with the first line's fields or a post's."""
        if len(block) < COLUMNAR_BYTES or not block.startswith(b"{"):
            return None
        try:
            sample = msgspec.json.decode(block[: block.index(b"\n")], type=dict[str, str | int | bool | None])
            if not _FRAME_KEYS.isdisjoint(sample):
                return None
            frame = _parse_flat(block, dict.fromkeys(SCHEMA, "") | sample)
            layout = self._choose([name for name in frame.columns if name in sample or frame[name].count()])
        except (ValueError, NoLayout):
            return None
        if frame.height != count_lines(block):
            return None
        scalars = {name: frame[path[0]] for name, path in layout.paths.items() if len(path) == 1}
        columns = {name: column.cast(pl.String) for name, column in scalars.items() if column.dtype != pl.Boolean}
        lines = cache(lambda: block.split(b"\n"))
        frame = layout.apply(columns, pl.int_range(first, first + frame.height, eager=True))
        return Rows(self._source, frame, original=lambda line: lines()[line - first])

    def _one_by_one(self, first: int, lines: Sequence[bytes]) -> Rows:
        records = Records(self._source, self._choose, self._reading, lambda line: lines[line - first])
        decode = msgspec.json.Decoder().decode
        for number, line in enumerate(lines, first):
            if len(line) > RECORD_BYTES:
                records.rows.reject(number, TOO_LARGE, line, "too large")
                continue
            try:
                value = decode(line)
            except (ValueError, RecursionError):
                self._add_odd_line(records, number, line.removeprefix(codecs.BOM_UTF8).strip())
            else:
                records.add(number, value)
        return records.finish()

    def _add_odd_line(self, records: Records, number: int, line: bytes) -> None:
        if line.startswith(b"event:"):
            name, _, line = line.removeprefix(b"event:").partition(b"\n")
            self._event = name.strip()
        if line.startswith(b"data:"):
            line = line.removeprefix(b"data:")
            event, self._event = self._event, b"update"
            if event not in (b"update", b"message"):
                records.rows.dropped[NOT_A_POST] += 1
                return
        elif not line or line in (b":thump", b":)", b":") or line.startswith((b": ", b"id:", b"retry:")):
            return
        try:
            value = LENIENT.decode(line.decode())
        except (ValueError, RecursionError) as error:
            records.reject(number, json_fault(error))
        else:
            records.add(number, value)


def json_fault(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return NOT_UTF8
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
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
