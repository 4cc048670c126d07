"""Writes small files of posts and reads them back."""

import json
from collections import Counter
from dataclasses import dataclass

import polars as pl

from upwell.model.posts import MARKS
from upwell.reading import read_files
from upwell.settings.reading import Reading


@dataclass
class Result:
    posts: list[dict]
    rejected: list
    dropped: Counter

    def column(self, name):
        return [post.get(name) for post in self.posts]

    @property
    def lines(self):
        return [record.line for record in self.rejected]


def gathered(batches):
    """All batches as one result, with times as ISO strings in UTC, and only the marks that are set."""
    batches = list(batches)
    posts = pl.concat(batch.posts for batch in batches)
    rows = posts.with_columns(pl.col("created_at").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")).to_dicts()
    return Result(
        [{name: value for name, value in row.items() if value is not None or name not in MARKS} for row in rows],
        [record for batch in batches for record in batch.rejected],
        sum((batch.dropped for batch in batches), Counter()),
    )


def written(folder, content, name="posts"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def read(folder, content, **settings):
    return gathered(read_files([written(folder, content)], Reading(**settings)))


def notes(folder, content, **settings):
    return [note for batch in read_files([written(folder, content)], Reading(**settings)) for note in batch.notes]


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def plain_post(number, **changes):
    time = f"2024-03-01T{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}Z"
    return {"id": str(number), "created_at": time, "text": f"post number {number}", **changes}
