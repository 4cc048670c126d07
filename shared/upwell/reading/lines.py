"""Cuts a source's bytes into blocks of whole, numbered lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from upwell.reading.limits import RECORD_BYTES
from upwell.reading.sources import Source


@dataclass(frozen=True, eq=False)
class Lines:
    first: int  # The number of the first.
    data: bytes
    ends: np.ndarray  # Where each line's break is in `data`.

    @classmethod
    def of(cls, data: bytes, first: int = 1) -> "Lines":
        return cls(first, data, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")))

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + len(self))

    @cached_property
    def each(self) -> list[bytes]:
        return self.data.split(b"\n")[:-1]

    def part(self, start: int, stop: int) -> "Lines":
        """The lines from one place up to another, counted from 0."""
        ends, offset = self.ends[start:stop], self.ends[start - 1] + 1 if start else 0
        return Lines(self.first + start, self.data[offset : ends[-1] + 1], ends - offset)

    def line(self, number: int) -> bytes:
        return self.each[number - self.first]


@dataclass(frozen=True)
class LongLine:
    """A line over the limit, which was stepped over."""

    number: int


def read_lines(source: Source, cut: Callable[[bytes], int] = len) -> Iterator[Lines | LongLine]:
    """`cut` says after how many bytes a block of lines should end. The lines beyond start the next block."""
    old_mac = re.match(rb"[^\r\n]*\r[^\n]", source.head)  # Lines end in a bare carriage return.
    number, held, partial, too_long = 1, b"", b"", False

    def numbered(data: bytes) -> Iterator[Lines]:
        nonlocal number
        if lines := Lines.of(data, number):
            number += len(lines)
            yield lines

    for block in source.blocks():
        if old_mac:
            block = block.replace(b"\r", b"\n")
        first_end = block.find(b"\n") + 1
        too_long = too_long or len(partial) + (first_end or len(block)) > RECORD_BYTES
        if not first_end:
            partial = b"" if too_long else partial + block
            continue
        if too_long:
            yield from numbered(held)
            yield LongLine(number)
            number, held, partial, block, too_long = number + 1, b"", b"", block[first_end:], False
        end = block.rfind(b"\n") + 1
        whole, partial = held + partial + memoryview(block)[:end], block[end:]
        end = cut(whole)
        held = whole[end:]
        yield from numbered(whole[:end])
    yield from numbered(held + partial + b"\n" if partial else held)
    if too_long:
        yield LongLine(number)
