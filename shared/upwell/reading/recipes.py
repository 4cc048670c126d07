"""Says how a field is made from a record's columns. platforms.toml explains the terms."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl

from upwell.reading import conversions

NOTHING = pl.lit(None, pl.String)


@dataclass(frozen=True)
class Choice:
    """One way to get a field's value. Each of its `parts` is a column's name, or a recipe."""

    parts: tuple["Part", ...] = ()
    template: str | None = None  # With a {} for each part.
    match: str | None = None
    through: str | None = None
    when: tuple[tuple["Part", str], ...] = ()
    unless: tuple[tuple["Part", str], ...] = ()


Recipe = tuple[Choice, ...]  # The first choice with a value serves.
Part = str | Recipe


def any_of(*names: str, match: str | None = None, through: str | None = None) -> Recipe:
    return tuple(Choice((name,), match=match, through=through) for name in names)


def columns_of(part: Part, tested: bool = False) -> Iterator[tuple[str, bool]]:
    """Each column that is used, and whether it is only looked into, as a list or a true or false can be."""
    if isinstance(part, str):
        yield part, tested
        return
    for choice in part:
        for place, inner in enumerate(choice.parts):
            yield from columns_of(inner, tested or bool(choice.match) or (place > 0 and bool(choice.through)))
        for inner, _ in (*choice.when, *choice.unless):
            yield from columns_of(inner, isinstance(inner, str))


def expression(part: Part, present: Collection[str], keep_empty: bool = False) -> pl.Expr | None:
    """The value as Polars computes it, or None if the `present` columns cannot give one. An empty value is null."""
    if isinstance(part, str):
        return _filled(pl.col(part), keep_empty) if part in present else None
    values = [
        value for choice in part if (value := _chosen(choice, present, keep_empty and choice is part[-1])) is not None
    ]
    return pl.coalesce(values) if len(values) > 1 else next(iter(values), None)


def _chosen(choice: Choice, present: Collection[str], keep_empty: bool) -> pl.Expr | None:
    is_plain = choice.template is None and not choice.match
    parts = [expression(part, present, is_plain and (keep_empty or bool(choice.through))) for part in choice.parts]
    missing = [part is None for part in parts]
    tests = [test for part, pattern in choice.when if (test := _holds(part, pattern, present)) is not None]
    if (all(missing) if choice.through else any(missing)) or len(tests) < len(choice.when):
        return None
    tests += [~test for part, pattern in choice.unless if (test := _holds(part, pattern, present)) is not None]
    values = [NOTHING if part is None else part for part in parts]
    if choice.template is not None:
        value = pl.format(choice.template, *values) if values else pl.lit(choice.template)
    elif choice.through:
        value = _filled(getattr(conversions, choice.through)(*values), keep_empty)
    else:
        value = values[0].str.extract(choice.match) if choice.match else values[0]
    return pl.when(*tests).then(value) if tests else value


def _holds(part: Part, pattern: str, present: Collection[str]) -> pl.Expr | None:
    value = expression(part, present, keep_empty=True)
    return None if value is None else value.str.contains(pattern).fill_null(False)


def _filled(value: pl.Expr, keep_empty: bool) -> pl.Expr:
    return value if keep_empty else pl.when(value != "").then(value)
