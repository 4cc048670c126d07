"""Opens a file or standard input, compressed or not, as blocks of UTF-8."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from xopen import xopen

from upwell.model.errors import UpwellError

BLOCK_BYTES = 2 << 20
COLUMNAR_BYTES = 200_000  # For a smaller block, loading Arrow's parsers costs more than it saves.
PARQUET_MARK = b"PAR1"


def check_exists(path: str) -> None:
    if path != "-" and not Path(path).exists():
        raise UpwellError(f"{path}: no such file")
    if path != "-" and Path(path).is_dir():
        raise UpwellError(f"{path} is a folder; name the files in it")


class Source:
    """One input. `head`, its first block, can be looked at before `blocks` reads it all."""

    def __init__(self, path: str, encoding: str) -> None:
        check_exists(path)
        self.path = path
        self.name = "standard input" if path == "-" else path
        self.cut_off = False  # Whether compressed data stopped before its end mark.
        self._copy: IO[bytes] | None = None
        self._rest = self._read()
        self.head = next(self._rest, b"")
        if encoding != "utf-8" and not self.head.startswith(PARQUET_MARK):
            self._rest = self._as_utf8(self.blocks(), encoding)
            self.head = next(self._rest, b"")
        self.head = self.head.removeprefix(codecs.BOM_UTF8)

    def blocks(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def seekable(self) -> str | IO[bytes]:
        """The file's path, or a temporary copy where it is piped or compressed."""
        if self.path != "-" and Path(self.path).is_file():
            with Path(self.path).open("rb") as file:
                if file.read(4) == self.head[:4]:
                    return str(Path(self.path).resolve())
        if self._copy is None:
            self._copy = TemporaryFile()  # noqa: SIM115
            self._copy.writelines(self.blocks())
        return self._copy

    def _read(self) -> Iterator[bytes]:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if self.path == "-" else stack.enter_context(Path(self.path).open("rb"))
            block, size = bytearray(BLOCK_BYTES), 0
            try:
                wrapper: Any = xopen(raw, "rb", threads=0)
                # The gzip wrapper throws away what it has decompressed when the data breaks off; its buffer does not.
                file = getattr(wrapper, "_buffer", wrapper)
                while count := file.readinto1(memoryview(block)[size:]):
                    size += count
                    if size == BLOCK_BYTES:
                        yield bytes(block)
                        np.frombuffer(block, np.uint8).fill(0)  # Cheaper than fresh pages; a cut is found by the zeros.
                        size = 0
            except EOFError:
                # The decompressor does not say how much it wrote before the data ran out.
                self.cut_off, size = True, max(size, len(block.rstrip(b"\0")))
            except Exception as error:  # Each decompressor has its own class of error.
                raise UpwellError(f"{self.name} cannot be read: {error}") from None
            if size:
                yield bytes(block[:size])

    def _as_utf8(self, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
        try:
            yield from (text.encode() for text in codecs.iterdecode(blocks, encoding))
        except UnicodeError as error:
            raise UpwellError(f"{self.name} is not in {encoding} ({error}); check --encoding") from None
