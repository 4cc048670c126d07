"""A whole run as one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from upwell.board.outline import Outline, abridged
from upwell.board.page import page
from upwell.model.errors import UpwellError
from upwell.model.messages import Window

# The browser decodes only the blocks that it shows.
WINDOWS_IN_BLOCK = 200


class Report:
    """Writes windows as they come, and keeps only their outline in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._block: list[Window] = []
        self.outline = Outline()
        file.write(page(live=False))

    def add_window(self, window: Window) -> None:
        self._block.append(abridged(window))
        self.outline.add(self._block[-1])
        if len(self._block) == WINDOWS_IN_BLOCK:
            self._write_block()

    def finish(self) -> None:
        self._write_block()
        self._write('id="outline"', self.outline)

    def _write_block(self) -> None:
        if self._block:
            self._write(f'data-first="{len(self.outline.starts) - len(self._block)}"', self._block)
            self._block = []

    def _write(self, attribute: str, data: object) -> None:
        # Without a literal "<", no post can end the element.
        inert = msgspec.json.encode(data).replace(b"<", rb"\u003c")
        self._file.write(b'<script type="application/json" %b>%b</script>\n' % (attribute.encode(), inert))


@contextmanager
def reporting(path: Path | str) -> Iterator[Report]:
    """A run that stops early leaves a report of its windows so far. One that had none leaves `path` as it was."""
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
            report.finish()
        if completed or report.outline.starts:
            unfinished.replace(path)
        else:
            unfinished.unlink()
