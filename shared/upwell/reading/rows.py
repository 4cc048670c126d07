"""What each kind of file is first read into."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from upwell.model.posts import Rejected
from upwell.reading.limits import KEPT_CHARACTERS


@dataclass
class Rows:
    """Unchecked records from one stretch of a source: a layout's fields as strings, and the `line` of each."""

    source: str
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    rejected: list[Rejected] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    original: Callable[[int], str | bytes] = lambda line: ""  # The record on a line, where it is still at hand.

    def reject(self, line: int | None, detail: str, record: str | bytes = "", reason: str = "malformed") -> None:
        kept = record[:KEPT_CHARACTERS]
        raw = kept.encode(errors="backslashreplace") if isinstance(kept, str) else kept
        self.rejected.append(Rejected(self.source, line, reason, detail, raw.decode(errors="backslashreplace").strip()))
