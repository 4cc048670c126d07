"""Tells from its first bytes what kind of file a source is."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from upwell.model.errors import UpwellError
from upwell.reading.delimited import Delimited
from upwell.reading.headers import find_header
from upwell.reading.json_cursor import ARCHIVE_START
from upwell.reading.json_documents import read_document
from upwell.reading.json_lines import LENIENT, JsonLines
from upwell.reading.layouts import Ambiguous, Chooser, NoLayout
from upwell.reading.rows import Rows
from upwell.reading.sources import PARQUET_MARK, Source
from upwell.settings.reading import Reading

_OTHER_KINDS = {
    b"PK\x03\x04": "is a zip file or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "is a workbook; save the sheet as CSV",
    codecs.BOM_UTF32_LE: "is in UTF-32; add --encoding utf-32",
    codecs.BOM_UTF16_LE: "is in UTF-16; add --encoding utf-16",
    codecs.BOM_UTF16_BE: "is in UTF-16; add --encoding utf-16",
}
_JSON_LINE = re.compile(rb'^(?:data: ?)?\{\s*".*\}\s*$|^event: ?\w|^:thump', re.MULTILINE)

_set_back: dict[str, Source] = {}


def open_source(path: str, reading: Reading) -> Source:
    return _set_back.pop(path, None) or Source(path, reading.encoding)


def set_back(source: Source) -> None:
    """Keep a pipe that was only looked at for its next reader, since it cannot be opened twice."""
    if source.path == "-" or not Path(source.path).is_file():
        _set_back[source.path] = source


def read_rows(source: Source, choose: Chooser, reading: Reading) -> Iterator[Rows]:
    """The source's records in order. Raises NoLayout if it is a table without the columns that `choose` needs."""
    start = source.head[:200_000].lstrip()
    if not start:
        return JsonLines(source.name, choose, reading).read(source)
    if source.head.startswith(PARQUET_MARK):
        from upwell.reading.parquet import read_parquet

        return read_parquet(source, choose)
    for mark, advice in _OTHER_KINDS.items():
        if source.head.startswith(mark):
            raise UpwellError(f"{source.name} {advice}")
    if is_json(source):
        if _is_document(source.head):
            return read_document(source, choose, reading)
        return JsonLines(source.name, choose, reading).read(source)
    try:
        return Delimited(source, find_header(source.head, choose, reading)).read()
    except NoLayout as fault:
        if not isinstance(fault, Ambiguous) and _JSON_LINE.search(start):
            return JsonLines(source.name, choose, reading).read(source)
        if b"\0" in start:
            raise NoLayout("not text in UTF-8; if it is text, name its encoding with --encoding") from None
        raise


def is_json(source: Source) -> bool:
    return bool(re.match(rb'\s*(?:\{|\[\s*[\[{\]"\d]|%b)' % ARCHIVE_START.encode(), source.head))


def _is_document(head: bytes) -> bool:
    """Whether the first value runs over several lines, rather than being a line of its own, sound or not."""
    first, _, rest = head.lstrip().partition(b"\n")
    try:
        LENIENT.decode(first.decode(errors="replace"))
    except (ValueError, RecursionError):
        return (
            not first.startswith(b"{") or first.rstrip().endswith((b"{", b"[")) or not _JSON_LINE.search(rest[:200_000])
        )
    return False
