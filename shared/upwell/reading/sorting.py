"""Sorts more posts than fit in memory."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any

import polars as pl

from upwell.reading.checking import KEYED
from upwell.reading.sources import on_disk

# Every column takes part, so that only identical posts tie. An action follows the posts of its own time.
ORDER = ["created_at", "action", "id", "text", "author", "lang", "url", "hidden", "bot", "key"]
RUN_BYTES = 96 << 20
_ROW_BYTES = 120  # What a row takes besides its strings.
_PAGES_A_RUN = 64
_LEAST_MERGED_BYTES = 8 << 20
_FAILURE = "cannot sort in"


class Sorter:
    """Writes sorted runs to a temporary file in pages, then reads the pages in the order of their first posts.

    It holds two runs: one is written while the next is gathered. An input no larger than that is never written.
    """

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._run: list[pl.DataFrame] = []
        self._run_bytes = 0
        self._file: IO[bytes] | None = None
        self._pages: list[tuple[Any, ...]] = []  # Each page's first post, offset and size.
        self._writer = ThreadPoolExecutor(1)
        self._written: Future[None] | None = None

    def add(self, posts: pl.DataFrame) -> None:
        self._run.append(posts)
        self._run_bytes += size_of(posts)
        if self._run_bytes >= (RUN_BYTES if self._file else 2 * RUN_BYTES):
            self._spill()

    def sorted(self) -> Iterator[pl.DataFrame]:
        if self._file is None:
            pages = self._take_run()
            while pages:
                yield pages.pop(0)
            return
        self._spill()
        self._finish_writing()
        index = pl.DataFrame(self._pages, {**KEYED, "offset": pl.Int64, "size": pl.Int64}, orient="row").sort(ORDER)
        left, loaded = KEYED.to_frame(), list[pl.DataFrame]()
        left_bytes = loaded_bytes = 0
        for at, (offset, size) in enumerate(index.select("offset", "size").iter_rows()):
            # Loading as much as is left over keeps the cost of sorting the leftovers again linear.
            if loaded_bytes >= max(_LEAST_MERGED_BYTES, left_bytes):
                # No unread post comes before the first post of this page.
                ready, left = _split(pl.concat([left, *loaded], how="diagonal"), index[at].select(KEYED.names()))
                loaded, loaded_bytes, left_bytes = [], 0, size_of(left)
                yield ready
            self._file.seek(offset)
            loaded.append(pl.read_ipc_stream(self._file.read(size)))
            loaded_bytes += size_of(loaded[-1])
        yield in_order(pl.concat([left, *loaded], how="diagonal"))

    def _take_run(self) -> list[pl.DataFrame]:
        """The run in order, as pages, so that each can be freed when it has been used."""
        run = in_order(pl.concat([KEYED.to_frame(), *self._run]))
        self._run, self._run_bytes = [], 0
        return list(run.iter_slices(len(run) // _PAGES_A_RUN + 1))

    def _spill(self) -> None:
        pages = self._take_run()
        self._finish_writing()
        if self._file is None:
            with on_disk(_FAILURE):  # The file has no name, so even a killed process leaves nothing behind.
                self._file = TemporaryFile()  # noqa: SIM115
            self._stack.callback(on_disk(_FAILURE)(self._file.close))
            self._stack.enter_context(self._writer)
        self._written = self._writer.submit(self._write, pages, self._file)

    def _write(self, pages: list[pl.DataFrame], file: IO[bytes]) -> None:
        while pages:
            page = pages.pop(0)
            # Writing is slow, so empty columns are left out, and strings take their smaller form.
            filled = page[[column.name for column in page if column.count()]]
            data = filled.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
            self._pages.append((*page.row(0), file.seek(0, os.SEEK_END), file.write(data)))
        file.flush()

    def _finish_writing(self) -> None:
        if self._written:
            with on_disk(_FAILURE):
                self._written.result()


def size_of(posts: pl.DataFrame) -> int:
    """About how many bytes posts take in memory."""
    return int(posts.estimated_size()) + _ROW_BYTES * len(posts)


def _is_ordered(posts: pl.DataFrame) -> bool:
    """Most files are sorted already, which costs far less to see than to do. Ties are left to the sort."""
    time, post, action = pl.col("created_at"), pl.col("id"), pl.col("action")
    by_id = (
        (post > post.shift()) & action.eq_missing(action.shift()) if posts["action"].count() else post > post.shift()
    )
    follows = (time > time.shift()) | ((time == time.shift()) & by_id)
    return bool(posts.select(follows.slice(1).fill_null(False).all()).item())


def in_order(posts: pl.DataFrame) -> pl.DataFrame:
    return posts if _is_ordered(posts) else posts.sort([name for name in ORDER if name in posts])


def _split(posts: pl.DataFrame, bound: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`posts` in order, cut after those that are not later than the single post `bound`."""
    both = pl.concat([posts, bound])
    if _is_ordered(both):
        return posts, KEYED.to_frame()
    both = both.with_row_index("row").sort([*ORDER, "row"])
    at = both["row"].arg_max() or 0
    return both[:at].drop("row"), both[at + 1 :].drop("row")
