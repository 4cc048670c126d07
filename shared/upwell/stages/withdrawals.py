"""Withdrawn posts and authors as a day records them: by their hashes."""

import polars as pl

from upwell.compiled import buffers
from upwell.compiled.hashing import hash_strings
from upwell.model.days import WITHDRAWN
from upwell.model.posts import WITHDRAW_AUTHOR, WITHDRAW_POST


def hashes_of(names: pl.Series) -> pl.Series:
    """Stable hashes of ids or authors, null where there is none."""
    return pl.Series(hash_strings(*buffers(names))).set(names.is_null(), None)


def withdrawals_in(events: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """The posts and authors that some rows withdraw, as `WITHDRAWN`, with the columns `kept`."""
    is_author = pl.col("action") == WITHDRAW_AUTHOR
    named = events.filter(pl.col("action").is_in([WITHDRAW_POST, WITHDRAW_AUTHOR])).select(
        *kept, is_author=is_author, name=pl.when(is_author).then("author").otherwise("id")
    )
    return named.with_columns(hash=hashes_of(named["name"])).select(*WITHDRAWN, *kept)


def is_withdrawn(sampled: pl.DataFrame, withdrawn: pl.DataFrame) -> pl.Series:
    """For each of some `SAMPLED` posts."""
    ids, authors = (withdrawn.filter(is_author=flag)["hash"].implode() for flag in (False, True))
    return (hashes_of(sampled["id"]).is_in(ids) | sampled["author_hash"].is_in(authors)).fill_null(False)
