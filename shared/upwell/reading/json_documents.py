"""Reads JSON that is not one record a line: an array, the X archive or a Telegram export."""

from collections.abc import Callable, Iterator
from itertools import groupby

from upwell.reading.envelopes import LISTS, Record, item_unwrapper
from upwell.reading.jobs import work_ahead
from upwell.reading.json_cursor import Cursor, Fault, Run
from upwell.reading.json_records import Records
from upwell.reading.layouts import Chooser
from upwell.reading.rows import Rows
from upwell.reading.sources import Source
from upwell.settings.reading import Reading

_LISTS_OF_LISTS = ("chats", "left_chats", "list")  # Telegram's export of a whole account.
_SHORTEST_RUN, _LONGEST_RUN = 8 << 10, 256 << 10  # How many bytes of a list are tried at once.
_PAUSE = 2 << 10  # Bytes read record by record after a run has failed.

Found = Iterator[Run | Fault]


def read_document(source: Source, choose: Chooser, reading: Reading) -> Iterator[Rows]:
    def gather(found: Found) -> Callable[[], Rows]:
        records = Records(source.name, choose, reading, lambda line: "")
        for each in found:
            if isinstance(each, Fault):
                records.reject(each.line, each.detail)
            elif each.within:
                records.add_items(each.lines, each.values, *each.within)
            else:
                records.add(each.lines, each.values)
        return records.finish()

    cursor = Cursor(source)
    return work_ahead(gather(found) for _, found in groupby(_everything(cursor), lambda _: cursor.block_start))


def _everything(cursor: Cursor) -> Found:
    """Lists, and objects that follow one another as `jq` prints them."""
    gap, next_try = "", 0
    while start := cursor.peek():
        if gap.isspace() and cursor.position >= next_try:
            if run := cursor.run(gap, _LONGEST_RUN, LISTS):
                yield run
                continue
            next_try = cursor.position + _LONGEST_RUN
        try:
            yield from _list(cursor, nested=False) if start == "[" else _object(cursor)
        except Fault as fault:
            yield fault
            cursor.skip_to(r"\n(?=\{)", fault)
        gap = cursor.gap() or gap


def _list(cursor: Cursor, nested: bool) -> Found:
    """A list's records in runs, which shorten to single records near a fault or the list's end."""
    cursor.step()
    start, indent = cursor.peek(), cursor.indent()
    # In an indented list, what follows a damaged record starts at the depth of the first, or closes the list.
    onward = None if indent is None else rf"\n{indent}(?=\{{)|\n[ \t]{{0,{max(0, len(indent) - 1)}}}(?=\])"
    gap, reach, next_try = "", _SHORTEST_RUN, cursor.position + 1
    while start != "]":
        if not start:
            raise Fault(cursor.here(), "the file ends in the middle of a list")
        began = cursor.position
        try:
            if nested:
                yield from _object(cursor)
            elif began < next_try:
                yield Run([cursor.here()], [cursor.value()])
                reach = max(reach, 4 * (cursor.position - began))  # Long records need long runs.
            elif run := cursor.run(gap, min(reach, _LONGEST_RUN)):
                yield run
                reach = min(reach * 4, _LONGEST_RUN)
            else:
                reach, next_try = max(min(reach, _LONGEST_RUN) // 2, _SHORTEST_RUN), began + _PAUSE
        except Fault as fault:
            yield fault
            if not cursor.skip_to(onward, fault):
                return
        gap, start = cursor.gap() or gap, cursor.peek()
    cursor.step()


def _object(cursor: Cursor) -> Found:
    """An object whole, or if it has lists of records, each record with what came before its list."""
    line, fields, listed = cursor.here(), Record(), False
    if cursor.peek() != "{":
        yield Run([line], [cursor.value()])
        return
    cursor.step()
    while (start := cursor.peek()) != "}":
        if not start and listed:
            return
        key = cursor.value()
        if not isinstance(key, str):
            raise Fault(cursor.here(), "not valid JSON: a key is not a string")
        is_envelope, opening = key in LISTS and "text" not in fields, cursor.peek()
        if is_envelope and opening == "[":
            listed = True
            for each in _list(cursor, nested=key in _LISTS_OF_LISTS):
                yield each if isinstance(each, Fault) else _inside(each, fields, key)
        elif is_envelope and key in _LISTS_OF_LISTS and opening == "{":
            listed = True
            yield from _object(cursor)
        else:
            fields[key] = cursor.value()
    cursor.step()
    if not listed:
        yield Run([line], [fields])


def _inside(run: Run, envelope: Record, key: str) -> Run:
    if not run.within:
        return Run(run.lines, run.values, (envelope, key))
    if item_unwrapper(envelope, key):  # It only lists objects, such as chats, that have lists of their own.
        return run
    inner, inner_key = run.within
    return Run(run.lines, [inner | {inner_key: [value]} for value in run.values], (envelope, key))
