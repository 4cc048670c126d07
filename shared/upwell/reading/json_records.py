"""Gathers decoded JSON values, of any mix of shapes, into rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from upwell.reading.envelopes import Envelopes, Place, Shape, as_written
from upwell.reading.json_paths import columns_at
from upwell.reading.layouts import NAME_DEPTH, Format, Layout, NoLayout, Record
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
        self._shapes: list[Shape] = []  # Of those.
        self._lines: list[int] = []  # Of every record. A record's place is its index here.
        self._columns: dict[Hashable, tuple[Format, list[pl.DataFrame]]] = {}  # By family of layouts.
        self._faults: list[tuple[int, int, str]] = []  # The line, the place, and what is wrong.

    def add(self, lines: Iterable[int], values: list[Any], place: Place = _TOP) -> None:
        shapes = list(map(tuple, values)) if set(map(type, values)) == {dict} and not place.chat else []
        if set(map(self._envelopes.opener_of, set(shapes))) == {as_written}:
            self._records += values
            self._shapes += shapes
            self._lines += lines
        else:
            self._add_unwrapped(lines, values, place)
            self._shapes += map(tuple, self._records[len(self._shapes) :])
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
        records, shapes, self._records, self._shapes = self._records, self._shapes, [], []
        if not records:
            return
        self.rows.sample = self.rows.sample or records[0]
        first, layouts = len(self._lines) - len(records), self._layouts(records, shapes)
        distinct = set(layouts)
        if None not in distinct and len({layout.family for layout in distinct if layout}) == 1:
            self._keep(records, np.arange(len(records)) + first, filter(None, distinct))
            return
        families: dict[Hashable, list[int]] = defaultdict(list)
        for place, layout in enumerate(layouts, first):
            try:
                families[(layout or self._envelopes.choose(records[place - first])).family].append(place)
            except NoLayout as fault:
                self._faults.append((self._lines[place], place, str(fault)))
        for family, places in families.items():
            related = (layout for layout in distinct if layout and layout.family == family)
            self._keep([records[place - first] for place in places], np.array(places), related)

    def _layouts(self, records: list[Record], shapes: list[Shape]) -> list[Layout | None]:
        """A platform is known by the keys at the top. Other records may have a field in any object that they hold."""
        by_shape = {shape: self._envelopes.layout_of(shape) for shape in set(shapes)}
        others = {shape for shape, layout in by_shape.items() if not (layout and layout.format.platform)}
        if not others or dict not in set(map(type, chain.from_iterable(map(dict.values, records)))):
            return list(map(by_shape.get, shapes))
        keys = [_all_keys(record) if shape in others else shape for record, shape in zip(records, shapes, strict=True)]
        by_keys = {key: self._envelopes.layout(record) for key, record in dict(zip(keys, records, strict=True)).items()}
        return list(map(by_keys.get, keys))

    def _keep(self, records: list[Record], places: np.ndarray, family: Iterable[Layout]) -> None:
        layouts = list(family)
        paths = {name: path for layout in layouts for name, path in layout.paths.items()}
        format, frames = self._columns.setdefault(layouts[0].family, (layouts[0].format, []))
        frames.append(pl.DataFrame(columns_at(records, paths, format) | {"#": pl.Series(places)}))


def _all_keys(record: Record, depth: int = NAME_DEPTH) -> tuple[Any, ...]:
    return tuple(
        [(key, depth and _all_keys(value, depth - 1)) if type(value) is dict else key for key, value in record.items()]
    )
