"""Checks keyword arguments as the command line checks flags, and words errors for a caller."""

import difflib
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import Field, fields
from datetime import timedelta
from os import PathLike
from os.path import expanduser
from typing import Any

import polars as pl

from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA, Batch
from upwell.reading import read_in_order, read_table
from upwell.settings.reading import Reading

# A Polars, pandas or Arrow table, a list of dictionaries, the path of a file, or a list of paths.
Posts = Any


def settings_from(arguments: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each group. An argument that is None keeps its default."""
    known = {field.name: field for group in groups for field in fields(group)}
    for name in arguments.keys() - known:
        close = difflib.get_close_matches(name, known, 1)
        raise TypeError(
            f"unexpected argument {name!r}; "
            + (f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known)}")
        )
    values = {name: _checked(known[name], value) for name, value in arguments.items() if value is not None}
    with naming_arguments():
        return [group(**{f.name: values[f.name] for f in fields(group) if f.name in values}) for group in groups]


def _checked(field: Field[Any], value: Any) -> Any:
    about = field.metadata["description"]
    if isinstance(field.default, bool):
        if not isinstance(value, bool):
            raise UpwellError(f"{field.name}: {value!r} is not True or False")
        return value
    if isinstance(value, timedelta):
        value = f"{value.total_seconds():g}s"
    text = ",".join(map(str, value)) if isinstance(value, list | tuple | set | frozenset) else str(value)
    if about.choices and text not in about.choices:
        raise UpwellError(f"{field.name}: {value!r} is not one of {', '.join(map(repr, about.choices))}")
    try:
        return about.parse(text)
    except ValueError as error:
        raise UpwellError(f"{field.name}: {error}") from None


def for_callers(message: str) -> str:
    """A message that names arguments where it named flags.

    >>> for_callers("name the column with --text-field")
    'name the column with `text_field`'
    """
    return re.sub(r"(?<![\w'\"-])--([a-z][a-z-]*)", lambda flag: f"`{flag[1].replace('-', '_')}`", message)


@contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except UpwellError as error:
        raise UpwellError(for_callers(str(error))) from None


def batches_of(posts: Posts, reading: Reading, size: int = 30_000) -> Iterator[Batch]:
    """Posts in time order. Warnings say which records were skipped, and if no author was found."""
    skipped: Counter[str] = Counter()
    cautions: list[str] = []

    def note(batch: Batch) -> Batch:
        skipped.update(record.reason for record in batch.rejected)
        cautions.extend(for_callers(line) for line in batch.notes if line.startswith("No author"))
        return batch

    paths = [posts] if isinstance(posts, str | PathLike) else posts
    if isinstance(paths, list | tuple) and paths and all(isinstance(path, str | PathLike) for path in paths):
        yield from map(note, read_in_order(list(map(expanduser, paths)), reading, growth=2))
    else:
        yield from map(Batch, read_table(_table(posts), reading, note).iter_slices(size))
    if skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common())
        cautions.append(f"Upwell skipped {skipped.total():,} records: {reasons}")
    for caution in cautions:
        warnings.warn(caution, stacklevel=1)  # This may be another thread than the caller's.


def _table(posts: Posts) -> Any:
    if isinstance(posts, list | tuple) and all(isinstance(post, Mapping) for post in posts):
        return pl.DataFrame(list(posts), infer_schema_length=None, strict=False)  # Any row may bring a new key.
    if isinstance(posts, pl.LazyFrame | Mapping) or any(
        hasattr(posts, mark) for mark in ("columns", "__arrow_c_stream__")
    ):
        return posts
    raise TypeError(f"posts must be a table, a list of dictionaries or the path of a file, not {type(posts).__name__}")


def whole(batches: Iterator[Batch]) -> pl.DataFrame:
    return pl.concat([SCHEMA.to_frame(), *(batch.posts for batch in batches)])
