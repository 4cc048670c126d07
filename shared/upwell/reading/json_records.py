"""Gathers decoded JSON values, of any mix of shapes, into rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from upwell.reading.envelopes import Envelopes, Place, as_written
from upwell.reading.json_paths import columns_at
from upwell.reading.layouts import Format, Layout, NoLayout, Record
from upwell.reading.limits import TOO_DEEP
from upwell.reading.rows import Rows

RECORDS_AT_ONCE = 1000  # So few decoded records stay in the processor's cache, and do not wake the garbage collector.
BROKEN = (AttributeError, KeyError, TypeError, ValueError, RecursionError)  # What a misshapen envelope raises.
_TOP = Place()


class Records:
    """Takes stretches of values, keeps the columns that their layouts use, and computes the fields of all at once."""

    def __init__(self, rows: Rows, envelopes: Envelopes) -> None:
        self.rows, self._envelopes = rows, envelopes
        self._records: list[Record] = []  # The latest, whose columns have not been taken yet.
        self._lines: list[int] = []  # Of every record. A record's place is its index here.
        self._columns: dict[Hashable, tuple[Format, list[pl.DataFrame]]] = {}  # By family of layouts.
        self._faults: list[tuple[int, int, str]] = []  # The line, the place, and what is wrong.

    def add(self, lines: Iterable[int], values: list[Any], place: Place = _TOP) -> None:
        shapes = set(map(tuple, values)) if set(map(type, values)) == {dict} and not place.is_chat else ()
        if set(map(self._envelopes.opener_of, shapes)) == {as_written}:
            self._records += values
            self._lines += lines
        else:
            self._add_unwrapped(lines, values, place)
        if len(self._records) > RECORDS_AT_ONCE // 2:
            self._take_columns()

    def reject(self, line: int, detail: str) -> None:
        self._faults.append((line, len(self._lines), detail))

    def finish(self) -> Callable[[], Rows]:
        """What is left to do for the rows. It is one call of Polars, so a thread can run it beside Python code."""
        self._take_columns()
        rows = self.rows
        for line, _, detail in sorted(self._faults, key=lambda fault: fault[:2]):
            rows.reject(line, detail, rows.original(line))
        if not self._columns:
            return lambda: rows
        parts = [rows.query(format, pl.concat(frames, how="diagonal")) for format, frames in self._columns.values()]
        query = pl.concat(parts).sort("line") if len(parts) > 1 else parts[0]
        query = query.with_columns(line=pl.lit(pl.Series(self._lines, dtype=pl.Int64)).gather(pl.col("line")))
        return lambda: replace(rows, frame=query.collect(engine="in-memory"))

    def _add_unwrapped(self, lines: Iterable[int], values: list[Any], place: Place) -> None:
        records, record_lines, posts_in = self._records, self._lines, self._envelopes.posts_in
        for line, value in zip(lines, values, strict=True):
            try:
                found = posts_in(value, place) or [False if value is None else value]  # A bare null is no notice.
            except BROKEN as error:
                too_deep = isinstance(error, RecursionError)
                self.reject(line, TOO_DEEP if too_deep else "a part of the record is missing or of the wrong type")
                continue
            for record in found:
                if type(record) is dict:
                    records.append(record)
                    record_lines.append(line)
                elif record is None:
                    self.rows.dropped["not a post"] += 1
                else:
                    self.reject(line, "not a JSON object")

    def _take_columns(self) -> None:
        """Swap the decoded records for their columns."""
        records, self._records = self._records, []
        if not records:
            return
        first, shapes = len(self._lines) - len(records), list(map(tuple, records))
        self.rows.sample = self.rows.sample or records[0]
        by_shape = {shape: self._envelopes.layout_of(shape) for shape in set(shapes)}
        # A platform is known by the keys at the top. Other records may have a field in any object that they hold.
        others = [shape for shape, layout in by_shape.items() if not (layout and layout.format.platform)]
        if others and dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
            by_shape |= dict.fromkeys(others)
        layouts = list(map(by_shape.get, shapes))
        distinct = set(layouts)
        if len({layout and layout.family for layout in distinct}) == 1 and None not in distinct:
            self._keep(records, range(first, len(self._lines)), filter(None, distinct))
            return
        families: dict[Hashable, dict[int, Layout]] = defaultdict(dict)
        for place, (record, layout) in enumerate(zip(records, layouts, strict=True), first):
            try:
                layout = layout or self._envelopes.choose(record)
                families[layout.family][place] = layout
            except NoLayout as fault:
                self._faults.append((self._lines[place], place, str(fault)))
        for members in families.values():
            self._keep([records[place - first] for place in members], members, set(members.values()))

    def _keep(self, records: list[Record], places: Iterable[int], family: Iterable[Layout]) -> None:
        layouts = list(family)
        paths = {name: path for layout in layouts for name, path in layout.paths.items()}
        format, frames = self._columns.setdefault(layouts[0].family, (layouts[0].format, []))
        frames.append(pl.DataFrame(columns_at(records, paths, format) | {"#": pl.Series(list(places), dtype=pl.Int64)}))
