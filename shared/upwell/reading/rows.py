"""What each kind of file is first read into."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import polars as pl

from upwell.model.posts import Rejected
from upwell.reading.layouts import Format, Record
from upwell.reading.limits import KEPT_CHARACTERS
from upwell.reading.recipes import Part

_NOTED = ("text", "time", "author", "id")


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
        used = [(name, column) for name in _NOTED for column in _serving(format.recipes.get(name, ()), columns)]
        if used and used[0][0] == "text":  # Records with no text, such as deletions, are no posts.
            self.used += used + [("platform", format.platform or "")] * bool(format.platform)
        return format.query(columns)

    def fill(self, format: Format, columns: pl.DataFrame) -> "Rows":
        self.frame = self.query(format, columns).collect(engine="in-memory")
        return self


def _serving(recipe: Part, columns: pl.DataFrame) -> Iterator[str]:
    """The columns that give a field its values, up to the first that leaves the later ones no turn."""
    names = [name for name in dict.fromkeys(_main_columns(recipe)) if name in columns]
    for name in names:
        filled = (columns[name] != "").sum() if len(names) > 1 else len(columns)
        if filled:
            yield name
        if filled == len(columns):
            return


def _main_columns(part: Part) -> Iterator[str]:
    """The columns whose values a field takes, rather than those that it is pieced together from or tests."""
    if isinstance(part, str):
        yield part
        return
    for choice in part:
        if choice.template is None:
            for inner in choice.parts if choice.through in ("undeleted", "day_and_clock") else choice.parts[:1]:
                yield from _main_columns(inner)
