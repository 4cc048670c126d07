"""Reads posts from files and from JSON records."""

from collections.abc import Iterator, Sequence

import polars as pl
from xopen import xopen

from upwell.posts import SCHEMA, Batch
from upwell.settings.reading import Reading


def read_json_records(records: Sequence[bytes], reading: Reading, source: str) -> Batch:
    if not records:
        return Batch()
    posts = pl.read_ndjson(b"\n".join(records), schema=dict.fromkeys(SCHEMA, pl.String))
    return Batch(posts.with_columns(pl.col("created_at").str.to_datetime("%+", time_unit="us", time_zone="UTC")))


def read_files(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    for path in paths:
        with xopen(path, "rb", threads=0) as file:
            while lines := file.readlines(1 << 22):
                yield read_json_records([line.strip() for line in lines], reading, path)


def read_in_order(paths: Sequence[str], reading: Reading) -> Iterator[Batch]:
    posts = pl.concat(batch.posts for batch in read_files(paths, reading)).sort("created_at", "id", "text", "author")
    posts = posts.filter(pl.col("id").is_null() | pl.col("id").is_first_distinct())
    return map(Batch, posts.iter_slices(32_000))
