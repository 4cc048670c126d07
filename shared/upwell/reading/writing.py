"""Writes posts in the plain shape, which reads back as the same posts."""

from io import BytesIO

import polars as pl

from upwell.model.posts import SCHEMA

# JSON lets these through as they are, but a terminal acts on them, and some readers take them for line ends.
_ESCAPES = {
    chr(code): f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def as_json_lines(posts: pl.DataFrame) -> bytes:
    """A line a post. Where the id alone does not identify a post, its `key` is added as `repeat_key`."""
    posts = posts.with_columns(pl.col("created_at").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))
    line = pl.struct(SCHEMA.names()).struct.json_encode()
    if posts["key"].count():
        with_key = pl.struct(*SCHEMA.names(), repeat_key="key").struct.json_encode()
        line = (
            pl.when(pl.col("key").ne_missing(pl.col("id")), pl.col("key").is_not_null()).then(with_key).otherwise(line)
        )
    lines = BytesIO()
    posts.select(line.str.replace_many(_ESCAPES)).write_csv(lines, include_header=False, quote_style="never")
    return lines.getvalue()
