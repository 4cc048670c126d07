"""Reads JSON that is not one record a line: an array, the X archive or a Telegram export, in bounded memory."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from upwell.errors import UpwellError
from upwell.reading.ahead import work_ahead
from upwell.reading.envelopes import LISTS, Record, item_unwrapper
from upwell.reading.json_lines import LENIENT, json_fault
from upwell.reading.json_records import Records
from upwell.reading.layouts import Chooser
from upwell.reading.limits import RECORD_BYTES, TOO_LARGE
from upwell.reading.lines import Lines
from upwell.reading.rows import Rows
from upwell.reading.sources import Source
from upwell.settings.reading import Reading

ARCHIVE_START = r"window\.YTD\.[\w.]+\s*=\s*"
_GAP = re.compile(rf"[\s,:;]*(?:{ARCHIVE_START})?", re.ASCII)
_FIRST_KEY = re.compile(r'\{\s*"[^"]{0,80}"', re.ASCII)
_LISTS_OF_LISTS = ("chats", "left_chats", "list")  # Telegram's export of a whole account.
_SHORTEST_RUN, _LONGEST_RUN = 8 << 10, 256 << 10  # How many bytes of a list are tried at once.
_MARGIN = 80  # Bytes kept from the block before: enough to see a record's indentation.


@dataclass
class Fault(Exception):
    line: int
    detail: str


@dataclass
class Run:
    """Values that follow one another, with the line on which each starts."""

    lines: list[int]
    values: list[Any]
    within: tuple[Record, str] | None = None  # What came before their list in its object, and the list's key.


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

    walker = _Walker(source)
    return work_ahead(gather(found) for _, found in groupby(walker.everything(), lambda _: walker.offset))


class _Walker:
    """Steps through the lists of a document, decoding runs of records, and single ones around a fault.

    The text is held as Latin-1, a character a byte, so that a run reaches its decoder without being decoded twice.
    """

    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._blocks = (block.decode("latin-1") for block in source.blocks() if block)
        self._text, self._at = "", 0
        self.offset = 0  # Where the text starts in the file. It moves on with each block.
        self._line, self._counted = 1, 0

    def everything(self) -> Found:
        while start := self._peek():
            try:
                yield from self._list(nested=False) if start == "[" else self._object()
            except Fault as fault:
                yield fault
                self._skip_to(r"\n(?=\{)", fault)

    def _list(self, nested: bool) -> Found:
        self._at += 1
        start = self._peek()
        # In an indented list, what follows a damaged record starts at the depth of the first, or closes the list.
        indent = re.search(r"\n([ \t]*)\Z", self._text[max(0, self._at - _MARGIN) : self._at])
        onward = indent and rf"\n{indent[1]}(?=\{{)|\n[ \t]{{0,{max(0, len(indent[1]) - 1)}}}(?=\])"
        gap, reach = "", _SHORTEST_RUN
        while start != "]":
            if not start:
                raise Fault(self._here(), "the file ends in the middle of a list")
            try:
                if nested:
                    yield from self._object()
                elif gap and (run := self._run(gap, reach)):
                    reach = min(reach * 4, _LONGEST_RUN)
                    yield run
                else:
                    began = self.offset + self._at
                    yield Run([self._here()], [self._value()])
                    reach = min(max(reach // 2, 4 * (self.offset + self._at - began), _SHORTEST_RUN), _LONGEST_RUN)
            except Fault as fault:
                yield fault
                if not self._skip_to(onward, fault):
                    return
            gap = self._gap()[:_MARGIN]
            start = self._peek()
        self._at += 1

    def _run(self, gap: str, reach: int) -> Run | None:
        """The records in the next `reach` bytes, if they are sound and `gap` is what lies between them."""
        if len(self._text) - self._at < reach:
            self._more()
        if not (opening := _FIRST_KEY.match(self._text, self._at)):
            return None
        # A guess at where a record ends. If it is inside one, or past the list, what comes before is not valid JSON.
        end = self._text.rfind(f"}}{gap}{opening[0]}", self._at, self._at + reach) + 1
        if not end:
            return None
        listed = Lines.of(f"[{self._text[self._at : end]}]".encode("latin-1"), self._here())
        try:
            lines = _item_lines(listed, gap.encode()) if listed else None
            values = msgspec.json.decode(listed.data)
        except (ValueError, RecursionError):
            return None
        self._line += len(listed)
        self._at = self._counted = end
        return Run(lines or [listed.first] * len(values), values)

    def _object(self) -> Found:
        """An object whole, or if it has lists of records, each record with what came before its list."""
        line, fields, listed = self._here(), dict[str, Any](), False
        if self._peek() != "{":
            yield Run([line], [self._value()])
            return
        self._at += 1
        while (start := self._peek()) != "}":
            if not start and listed:
                return
            key = self._value()
            if not isinstance(key, str):
                raise Fault(self._here(), "not valid JSON: a key is not a string")
            is_envelope, opening = key in LISTS and "text" not in fields, self._peek()
            if is_envelope and opening == "[":
                listed = True
                for each in self._list(nested=key in _LISTS_OF_LISTS):
                    yield each if isinstance(each, Fault) else _inside(each, fields.copy(), key)
            elif is_envelope and key in _LISTS_OF_LISTS and opening == "{":
                listed = True
                yield from self._object()
            else:
                fields[key] = self._value()
        self._at += 1
        if not listed:
            yield Run([line], [fields])

    def _value(self) -> Any:
        while True:
            try:
                value, end = LENIENT.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                # A value that runs past the end of the text fails at that end, or at the start of its last string.
                unfinished = isinstance(error, json.JSONDecodeError) and (
                    error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                )
                if unfinished and len(self._text) - self._at > RECORD_BYTES:
                    raise Fault(self._here(), TOO_LARGE) from None
                if unfinished and self._more():
                    continue
                if not unfinished:
                    raise Fault(self._here(), self._explain(error)) from None
                fault = Fault(self._here(), "the file ends in the middle of a record")
                self._at = len(self._text)
                raise fault from None
            if end < len(self._text) or not self._more():  # A number may go on in the next block.
                written, self._at = self._text[self._at : end], end
                return value if written.isascii() else self._as_utf8(written)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, json.JSONDecodeError):  # Its column counts bytes.
            before = self._text[error.pos - error.colno + 1 : error.pos]
            error.colno = len(before.encode("latin-1").decode(errors="replace")) + 1
        return json_fault(error)

    def _as_utf8(self, written: str) -> Any:
        """The value again, with its bytes read as what they are."""
        data = written.encode("latin-1")
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(data)
        try:
            return LENIENT.decode(data.decode())
        except UnicodeError as error:
            raise UpwellError(f"{self._name}: {json_fault(error)}") from None

    def _gap(self) -> str:
        """What lies before the next token, as far as it has been read."""
        return gap[0] if (gap := _GAP.match(self._text, self._at)) else ""

    def _peek(self) -> str:
        """The first character of the next token; empty at the end."""
        while True:
            self._at += len(self._gap())
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def _skip_to(self, mark: str | None, fault: Fault) -> bool:
        """Move past a damaged record to the end of the pattern `mark`. False if there is none."""
        if not mark:
            if self._peek():
                raise UpwellError(f"{self._name}, line {fault.line}: {fault.detail}, and the rest cannot be read")
            return False
        while not (found := re.compile(mark).search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - _MARGIN)
            if not self._more():
                self._at = len(self._text)
                return False
        self._at = found.end()
        return True

    def _here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _more(self) -> bool:
        if block := next(self._blocks, ""):
            self._here()
            kept = max(0, self._at - _MARGIN)
            self._text, self._at = self._text[kept:] + block, self._at - kept
            self.offset, self._counted = self.offset + kept, self._at
        return bool(block)


def _item_lines(listed: Lines, gap: bytes) -> list[int]:
    """The line on which each item of a JSON list starts. Raises ValueError unless `gap` is all that parts them."""
    items = msgspec.json.decode(listed.data, type=list[msgspec.Raw])
    if gap.join(items) != listed.data[1:-1]:
        raise ValueError("uneven gaps")
    steps = np.fromiter(map(len, items), int, len(items)) + len(gap)
    return list((listed.first + np.searchsorted(listed.ends, 1 + steps.cumsum() - steps)).tolist())


def _inside(run: Run, envelope: Record, key: str) -> Run:
    if not run.within:
        return replace(run, within=(envelope, key))
    if item_unwrapper(envelope, key):  # It only lists objects, such as chats, that have lists of their own.
        return run
    inner, inner_key = run.within
    return Run(run.lines, [inner | {inner_key: [value]} for value in run.values], (envelope, key))
