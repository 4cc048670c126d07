"""Writes posts in the plain shape, which reads back as the same posts."""

from io import BytesIO

import polars as pl

from upwell.model.posts import CONTENT

# JSON lets these through as they are, but a terminal acts on them, and some readers take them for line ends.
_ESCAPES = {
    chr(code): f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def as_json_lines(posts: pl.DataFrame) -> bytes:
    """A line a post or action. `hidden`, `bot` and `repeat_key` are written only for the posts that need them."""
    posts = posts.with_columns(
        pl.col("created_at").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"),
        repeat_key=pl.when(pl.col("key").ne_missing(pl.col("id"))).then("key"),
    )
    line = pl.struct(CONTENT.names()).struct.json_encode()
    for name in ("repeat_key", "hidden", "bot"):
        if posts[name].count():
            added = pl.when(pl.col(name).is_not_null()).then("," + pl.struct(name).struct.json_encode().str.slice(1))
            line = line.str.head(-1) + added.fill_null("}")
    if posts["action"].count():
        action = pl.struct("action", "id", "created_at", "author").struct.json_encode()
        line = pl.when(pl.col("action").is_null()).then(line).otherwise(action)
    lines = BytesIO()
    posts.select(line.str.replace_many(_ESCAPES)).write_csv(lines, include_header=False, quote_style="never")
    return lines.getvalue()
