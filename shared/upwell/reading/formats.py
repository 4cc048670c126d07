"""Tells from its first bytes what kind of file a source is."""

import codecs
import re
from collections.abc import Iterator

from upwell.reading.archives import is_workbook
from upwell.reading.columnar import read_feather, read_parquet, read_workbook
from upwell.reading.delimited import Delimited
from upwell.reading.envelopes import Envelopes
from upwell.reading.headers import find_header
from upwell.reading.json_cursor import ARCHIVE_START
from upwell.reading.json_documents import read_document
from upwell.reading.json_lines import LENIENT, JsonLines
from upwell.reading.layouts import Chooser, NoLayout
from upwell.reading.rows import Rows
from upwell.reading.sources import ARROW_STREAM_MARK, FEATHER_MARK, PARQUET_MARK, ZIP_MARK, Source

_EXPORT = "which Upwell does not read; export the posts as CSV or JSON"
_OTHER_KINDS = {
    re.escape(codecs.BOM_UTF32_LE): "it is in UTF-32; add --encoding utf-32",
    rb"\xff\xfe|\xfe\xff": "it is in UTF-16; add --encoding utf-16",
    rb"(?:[ -~]\0){8}": "it is in UTF-16; add --encoding utf-16-le",
    rb"(?i)\s*<(?:!doctype html|html)": f"it is HTML, {_EXPORT}",
    rb"\s*<(?:\?xml|!--|\w+[^<>\n]*>\s*<)": f"it is XML, {_EXPORT}",
    rb"%PDF": f"it is a PDF, {_EXPORT}",
    rb"SQLite format": f"it is an SQLite database, {_EXPORT}",
    rb"(?s).{257}ustar|7z\xbc\xaf|Rar!\x1a": "it is an archive, but not a zip file; unpack it, and give the folder",
    re.escape(ZIP_MARK): "it is a zip file; unpack it first",
}
_JSON_START = re.compile(rb'\s*(?:\{|\[\s*[\[{\]"\d]|%b)' % ARCHIVE_START.encode())
_COMMENTED_JSON = re.compile(rb"(?:```\w*|//.*|/\*.*\*/)\s*\n\s*[\[{]")
_JSON_LINE = re.compile(rb'^(?:data: ?)?\{\s*".*\}\s*$|^event: ?\w|^:thump', re.MULTILINE)


def read_rows(source: Source, choose: Chooser, text_field: str | None = None) -> Iterator[Rows]:
    """The source's records in order. Raises NoLayout unless it is JSON, or a table with what `choose` needs."""
    if source.head.startswith(PARQUET_MARK):
        return read_parquet(source, choose)
    if source.head.startswith((FEATHER_MARK, ARROW_STREAM_MARK)):
        return read_feather(source, choose)
    if is_workbook(source):
        return read_workbook(source, choose)
    for mark, cause in _OTHER_KINDS.items():
        if re.match(mark, source.head):
            raise NoLayout(cause)
    start, envelopes = source.head[:200_000].lstrip(), Envelopes(choose, text_field)
    if _JSON_START.match(start) and _is_document(source.head):
        return read_document(source, envelopes)
    if start and not _JSON_START.match(start):
        try:
            return Delimited(source, find_header(source.head, choose)).read()
        except NoLayout as fault:
            if b"\0" in start:
                raise NoLayout(f"it is not text but a binary format, {_EXPORT}") from None
            if _COMMENTED_JSON.match(start) and not _JSON_LINE.search(start):
                raise NoLayout("it is JSON below a comment or a ``` line; remove such lines") from None
            if fault.ambiguous or not _JSON_LINE.search(start):
                raise
    return JsonLines(source.name, envelopes).read(source)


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
