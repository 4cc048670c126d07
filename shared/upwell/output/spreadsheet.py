"""Results as rows of a CSV file, in which post text is no formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from upwell.model.messages import Window
from upwell.output.display import printable

STORY_COLUMNS = ["id", "story", "state", "at", "began", "headline", "title", "keywords", "score", "authors", "revision"]
SUMMARY_COLUMNS = ["rank", "story", "began", "at", "ended", "headline", "title", "keywords", "authors", "updates"]
EXAMPLE_COLUMNS = [f"example_{number}_{name}" for number in (1, 2, 3) for name in ("author", "text", "url")]
BURST_COLUMNS = ["window_start", "window_end", "posts", "language", "rank", "keyword", "score", "count", "expected"]
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def inert(text: str) -> str:
    """A cell that a spreadsheet takes as text.

    >>> inert("=1+1"), inert("@nasa"), inert("#artemis")
    ("'=1+1", "'@nasa", '#artemis')
    """
    text = printable(text).strip()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def without_guard(cell: str) -> str:
    """Takes off the apostrophe that `inert` added.

    >>> without_guard("'@nasa"), without_guard("'tis")
    ('@nasa', "'tis")
    """
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def csv_header(columns: Sequence[str]) -> bytes:
    """With a byte order mark, without which Excel garbles Arabic."""
    return f"{','.join(columns)}\r\n".encode("utf-8-sig")


def csv_rows(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    cells = ([row.get(name) for name in columns] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [inert(cell) if isinstance(cell, str) else cell for cell in row] for row in cells
    )
    return text.getvalue().encode()


def story_row(story: Mapping[str, Any]) -> dict[str, Any]:
    """A story message or a row of a summary, with its lists spread over plain cells."""
    examples = {
        f"example_{n}_{name}": cell for n, each in enumerate(story["examples"], 1) for name, cell in each.items()
    }
    return {**story, "keywords": ", ".join(story["keywords"]), **examples}


def burst_rows(window: Window) -> list[dict[str, Any]]:
    """One row a keyword. `language` is None in the list for all languages together."""
    lists: dict[str | None, Any] = {None: window, **window.get("languages", {})}  # type: ignore[dict-item]
    bounds = {"window_start": window["window_start"], "window_end": window["window_end"]}
    return [
        {**bounds, "posts": own["posts"], "language": language, **burst}
        for language, own in lists.items()
        for burst in own["bursts"]
    ]
