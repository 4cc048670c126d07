"""Opens a file or standard input, compressed or not, as blocks of UTF-8."""

import codecs
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

import numpy as np
from xopen import xopen

from upwell.model.errors import UpwellError

BLOCK_BYTES = 2 << 20
COLUMNAR_BYTES = 200_000  # For a smaller block, loading Arrow's parsers costs more than it saves.
PARQUET_MARK, FEATHER_MARK, ARROW_STREAM_MARK = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
ZIP_MARK, XLS_MARK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BINARY = (PARQUET_MARK, FEATHER_MARK, ARROW_STREAM_MARK, ZIP_MARK, XLS_MARK)


def check_exists(path: str) -> None:
    if path != "-" and not Path(path).exists():
        raise UpwellError(f"{path}: no such file")


class Source:
    """One input: a file, a member of a zip file, or with no path, standard input.

    `head`, its first block, can be looked at before `blocks` reads it all.
    """

    def __init__(self, name: str, path: Path | zipfile.Path | None, encoding: str) -> None:
        self.name, self.path = name, path
        self.cut_off = False  # Whether compressed data stopped before its end mark.
        self._copy: IO[bytes] | None = None
        self._rest = self._read()
        self.head = next(self._rest, b"")
        if encoding != "utf-8" and not self.head.startswith(_BINARY):
            self._rest = self._as_utf8(self.blocks(), encoding)
            self.head = next(self._rest, b"")
        self.head = self.head.removeprefix(codecs.BOM_UTF8)

    def blocks(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def start(self, size: int) -> "Source":
        """A source of the first bytes, which can be read without using this one up."""
        if self.head.startswith(_BINARY):
            return self
        start = copy(self)
        start.head, start._rest = self.head[:size], iter(())
        return start

    def seekable(self) -> str | IO[bytes]:
        """The file's path, or a temporary copy where it is piped, compressed or in a zip file."""
        if isinstance(self.path, Path) and self.path.is_file():
            with self.path.open("rb") as file:
                if file.read(4) == self.head[:4]:
                    return str(self.path.resolve())
        if self._copy is None:
            with on_disk(f"cannot copy {self.name} to"):
                self._copy = TemporaryFile()  # noqa: SIM115
                self._copy.writelines(self.blocks())
        self._copy.seek(0)
        return self._copy

    def whole(self) -> bytes:
        return Path(file).read_bytes() if isinstance(file := self.seekable(), str) else file.read()

    def _read(self) -> Iterator[bytes]:
        with ExitStack() as stack:
            block, size = bytearray(BLOCK_BYTES), 0
            try:
                raw: Any = sys.stdin.buffer if self.path is None else stack.enter_context(self.path.open("rb"))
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


@contextmanager
def on_disk(failure: str) -> Iterator[None]:
    """Guards the use of temporary files."""
    try:
        yield
    except OSError as error:
        raise UpwellError(f"{failure} {gettempdir()}: {error.strerror}; set TMPDIR to a larger disk") from None


_set_back: dict[str, Source] = {}


def open_source(path: str, encoding: str) -> Source:
    check_exists(path)
    name, file = ("standard input", None) if path == "-" else (path, Path(path))
    return _set_back.pop(path, None) or Source(name, file, encoding)


def set_back(path: str, source: Source) -> None:
    """Keep a pipe that was only looked at for its next reader, since it cannot be opened twice."""
    if path == "-" or not Path(path).is_file():
        _set_back[path] = source
