"""Rewrites some of a column's texts, and leaves the rest as they are."""

from collections.abc import Callable

import polars as pl

Rewrite = Callable[[pl.Series], pl.Series]


def where(texts: pl.Series, pattern: str, rewrite: Rewrite) -> pl.Series:
    """The texts, with those that match the regular expression `pattern` rewritten."""
    rows = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(rows, rewrite(texts[rows])) if len(rows) else texts


def one_by_one(rewrite: Callable[[str], str]) -> Rewrite:
    return lambda texts: pl.Series(list(map(rewrite, texts.to_list())), dtype=pl.String)
