"""Reads JSON that is not one record a line, such as an array or a whole export, at any size."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from upwell.reading.envelopes import DEPTH, Envelopes, Place
from upwell.reading.jobs import work_ahead
from upwell.reading.json_cursor import Cursor, Fault, Run
from upwell.reading.json_records import BROKEN, Records
from upwell.reading.layouts import Record
from upwell.reading.limits import RECORD_BYTES, TOO_LARGE
from upwell.reading.names import may_list_posts
from upwell.reading.rows import Rows
from upwell.reading.sources import Source

_SHORTEST_RUN, _LONGEST_RUN = 8 << 10, 256 << 10  # How many bytes of a list are tried at once.
_PAUSE = 2 << 10  # Bytes read record by record after a run has failed.
_MOST_HELD = 1000  # Items that are kept of a list that has shown no post.
_GIVEN = object()  # Stands for a value whose posts have been given one by one.

Walk = Generator[Run | Fault, None, Any]  # Gives posts as it finds them. Returns the value if it found none.


def read_document(source: Source, envelopes: Envelopes) -> Iterator[Rows]:
    def gather(found: Iterator[Run | Fault]) -> Callable[[], Rows]:
        records = Records(Rows(source.name), envelopes)
        for each in found:
            if isinstance(each, Fault):
                records.reject(each.line, each.detail)
            else:
                records.add(each.lines, each.values, each.place)
        return records.finish()

    cursor = Cursor(source)
    everything = _Walker(cursor, envelopes).everything()
    return work_ahead(gather(found) for _, found in groupby(everything, lambda _: cursor.block_start))


class _Walker:
    """Decodes small values whole. It steps into one that is large or damaged, to give the items of its lists."""

    def __init__(self, cursor: Cursor, envelopes: Envelopes) -> None:
        self._cursor, self._envelopes = cursor, envelopes

    def everything(self) -> Walk:
        """Lists, and objects that follow one another as `jq` prints them."""
        cursor, gap, next_try = self._cursor, "", 0
        while start := cursor.peek():
            if gap.isspace() and cursor.position >= next_try:
                if run := cursor.run(gap, _LONGEST_RUN, Place()):
                    yield run
                    continue
                next_try = cursor.position + _LONGEST_RUN
            try:
                if start == "[":
                    yield from self._list(Place())
                elif run := (yield from self._item(Place())):
                    yield run
            except Fault as fault:
                yield fault
                if fault.at_end:
                    return
                # A document on one line has no place from which to go on.
                cursor.skip_to(r"\n(?=\{)" if cursor.here() > 1 or cursor.has_lines() else None, fault)
            gap = cursor.gap() or gap

    def _item(self, place: Place) -> Walk:
        """Returns a run of the next value, unless it has given that value's posts."""
        cursor, line = self._cursor, self._cursor.here()
        if cursor.peek() != "{":
            return Run([line], [cursor.value()], place)
        with suppress(Fault):
            return Run([line], [cursor.value(_LONGEST_RUN)], place)
        try:
            value = yield from self._object(place.keys)
        except Fault as fault:
            raise (fault if fault.placed else Fault(line, fault.detail, fault.at_end, placed=True)) from None
        return None if value is _GIVEN else Run([line], [value], place)

    def _object(self, keys: tuple[str, ...]) -> Walk:
        cursor, fields, began, listed = self._cursor, Record(), self._cursor.position, False
        cursor.step()
        while cursor.peek() != "}":
            if not isinstance(key := cursor.value(), str):
                raise Fault(cursor.here(), "not valid JSON: a key is not a string")
            opening = cursor.peek()
            # A post's lists are its own, and a page of the X API needs the `includes` that follow its `data`.
            of_page = key == "includes" or (key == "data" and cursor.sees_tweets())
            is_whole = of_page or "text" in fields or (keys and key == "replies") or len(keys) >= DEPTH
            if opening == "[" and may_list_posts(key) and not is_whole:
                value = yield from self._list(Place(keys).under(key, fields))
            else:
                value = (yield from self._object((*keys, key))) if opening == "{" and not is_whole else cursor.value()
            if value is _GIVEN:
                listed = True
            elif not listed:
                fields[key] = value
                if cursor.position - began > RECORD_BYTES and type(value) is not list:
                    raise Fault(cursor.here(), TOO_LARGE)
        cursor.step()
        return _GIVEN if listed else fields

    def _list(self, place: Place) -> Walk:
        """Items are held back until one of them, or a list inside it, shows that this list holds posts."""
        held, given = list[Run](), False
        for each in self._items(place):
            if isinstance(each, Fault):
                yield each
            elif given or place.lists_posts or each.place is not place or self._has_post(each):
                yield from (*held, each)
                held, given = [], True
            elif sum(len(run.values) for run in held) < _MOST_HELD:
                held.append(each)
        return _GIVEN if given else [value for run in held for value in run.values]

    def _has_post(self, run: Run) -> bool:
        with suppress(*BROKEN):
            return any(self._envelopes.posts_in(value, run.place) for value in run.values)
        return True

    def _items(self, place: Place) -> Walk:
        """A list's items in runs, which shorten to single items near a fault or the list's end."""
        cursor = self._cursor
        cursor.step()
        start, indent = cursor.peek(), cursor.indent()
        # In an indented list, what follows a damaged record starts at the depth of the first, or closes the list.
        onward = None if indent is None else rf"\n{indent}(?=\{{)|\n[ \t]{{0,{max(0, len(indent) - 1)}}}(?=\])"
        gap, reach, next_try = "", _SHORTEST_RUN, cursor.position + 1
        while start != "]":
            began = cursor.position
            try:
                if began < next_try:
                    if run := (yield from self._item(place)):
                        yield run
                    reach = max(reach, 4 * (cursor.position - began))  # Long records need long runs.
                elif run := cursor.run(gap, min(reach, _LONGEST_RUN), place):
                    yield run
                    reach = min(reach * 4, _LONGEST_RUN)
                else:
                    reach, next_try = max(min(reach, _LONGEST_RUN) // 2, _SHORTEST_RUN), began + _PAUSE
            except Fault as fault:
                if fault.at_end or not (onward or place.lists_posts):
                    raise
                yield fault
                if not cursor.skip_to(onward, fault):
                    return
            gap, start = cursor.gap() or gap, cursor.peek()
        cursor.step()
