"""Reads posts from files and from JSON records, in the order in which they are written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from upwell.model.errors import UpwellError
from upwell.model.posts import Batch, Rejected
from upwell.reading.advice import FieldsUsed
from upwell.reading.archives import ArchivedFile, in_folder, in_zip, is_workbook
from upwell.reading.checking import KEYED, check, times_of, without_skipped
from upwell.reading.choosing import post_layout
from upwell.reading.envelopes import Envelopes
from upwell.reading.formats import read_rows
from upwell.reading.json_lines import JsonLines
from upwell.reading.layouts import NoLayout
from upwell.reading.one_source import posts_of
from upwell.reading.repeats import KEY
from upwell.reading.rows import Rows
from upwell.reading.sources import ZIP_MARK, Source, check_exists, open_source
from upwell.reading.times import Times
from upwell.settings.reading import Reading

_UNREAD = "unread file"
_DEEPEST_ZIP = 3


def read_json_records(records: Sequence[bytes], reading: Reading, source: str, keyed: bool = False) -> Batch:
    """Posts from JSON records of any known shape. A rejected record's line is its place in `records`, from 1.

    An action that states no time has a null one, for the caller to fill with the time of its arrival.
    With `keyed`, two more columns hold each post's `line`, and the `key` that its repeats share with it.
    """
    rows = without_skipped(JsonLines(source, _envelopes(reading)).read_records(records))
    times = Times(reading.timezone, reading.date_order, learn=False)  # No record's reading depends on its neighbours.
    batch = check(rows, times_of(rows, times, "time"), times)
    return replace(batch, posts=batch.posts.with_columns(key=KEY) if keyed else batch.posts.drop("key", "line"))


@lru_cache(4)
def _envelopes(reading: Reading) -> Envelopes:
    return Envelopes(partial(post_layout, reading=reading), reading.text_field)


def read_files(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    """The posts of each file, zip file or folder in turn. `-` is standard input. The last batch has the notes."""
    return (replace(batch, posts=batch.posts.drop("key")) for batch in read_keyed(paths, reading))


def read_keyed(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    """The same, with a column `key` that is set where a post's id alone does not identify it."""
    for path in paths:
        check_exists(path)
    return _Run(reading).read(paths)


class _Run:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._fields = reading, FieldsUsed()

    def read(self, paths: Sequence[str]) -> Iterator[Batch]:
        rows, dropped, name = 0, Counter[str](), ""
        for path in paths:
            source = None if path != "-" and Path(path).is_dir() else open_source(path, self._reading.encoding)
            name = source.name if source else path
            try:
                for batch in self._source(source, 0) if source else self._members(in_folder(path), 0):
                    rows += len(batch.posts)
                    dropped += batch.dropped
                    yield batch
            except NoLayout as fault:
                raise UpwellError(f"{name}: {fault}") from None
        if paths and not rows:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
            where = name if len(paths) == 1 else "these files"
            raise UpwellError(f"no posts with text in {where}" + f" (dropped {reasons})" * bool(dropped))
        yield Batch(KEYED.to_frame(), notes=self._fields.notes(self._reading))

    def _source(self, source: Source, depth: int, is_private: bool = False) -> Iterator[Batch]:
        if source.head.startswith(ZIP_MARK) and depth < _DEEPEST_ZIP and not is_private and not is_workbook(source):
            yield from self._members(in_zip(source), depth + 1)
            return
        stream = read_rows(source, partial(post_layout, reading=self._reading), self._reading.text_field)
        yield from posts_of(map(_withheld, stream) if is_private else stream, self._reading, self._fields)
        if source.cut_off:
            cut = Rejected(source.name, None, "malformed", "the compressed data is cut off", "")
            yield Batch(KEYED.to_frame(), [cut])

    def _members(self, members: Iterator[ArchivedFile], depth: int) -> Iterator[Batch]:
        """A file that holds no posts is only reported, unless no other holds any."""
        unread, found = [], False
        for name, path, is_private in members:
            try:
                for batch in self._source(Source(name, path, self._reading.encoding), depth, is_private):
                    found = found or bool(len(batch.posts) or batch.dropped)
                    yield batch
            except NoLayout as fault:
                if fault.ambiguous:
                    raise UpwellError(f"{name}: {fault}") from None
                unread += [Rejected(name, None, _UNREAD, str(fault), "")] * (not is_private)
        if unread and not found:
            raise NoLayout(f"no file in it has a readable post; {unread[0].source}: {unread[0].detail}")
        yield Batch(KEYED.to_frame(), unread)


def _withheld(rows: Rows) -> Rows:
    return Rows(rows.source, dropped=rows.dropped + Counter({"not public": len(rows.frame) + len(rows.rejected)}))
