"""Binds the recipes of a format to the column names or JSON keys that a file has."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from upwell.reading.recipes import NOTHING, Recipe, columns_of, expression

Record = dict[str, Any]
Path = tuple[str, ...]
NAME_DEPTH = 8  # How many keys down a field is looked for.


class NoLayout(ValueError):
    """The input does not say where its posts are. It is `ambiguous` if several names would do for one field."""

    def __init__(self, message: str = "", ambiguous: bool = False) -> None:
        super().__init__(message)
        self.ambiguous = ambiguous


@dataclass(frozen=True, eq=False)
class Format:
    """A recipe for each field. Formats are cached, so that records which are read alike share one."""

    recipes: Mapping[str, Recipe]
    platform: str | None = None
    basis: Hashable = None  # Equal for formats that differ only in columns which may as well be null.
    sure: bool = True  # False if the text's name, such as `title`, is as likely that of a list of posts.

    @cached_property
    def columns(self) -> dict[str, bool]:
        """Each column that is used, and whether it is only looked into."""
        uses = [use for recipe in self.recipes.values() for use in columns_of(recipe)]
        return {name: (name, False) not in uses for name, _ in uses}

    @lru_cache(256)  # noqa: B019 (the formats are cached too)
    def expressions(self, present: frozenset[str]) -> dict[str, pl.Expr]:
        values = {field: expression(recipe, present, keep_empty=True) for field, recipe in self.recipes.items()}
        return {field: NOTHING if value is None else value for field, value in values.items()}

    def query(self, columns: pl.DataFrame) -> pl.LazyFrame:
        """The fields and `line`, from the columns that have values, as strings, and the lines in a column `#`."""
        return columns.lazy().select(**self.expressions(frozenset(columns.columns)), line=pl.col("#").cast(pl.Int64))


@dataclass(frozen=True, eq=False)
class Layout:
    """A format, with the keys that lead to each of its columns in a record."""

    format: Format
    paths: Mapping[str, Path]

    @cached_property
    def family(self) -> Hashable:
        """Equal for layouts that differ only in which columns their records lack."""
        return self.format, frozenset(path for name, path in self.paths.items() if path != tuple(name.split(".")))


Chooser = Callable[[Record], Layout]  # Goes by a record's names. Its values only serve to explain a NoLayout.


@lru_cache(4096)
def plain(name: str) -> str:
    """A name without its case, spaces and separators.

    >>> plain(" Created At"), plain("createdAt"), plain("user.screen_name")
    ('createdat', 'createdat', 'user.screenname')
    """
    return re.sub(r"[\s_\-\ufeff]", "", name.lower())


def locate(column: str, names: Collection[str]) -> Path | None:
    """The keys that lead to a column: its own name in any spelling, or a dotted path into one of `names`."""
    if column in names:
        return (column,)
    first, *rest = column.split(".")
    for wanted, inner in ((column, []), (first, rest)):
        if found := [name for name in names if plain(name) == plain(wanted)]:
            return (wanted if wanted in found else min(found), *inner)
    return None


def bind(format: Format, names: Collection[str]) -> Layout:
    return Layout(format, {column: path for column in format.columns if (path := locate(column, names))})


def flattened(record: Record, prefix: str = "", depth: int = NAME_DEPTH) -> Record:
    """A record's values under dotted names.

    >>> flattened({"id": 7, "user": {"name": "ferry"}})
    {'id': 7, 'user.name': 'ferry'}
    """
    flat = {}
    for key, value in record.items():
        if type(value) is not dict:
            flat[prefix + key] = value
        elif depth:
            flat |= flattened(value, f"{prefix}{key}.", depth - 1)
    return flat
