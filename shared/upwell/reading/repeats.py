"""Drops repeated posts from a stream that is seen twice, remembering only those that do repeat."""

from contextlib import ExitStack
from tempfile import SpooledTemporaryFile

import numpy as np
import polars as pl

KEY = pl.when(pl.col("action").is_null()).then(pl.coalesce("key", "id"))  # An action is never a repeat.

# Other posts may share a row's number, such as 7 or post_7, or a long id whose last digits a spreadsheet made zeros.
# The time and the author then tell posts apart, and an edit keeps both. A round time may be a bare date in some zone,
# so there the text must serve.
_ID = pl.col("id")
_MAY_BE_SHARED = pl.col("key").is_null() & (_ID.str.contains(r"^[A-Za-z_#-]*[0-9]{1,9}$") | _ID.str.ends_with("000"))
_MICROSECONDS = pl.col("created_at").to_physical()
_MARK = pl.coalesce(pl.when(_MICROSECONDS % (900 * 10**6) != 0).then("author"), "text").hash() ^ _MICROSECONDS.hash()
IDENTITY = pl.when(_MAY_BE_SHARED).then(pl.concat_str(KEY, _MARK, separator="\0")).otherwise(KEY)

_BUCKET_BITS = 5


def _identities(posts: pl.DataFrame) -> pl.Series:
    """Each post's `IDENTITY`. Selecting that would work out the long form for all of them, where few need it."""
    keys, shared = posts.select(KEY, shared=_MAY_BE_SHARED)
    rows = shared.arg_true()
    return keys.scatter(rows, posts[rows].select(IDENTITY).to_series()) if len(rows) else keys


class Repeats:
    """Call `note` with all posts in any order, then `settle`, then `drop` with the same posts in their final order.

    A post is known by two independent hashes, 95 bits in all. They never leave the process.
    """

    def __init__(self, stack: ExitStack) -> None:
        self._buckets = [stack.enter_context(SpooledTemporaryFile(1 << 19)) for _ in range(1 << _BUCKET_BITS)]  # noqa: SIM115
        self._repeated = np.empty(0, np.uint64)
        self._seen = np.empty(0, np.uint32)  # For each of those, the second hash of the post that was kept, or 0.

    def note(self, posts: pl.DataFrame) -> None:
        hashes = np.sort(_identities(posts).drop_nulls().hash(1).to_numpy())
        starts = np.arange(1, len(self._buckets), dtype=np.uint64) << np.uint64(64 - _BUCKET_BITS)
        for bucket, part in zip(self._buckets, np.split(hashes, hashes.searchsorted(starts)), strict=True):
            bucket.write(part.tobytes())

    def settle(self) -> None:
        repeated = []
        for bucket in self._buckets:
            bucket.seek(0)
            hashes = np.sort(np.frombuffer(bucket.read(), np.uint64))
            bucket.close()
            again = hashes[1:][hashes[1:] == hashes[:-1]]
            repeated.append(np.concatenate([again[:1], again[1:][again[1:] != again[:-1]]]))
        self._repeated = np.concatenate(repeated)
        self._seen = np.zeros(len(self._repeated), np.uint32)

    def drop(self, posts: pl.DataFrame) -> pl.DataFrame:
        if not len(self._repeated):
            return posts
        ids = _identities(posts)
        is_first = ids.is_null() | ids.is_first_distinct()
        posts, ids = posts.filter(is_first), ids.filter(is_first)
        hashes = ids.hash(1).to_numpy()
        rows = np.argsort(hashes)  # Look-ups in order stay in the processor's cache.
        slots = self._repeated.searchsorted(hashes[rows]).clip(max=len(self._repeated) - 1)
        found = (self._repeated[slots] == hashes[rows]) & ids.is_not_null().to_numpy()[rows]
        rows, slots = rows[found], slots[found]
        checks = ids.gather(rows).hash(2).to_numpy().astype(np.uint32) | 1
        keep = np.ones(len(posts), bool)
        keep[rows] = self._seen[slots] != checks
        self._seen[slots] = checks
        return posts.filter(keep)
