"""Sorts more posts than fit in memory."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from io import BytesIO
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

import polars as pl

from upwell.errors import UpwellError
from upwell.reading.checking import KEYED

# Every column takes part, so that only identical posts tie.
ORDER = ["created_at", "id", "text", "author", "lang", "url", "key"]
RUN_BYTES = 96 << 20
_ROW_BYTES = 104  # What a row takes besides its strings.
_PAGES_A_RUN = 128
_LEAST_MERGED = 32_000


class Sorter:
    """Writes sorted runs to a temporary file in pages, then reads the pages in the order of their first posts."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._run: list[pl.DataFrame] = []
        self._run_bytes = 0
        self._file: IO[bytes] | None = None
        self._pages: list[tuple[Any, ...]] = []  # Each page's first post, offset and size.

    def add(self, posts: pl.DataFrame) -> None:
        self._run.append(posts)
        self._run_bytes += int(posts.estimated_size()) + _ROW_BYTES * len(posts)
        if self._run_bytes >= RUN_BYTES:
            self._spill()

    def sorted(self) -> Iterator[pl.DataFrame]:
        if self._file is None:
            yield self._take_run()
            return
        self._spill()
        pages = pl.DataFrame(self._pages, {**KEYED, "offset": pl.Int64, "size": pl.Int64}, orient="row").sort(ORDER)
        left, loaded, count = KEYED.to_frame(), list[pl.DataFrame](), 0
        for at, (offset, size) in enumerate(pages.select("offset", "size").iter_rows()):
            # Loading as much as is left over keeps the cost of sorting the leftovers again linear.
            if count >= max(_LEAST_MERGED, len(left)):
                # No unread post comes before the first post of this page.
                ready, left = _split(pl.concat([left, *loaded]), pages[at].select(KEYED.names()))
                loaded, count = [], 0
                yield ready
            self._file.seek(offset)
            loaded.append(pl.read_ipc_stream(self._file.read(size)))
            count += len(loaded[-1])
        yield pl.concat([left, *loaded]).sort(ORDER)

    def _take_run(self) -> pl.DataFrame:
        run = pl.concat([KEYED.to_frame(), *self._run])
        self._run, self._run_bytes = [], 0
        return _in_order(run)

    def _spill(self) -> None:
        run = self._take_run()
        try:
            # The file has no name, so even a killed process leaves nothing behind.
            self._file = self._file or self._stack.enter_context(TemporaryFile())  # noqa: SIM115
            for page in run.iter_slices(len(run) // _PAGES_A_RUN + 1):
                data = BytesIO()
                page.write_ipc_stream(data)
                self._pages.append((*page.row(0), self._file.seek(0, os.SEEK_END), data.tell()))
                self._file.write(data.getbuffer())
            self._file.flush()
        except OSError as error:
            raise UpwellError(f"cannot sort in {gettempdir()}: {error.strerror}; set TMPDIR to a larger disk") from None


def _in_order(posts: pl.DataFrame) -> pl.DataFrame:
    """Most files are sorted already, which costs far less to see than to do."""
    time, post = pl.col("created_at"), pl.col("id")
    follows = (time > time.shift()) | ((time == time.shift()) & (post > post.shift()))
    return posts if posts.select(follows.slice(1).fill_null(False).all()).item() else posts.sort(ORDER)


def _split(posts: pl.DataFrame, bound: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`posts` in order, cut after those that are not later than the single post `bound`."""
    both = pl.concat([posts, bound]).with_row_index("row").sort([*ORDER, "row"])
    at = both["row"].arg_max() or 0
    return both[:at].drop("row"), both[at + 1 :].drop("row")
