"""Moves through a JSON document in bounded memory, decoding a value or a run of records at a time."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from upwell.model.errors import UpwellError
from upwell.reading.envelopes import Place
from upwell.reading.json_lines import LENIENT, json_fault
from upwell.reading.limits import RECORD_BYTES, TOO_LARGE
from upwell.reading.lines import Lines
from upwell.reading.sources import Source

ARCHIVE_START = r"window\.YTD\.[\w.]+\s*=\s*"
_GAP = re.compile(rf"[\s,:;]*(?:{ARCHIVE_START})?", re.ASCII)
_FIRST_KEY = re.compile(r'\{\s*"[^"]{0,80}"', re.ASCII)
_TWEET_KEY, _TWEET_BYTES = re.compile(r'"(?:edit_history_\w+|conversation_id|public_metrics|author_id)"'), 8000
_MARGIN = 80  # Bytes kept from the block before: enough to see a record's indentation.


@dataclass
class Fault(Exception):
    line: int
    detail: str
    at_end: bool = False  # Whether the file was cut off there.
    placed: bool = False  # Whether `line` is already that on which the faulty record starts.


@dataclass
class Run:
    """Values that follow one another, with the line on which each starts."""

    lines: list[int]
    values: list[Any]
    place: Place


class Cursor:
    """Holds the text as Latin-1, a character a byte, so that a run gets to msgspec without a pass through UTF-8."""

    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._blocks = (block.decode("latin-1") for block in source.blocks() if block)
        self._text, self._at = "", 0
        self.block_start = 0  # Where the text starts in the file.
        self._line, self._counted = 1, 0

    @property
    def position(self) -> int:
        return self.block_start + self._at

    def step(self) -> None:
        """Move past a bracket."""
        self._at += 1

    def indent(self) -> str | None:
        """The next token's indentation, if it starts a line."""
        found = re.search(r"\n([ \t]*)\Z", self._text[max(0, self._at - _MARGIN) : self._at])
        return found[1] if found else None

    def has_lines(self) -> bool:
        """Whether more than one line is left, as far as it has been read."""
        return "\n" in self._text[self._at :].rstrip()

    def sees_tweets(self) -> bool:
        """Whether the next value starts like the tweets of the X API."""
        if len(self._text) - self._at < _TWEET_BYTES:
            self._more()
        return bool(_TWEET_KEY.search(self._text, self._at, self._at + _TWEET_BYTES))

    def run(self, gap: str, reach: int, place: Place) -> Run | None:
        """The records in the next `reach` bytes, if they are sound and `gap` parts them."""
        if len(self._text) - self._at < reach:
            self._more()
        if not (opening := _FIRST_KEY.match(self._text, self._at)):
            return None
        # A guess at where a record ends. If it is inside one, or past the list, what comes before is not valid JSON.
        end = self._text.rfind(f"}}{gap}{opening[0]}", self._at, self._at + reach) + 1
        if not end:
            return None
        text = self._text[self._at : end]
        if "\n" in gap and gap.isspace():  # Outside a list. No sound value holds this sequence.
            text, gap = text.replace(f"}}{gap}{{", f"}},{gap}{{"), f",{gap}"
        listed = Lines.of(f"[{text}]".encode("latin-1"), self.here())
        try:
            lines = _item_lines(listed, gap.encode()) if listed else None
            values = msgspec.json.decode(listed.data)
        except (ValueError, RecursionError):
            return None
        self._line += len(listed)
        self._at = self._counted = end
        return Run(lines or [listed.first] * len(values), values, place)

    def value(self, most: int | None = None) -> Any:
        """Raises Fault, and stays where it is, unless the next value is sound and of at most `most` bytes."""
        most = most or RECORD_BYTES
        while True:
            try:
                value, end = LENIENT.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                # A value that runs past the end of the text fails at that end, or at the start of its last string.
                unfinished = isinstance(error, json.JSONDecodeError) and (
                    error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                )
                if unfinished and len(self._text) - self._at > most:
                    raise Fault(self.here(), TOO_LARGE) from None
                if unfinished and self._more():
                    continue
                if not unfinished:
                    raise Fault(self.here(), json_fault(error, column=False)) from None
                raise Fault(self.here(), "the file ends in the middle of a record", at_end=True) from None
            if end - self._at > most:
                raise Fault(self.here(), TOO_LARGE)
            if end < len(self._text) or not self._more():  # A number may go on in the next block.
                written, self._at = self._text[self._at : end], end
                return value if written.isascii() else self._as_utf8(written)

    def _as_utf8(self, written: str) -> Any:
        """The value again, with its bytes read as what they are."""
        data = written.encode("latin-1")
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(data)
        try:
            return LENIENT.decode(data.decode())
        except UnicodeError as error:
            raise UpwellError(f"{self._name}: {json_fault(error)}") from None

    def gap(self) -> str:
        """What lies before the next token, as far as it has been read."""
        return gap[0] if (gap := _GAP.match(self._text, self._at)) else ""

    def peek(self) -> str:
        """The first character of the next token; empty at the end."""
        while True:
            if gap := _GAP.match(self._text, self._at):
                self._at = gap.end()
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def skip_to(self, mark: str | None, fault: Fault) -> bool:
        """Move past a damaged record to the end of the pattern `mark`. False if there is none."""
        if not mark:
            raise UpwellError(f"{self._name}, line {fault.line}: {fault.detail}, and the rest cannot be read")
        while not (found := re.compile(mark).search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - _MARGIN)
            if not self._more():
                self._at = len(self._text)
                return False
        self._at = found.end()
        return True

    def here(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _more(self) -> bool:
        if block := next(self._blocks, ""):
            self.here()
            kept = max(0, self._at - _MARGIN)
            self._text, self._at = self._text[kept:] + block, self._at - kept
            self.block_start, self._counted = self.block_start + kept, self._at
        return bool(block)


def _item_lines(listed: Lines, gap: bytes) -> list[int]:
    """The line on which each item of a JSON list starts. Raises ValueError unless `gap` is all that parts them."""
    items = msgspec.json.decode(listed.data, type=list[msgspec.Raw])
    if gap.join(items) != listed.data[1:-1]:
        raise ValueError("uneven gaps")
    steps = np.fromiter(map(len, items), int, len(items)) + len(gap)
    return list((listed.first + np.searchsorted(listed.ends, 1 + steps.cumsum() - steps)).tolist())
