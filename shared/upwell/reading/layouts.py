"""Binds the fields of a format to the column names or JSON keys that a file has."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

Fields = Mapping[str, pl.Expr]
Path = tuple[str, ...]


class NoLayout(ValueError):
    """The names do not say where a post's fields are. The message names the flag that does."""


class Ambiguous(NoLayout):
    """Several names would do for one field."""


@dataclass(frozen=True, eq=False)
class Layout:
    """How to compute fields from a record. `paths` has, for each column that `fields` use, its keys in the record."""

    fields: Fields
    paths: Mapping[str, Path]

    @cached_property
    def family(self) -> Hashable:
        """Equal for layouts that differ only in which columns their records lack."""
        respelled = frozenset(path for name, path in self.paths.items() if path != tuple(name.split(".")))
        return _token((respelled, *(field.meta for field in self.fields.values())))

    @cached_property
    def _used(self) -> list[str]:
        return columns_used(self.fields)

    def apply(self, columns: Mapping[str, pl.Series], lines: pl.Series) -> pl.DataFrame:
        """The fields and `line`, given a column of strings for those of `paths` that have values."""
        return self.query(pl.DataFrame({**columns, "#": lines})).collect(engine="in-memory")

    def query(self, columns: pl.DataFrame) -> pl.LazyFrame:
        """The same, not yet computed, from a frame that has the lines in a column `#`."""
        absent = [pl.lit(None, pl.String).alias(name) for name in set(self._used).difference(columns.columns)]
        return columns.lazy().with_columns(absent).select(**self.fields, line=pl.col("#").cast(pl.Int64))


Chooser = Callable[[Collection[str]], Layout]  # From a record's names; raises NoLayout.


@lru_cache(1024)
def _token(value: Hashable) -> Hashable:
    """Stands for a value that is slow to hash."""
    return object()


def columns_used(fields: Fields) -> list[str]:
    return list(dict.fromkeys(name for field in fields.values() for name in field.meta.root_names()))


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


def bind(fields: Fields, names: Collection[str]) -> Layout:
    return Layout(fields, {column: path for column in columns_used(fields) if (path := locate(column, names))})


def first_of(*columns: str | pl.Expr) -> pl.Expr:
    """The first column that is not empty."""
    values = [pl.col(column) if isinstance(column, str) else column for column in columns]
    return pl.coalesce(*(pl.when(value != "").then(value) for value in values)) if values else pl.lit(None, pl.String)
