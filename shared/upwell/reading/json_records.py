"""Gathers decoded JSON values, of any mix of shapes, into rows."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import polars as pl

from upwell.reading.envelopes import ENVELOPE_KEYS, Record, unwrap
from upwell.reading.layouts import Chooser, Layout, NoLayout, Path
from upwell.reading.limits import TOO_DEEP
from upwell.reading.rows import Rows
from upwell.settings.reading import Reading

NOT_A_POST = "not a post"


class Records:
    """Takes values one by one, then computes the fields of all that share a layout at once."""

    def __init__(self, source: str, choose: Chooser, reading: Reading, original: Callable[[int], str | bytes]) -> None:
        self.rows = Rows(source, original=original)
        self._choose = choose
        self._text_field = reading.text_field
        self._layouts: dict[tuple[str, ...], Layout | str] = {}
        self._records: list[Record] = []
        self._lines: list[int] = []
        self._members: dict[Layout, list[int]] = defaultdict(list)

    def add(self, line: int, value: Any) -> None:
        if type(value) is dict and (ENVELOPE_KEYS.isdisjoint(value) or self._has_named_text(value)):
            self._add_record(line, value)
            return
        try:
            records = [value is not None and record for record in unwrap(value)]
        except RecursionError:
            self.reject(line, TOO_DEEP)
        except (AttributeError, KeyError, TypeError, ValueError):
            self.reject(line, "a part of the record is missing or of the wrong type")
        else:
            for record in records or [None]:
                if record is None:
                    self.rows.dropped[NOT_A_POST] += 1
                elif type(record) is dict:
                    self._add_record(line, record)
                else:
                    self.reject(line, "not a JSON object")

    def reject(self, line: int, detail: str) -> None:
        self.rows.reject(line, detail, self.rows.original(line))

    def finish(self) -> Rows:
        frames = []
        for layout, members in self._members.items():
            records = [self._records[member] for member in members]
            columns = {name: _strings(_dig(records, path)) for name, path in layout.paths.items()}
            frames.append(layout.apply(columns, pl.Series(members)))
        if frames:
            frame = pl.concat(frames).sort("line")
            self.rows.frame = frame.with_columns(line=pl.Series(self._lines).gather(frame["line"]))
        return self.rows

    def _has_named_text(self, value: Record) -> bool:
        return self._text_field is not None and _dig([value], tuple(self._text_field.split(".")))[0] is not None

    def _add_record(self, line: int, record: Record) -> None:
        names = tuple(record)
        layout = self._layouts.get(names)
        if layout is None:
            try:
                layout = self._choose(names)
            except NoLayout as error:
                layout = str(error)
            self._layouts[names] = layout
        if isinstance(layout, str):
            self.reject(line, layout)
            return
        self._members[layout].append(len(self._records))
        self._records.append(record)
        self._lines.append(line)


def _dig(values: list[Any], path: Path) -> list[Any]:
    """What each value holds at a path of keys and list positions."""
    for key in path:
        if key.isdecimal() and any(type(value) is list for value in values):
            at = int(key)
            values = [value[at] if type(value) is list and len(value) > at else None for value in values]
        else:
            values = [value.get(key) if type(value) is dict else None for value in values]
    return values


def _strings(values: list[Any]) -> pl.Series:
    """Strings and numbers as strings, with all their digits. Anything else is null."""
    if not set(map(type, values)) <= {str, type(None)}:
        values = [
            value if type(value) is str else str(value) if type(value) in (int, float) else None for value in values
        ]
    try:
        return pl.Series(values, dtype=pl.String)
    except (TypeError, UnicodeError):  # Half an emoji, left by a tool that cut the text short.
        mended = [value and value.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for value in values]
        return pl.Series(mended, dtype=pl.String)
