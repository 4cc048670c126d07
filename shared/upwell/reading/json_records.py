"""Gathers decoded JSON values, of any mix of shapes, into rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from upwell.reading.envelopes import ENVELOPE_KEYS, Record, Unwrap, item_unwrapper, unwrap
from upwell.reading.json_paths import columns_at, has_value
from upwell.reading.layouts import Chooser, Layout, NoLayout
from upwell.reading.limits import TOO_DEEP
from upwell.reading.rows import Rows
from upwell.settings.reading import Reading

Shape = tuple[str, ...]  # The keys of a record.

NOT_A_POST = "not a post"
RECORDS_AT_ONCE = 1000  # So few decoded records stay in the processor's cache, and do not wake the garbage collector.


class Records:
    """Takes stretches of values, keeps the columns that their layouts use, and computes the fields of all at once."""

    def __init__(self, source: str, choose: Chooser, reading: Reading, original: Callable[[int], str | bytes]) -> None:
        self.rows = Rows(source, original=original)
        self._choose = choose
        self._text_path = tuple(reading.text_field.split(".")) if reading.text_field else ()
        self._records: list[Record] = []  # The latest, whose columns have not been taken yet.
        self._lines: list[int] = []  # Of every record. A record's place is its index here.
        self._columns: dict[Hashable, tuple[Layout, list[pl.DataFrame]]] = {}
        self._faults: list[tuple[int, int, str]] = []  # The line, the place, and what is wrong.

    def add(self, lines: Iterable[int], values: list[Any]) -> None:
        if (types := set(map(type, values))) == {dict} and all(map(ENVELOPE_KEYS.isdisjoint, values)):
            self._records += values
            self._lines += lines
        else:
            if type(None) in types:  # A bare null is a fault, not a notice.
                values = [False if value is None else value for value in values]
            self._add_unwrapped(lines, values, self._unwrap_unless_named if self._text_path else unwrap)
        self._take_columns()

    def add_items(self, lines: Iterable[int], items: list[Any], envelope: Record, key: str) -> None:
        """Add items of the list that `envelope` has under `key`, as if each were the only one."""
        unwrap_item = item_unwrapper(envelope, key)
        if unwrap_item and not (self._text_path and self._text_path[0] in (key, *envelope)):
            self._add_unwrapped(lines, items, unwrap_item)
            self._take_columns()
        else:
            self.add(lines, [envelope | {key: [item]} for item in items])

    def reject(self, line: int, detail: str) -> None:
        self._faults.append((line, len(self._lines), detail))

    def finish(self) -> Callable[[], Rows]:
        """What is left to do for the rows. It is one call of Polars, so a thread can run it beside Python code."""
        self._take_columns(last=True)
        rows = self.rows
        for line, _, detail in sorted(self._faults, key=lambda fault: fault[:2]):
            rows.reject(line, detail, rows.original(line))
        if not self._columns:
            return lambda: rows
        parts = [layout.query(pl.concat(frames, how="diagonal")) for layout, frames in self._columns.values()]
        query = pl.concat(parts).sort("line") if len(parts) > 1 else parts[0]
        query = query.with_columns(line=pl.lit(pl.Series(self._lines, dtype=pl.Int64)).gather(pl.col("line")))
        return lambda: replace(rows, frame=query.collect(engine="in-memory"))

    def _add_unwrapped(self, lines: Iterable[int], values: list[Any], unwrap: Unwrap) -> None:
        records, record_lines, others = self._records, self._lines, 0
        for line, value in zip(lines, values, strict=True):
            try:
                found = unwrap(value) or [None]
            except RecursionError:
                self.reject(line, TOO_DEEP)
                continue
            except (AttributeError, KeyError, TypeError, ValueError):
                self.reject(line, "a part of the record is missing or of the wrong type")
                continue
            for record in found:
                if type(record) is dict:
                    records.append(record)
                    record_lines.append(line)
                elif record is None:
                    others += 1
                else:
                    self.reject(line, "not a JSON object")
        if others:
            self.rows.dropped[NOT_A_POST] += others

    def _unwrap_unless_named(self, value: Any) -> list[Any]:
        is_named = type(value) is dict and (ENVELOPE_KEYS.isdisjoint(value) or has_value(value, self._text_path))
        return [value] if is_named else unwrap(value)

    def _take_columns(self, last: bool = False) -> None:
        """Swap the decoded records for their columns, once there are enough to be worth it."""
        if len(self._records) <= (0 if last else RECORDS_AT_ONCE // 2):
            return
        records, self._records = self._records, []
        first = len(self._lines) - len(records)
        layouts, unread = self._layouts(set(map(tuple, records)))
        families = {shape: layout.family for shape, layout in layouts.items()}
        if not unread and len(set(families.values())) == 1:
            self._keep(records, pl.Series(first + np.arange(len(records))), layouts.values())
            return
        members = defaultdict(list)
        for place, shape in enumerate(map(tuple, records), first):
            if shape in unread:
                self._faults.append((self._lines[place], place, unread[shape]))
            else:
                members[families[shape]].append(place)
        for family, places in members.items():
            related = [layout for layout in layouts.values() if layout.family == family]
            self._keep([records[place - first] for place in places], pl.Series(places), related)

    def _layouts(self, shapes: set[Shape]) -> tuple[dict[Shape, Layout], dict[Shape, str]]:
        """The layout of each shape that has one, and for the others, why not."""
        layouts, unread = {}, {}
        for shape in shapes:
            try:
                layouts[shape] = self._choose(shape)
            except NoLayout as error:
                unread[shape] = str(error)
        return layouts, unread

    def _keep(self, records: list[Record], places: pl.Series, family: Iterable[Layout]) -> None:
        layouts = list(set(family))
        paths = {name: path for layout in layouts for name, path in layout.paths.items()}
        _, frames = self._columns.setdefault(layouts[0].family, (layouts[0], []))
        frames.append(pl.DataFrame(columns_at(records, paths) | {"#": places}))
