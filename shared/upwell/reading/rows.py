"""What each kind of file is first read into."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import polars as pl

from upwell.model.posts import Rejected
from upwell.reading.layouts import Format, Record
from upwell.reading.limits import KEPT_CHARACTERS
from upwell.reading.recipes import Part


@dataclass
class Rows:
    """Unchecked records from one stretch of a source: a format's fields as strings, and the `line` of each."""

    source: str
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    rejected: list[Rejected] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    original: Callable[[int], str | bytes] = lambda line: ""  # The record on a line, where it is still at hand.
    sample: Record = field(default_factory=dict)  # A record with all its fields, from which advice is drawn.
    used: list[tuple[str, str]] = field(default_factory=list)  # Fields, each with a column that it was taken from.

    def reject(self, line: int | None, detail: str, record: str | bytes = "", reason: str = "malformed") -> None:
        kept = record[:KEPT_CHARACTERS]
        raw = kept.encode(errors="backslashreplace") if isinstance(kept, str) else kept
        self.rejected.append(Rejected(self.source, line, reason, detail, raw.decode(errors="backslashreplace").strip()))

    def query(self, format: Format, columns: pl.DataFrame) -> pl.LazyFrame:
        """The same as `Format.query`, with a note of the columns that are used."""
        used: list[tuple[str, str]] = []
        for name in ("text", "time", "author", "id"):
            for column in dict.fromkeys(_main_columns(format.recipes.get(name, ()))):
                if column in columns and (filled := columns[column].str.len_bytes().fill_null(0) > 0).any():
                    used.append((name, column))
                    if filled.all():  # The later choices get no turn.
                        break
        if used and used[0][0] == "text":  # Records with no text, such as deletions, are no posts.
            self.used += used + [("platform", format.platform or "")] * bool(format.platform)
        return format.query(columns)

    def fill(self, format: Format, columns: pl.DataFrame) -> "Rows":
        self.frame = self.query(format, columns).collect(engine="in-memory")
        return self


def _main_columns(part: Part) -> Iterator[str]:
    """The columns whose values a field takes, rather than those that it is pieced together from or tests."""
    if isinstance(part, str):
        yield part
        return
    for choice in part:
        if choice.template is None:
            for inner in choice.parts if choice.through in ("undeleted", "day_and_clock") else choice.parts[:1]:
                yield from _main_columns(inner)
