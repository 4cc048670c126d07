"""A whole run as one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from upwell.board.outline import Outline, abridged
from upwell.board.page import compressed, embedded, page
from upwell.board.search import SearchIndex, searchable_text
from upwell.board.shelf import Shelf
from upwell.model.errors import UpwellError
from upwell.model.messages import StoryMessage, Window

# The browser decodes only the blocks that it shows.
BLOCK = 50
# Past this size, blocks are compressed, since the time that a page takes to open follows its size.
PLAIN_BYTES = 4 << 20


class Report:
    """Writes windows as they come, and stories at the end, since until then their text can be withdrawn."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._windows: list[Window] = []
        self._outline, self._shelf = Outline(), Shelf()
        file.write(page(live=False))

    @property
    def is_empty(self) -> bool:
        return not (self._outline.starts or self._shelf.version)

    def add_story(self, message: StoryMessage) -> None:
        self._shelf.add_message(message)

    def add_window(self, window: Window) -> None:
        self._shelf.add_window(window)
        self._outline.add(window)
        self._windows.append(abridged({**window, "stories": []}))
        if len(self._windows) == BLOCK:
            self._write_windows()

    def finish(self, complete: bool) -> None:
        self._write_windows()
        self._write_stories()
        overview = {"outline": self._outline, "block": BLOCK, "incomplete": not complete}
        self._write('id="overview"', overview | self._shelf.catalogue())

    def _write_windows(self) -> None:
        if self._windows:
            self._write('class="windows"', self._windows)
            self._windows = []

    def _write_stories(self) -> None:
        stories, index = list(self._shelf), SearchIndex()
        texts: dict[str, str] = {}
        for first in range(0, len(stories), BLOCK):
            block = [story.details() for story in stories[first : first + BLOCK]]
            self._write('class="stories"', block)
            texts |= {story["id"]: searchable_text(story["messages"]) for story in block}
        index.update(texts)
        self._write('id="index"', index.exported(texts.values(), {id: place for place, id in enumerate(texts)}))

    def _write(self, attribute: str, data: object) -> None:
        self._file.write((embedded if self._file.tell() < PLAIN_BYTES else compressed)(attribute, data))


@contextmanager
def reporting(path: Path | str) -> Iterator[Report]:
    """A run that stops early leaves a report that says so. If it had nothing to show, `path` stays as it was."""
    path = Path(path)
    # `--report a.csv b.csv` must not overwrite a.csv.
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise UpwellError(f"the report must be a file whose name ends in .html, not {path}")
    unfinished = path.with_name(f"{path.name}.part")
    try:
        file = unfinished.open("wb")
    except OSError as error:
        raise UpwellError(f"cannot write the report {path}: {error.strerror}") from None
    report, completed = Report(file), False
    try:
        yield report
        completed = True
    finally:
        with file:
            report.finish(completed)
        if completed or not report.is_empty:
            unfinished.replace(path)
        else:
            unfinished.unlink()
