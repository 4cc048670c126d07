"""Makes any set of files read like one clean, sorted file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, repeat

import polars as pl

from upwell.model.posts import SCHEMA, Batch
from upwell.reading.checking import KEYED
from upwell.reading.files import read_keyed
from upwell.reading.repeats import Repeats
from upwell.reading.sorting import Sorter
from upwell.settings.reading import Reading

BATCH_POSTS = 32_000
BATCH_TEXT_BYTES = 8 << 20  # Long posts end a batch sooner.


def read_in_order(paths: Sequence[str], reading: Reading, growth: int = 1, keyed: bool = False) -> Iterator[Batch]:
    """Posts by time and id, with the earliest of each repeated post, in batches that depend only on those posts.

    All input is read before the first post is given. Until then, batches carry only what was left out.
    Batches grow to `growth` times the size of the first. With `keyed`, posts keep the `key` of `read_keyed`.
    """
    sizes = chain(range(BATCH_POSTS, growth * BATCH_POSTS, BATCH_POSTS), repeat(growth * BATCH_POSTS))
    return _in_order(read_keyed(paths, reading), sizes, KEYED if keyed else SCHEMA)


def _in_order(batches: Iterator[Batch], sizes: Iterator[int], schema: pl.Schema) -> Iterator[Batch]:
    with ExitStack() as stack:
        sorter, repeats = Sorter(stack), Repeats(stack)
        for batch in batches:
            sorter.add(batch.posts)
            repeats.note(batch.posts)
            if batch.rejected or batch.dropped or batch.notes:
                yield replace(batch, posts=SCHEMA.to_frame())
        repeats.settle()
        ready, repeated, size = schema.to_frame(), 0, next(sizes)
        for posts in sorter.sorted():
            kept = repeats.drop(posts)
            repeated += len(posts) - len(kept)
            ready = pl.concat([ready, kept.select(schema.names())])
            while end := _batch_end(ready, size):
                yield Batch(ready[:end].rechunk(), dropped=+Counter(repeat=repeated))
                ready, repeated, size = ready[end:], 0, next(sizes)
        if len(ready) or repeated:
            yield Batch(ready.rechunk(), dropped=+Counter(repeat=repeated))


def _batch_end(posts: pl.DataFrame, most: int) -> int | None:
    """How many of the posts fill a batch, if they do."""
    texts = posts["text"].head(most)
    if texts.estimated_size() >= BATCH_TEXT_BYTES:
        sizes = texts.str.len_bytes().cast(pl.Int64).cum_sum()
        most = min(most, int(sizes.search_sorted(BATCH_TEXT_BYTES)) + 1)
    return most if len(posts) >= most else None
