"""Reads JSON that is not one record a line: an array, the X archive or a Telegram export, in bounded memory."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from upwell.errors import UpwellError
from upwell.reading.envelopes import LISTS
from upwell.reading.json_lines import LENIENT, json_fault
from upwell.reading.json_records import Records
from upwell.reading.layouts import Chooser
from upwell.reading.limits import RECORD_BYTES, TOO_LARGE
from upwell.reading.rows import Rows
from upwell.reading.sources import Source
from upwell.settings.reading import Reading

ARCHIVE_START = r"window\.YTD\.[\w.]+\s*=\s*"
_GAP = re.compile(rf"[\s,:;]*(?:{ARCHIVE_START})?")
_LISTS_OF_LISTS = ("chats", "left_chats", "list")  # Telegram's export of a whole account.
_RECORDS_A_BLOCK = 8000
_MARGIN = 80  # Characters kept from the block before: enough to see a record's indentation.


@dataclass
class Fault(Exception):
    line: int
    detail: str


Found = Iterator[tuple[int, Any]]  # Values, or faults, with the line on which each starts.


def read_document(source: Source, choose: Chooser, reading: Reading) -> Iterator[Rows]:
    found = _Walker(source).everything()
    while True:
        records = Records(source.name, choose, reading, lambda line: "")
        count = 0
        for line, value in islice(found, _RECORDS_A_BLOCK):
            count += 1
            if isinstance(value, Fault):
                records.reject(line, value.detail)
            else:
                records.add(line, value)
        if not count:
            return
        yield records.finish()


class _Walker:
    """Steps through the lists of a document, decoding one record at a time."""

    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._blocks = codecs.iterdecode(source.blocks(), "utf-8")
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def everything(self) -> Found:
        while start := self._peek():
            try:
                yield from self._list(nested=False) if start == "[" else self._object()
            except Fault as fault:
                yield fault.line, fault
                self._skip_to(r"\n(?=\{)", fault)

    def _list(self, nested: bool) -> Found:
        self._at += 1
        start = self._peek()
        # In an indented list, what follows a damaged record starts at the depth of the first, or closes the list.
        indent = re.search(r"\n([ \t]*)\Z", self._text[max(0, self._at - _MARGIN) : self._at])
        onward = indent and rf"\n{indent[1]}(?=\{{)|\n[ \t]{{0,{max(0, len(indent[1]) - 1)}}}(?=\])"
        while start != "]":
            if not start:
                raise Fault(self._here(), "the file ends in the middle of a list")
            try:
                if nested:
                    yield from self._object()
                else:
                    yield self._here(), self._value()
            except Fault as fault:
                yield fault.line, fault
                if not self._skip_to(onward, fault):
                    return
            start = self._peek()
        self._at += 1

    def _object(self) -> Found:
        """An object whole, or if it has lists of records, each record wrapped in what came before its list."""
        line, fields, listed = self._here(), dict[str, Any](), False
        if self._peek() != "{":
            yield line, self._value()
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
                for start_line, value in self._list(nested=key in _LISTS_OF_LISTS):
                    yield start_line, value if isinstance(value, Fault) else fields | {key: [value]}
            elif is_envelope and key in _LISTS_OF_LISTS and opening == "{":
                listed = True
                yield from self._object()
            else:
                fields[key] = self._value()
        self._at += 1
        if not listed:
            yield line, fields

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
                fault = Fault(
                    self._here(), "the file ends in the middle of a record" if unfinished else json_fault(error)
                )
                if unfinished:
                    self._at = len(self._text)
                raise fault from None
            if end < len(self._text) or not self._more():  # A number may go on in the next block.
                self._at = end
                return value

    def _peek(self) -> str:
        """The first character of the next token; empty at the end."""
        while True:
            if gap := _GAP.match(self._text, self._at):
                self._at = gap.end()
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
        try:
            block = next(self._blocks, "")
        except UnicodeError as error:
            raise UpwellError(f"{self._name}: {json_fault(error)}") from None
        if block:
            self._here()
            kept = max(0, self._at - _MARGIN)
            self._text, self._at = self._text[kept:] + block, self._at - kept
            self._counted = self._at
        return bool(block)
