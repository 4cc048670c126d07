"""How often each word is used in each of the shortest windows, and how it is written."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.model.errors import UpwellError
from upwell.text.keywords import spell
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import BLOCKED, JOINED, STOP

SHORTEST_WINDOW = 10

# The frequency cut: a candidate has this share of all words, and enough uses to judge it by.
LEAST_SHARE = 1 / 5000
FEWEST_USES = 100


@dataclass(frozen=True)
class Usage:
    """The frequent words of a stream. A `window` is a number of `SHORTEST_WINDOW`s."""

    posts: int
    # key, word, uses, and the shares of them that are: stopped (already), capitalised (inside a sentence) and native
    # (in the word's commonest language). `share` is of that language's words.
    words: pl.DataFrame
    cells: pl.DataFrame  # key, language, window, uses: each word in its commonest language.
    volumes: pl.DataFrame  # language, window, volume: all words.


def measure_usage(tokenised_spans: Iterable[TokenisedSpan]) -> Usage:
    """`tokenised_spans` must be cut into `SHORTEST_WINDOW`s."""
    posts, cell_parts, volume_parts, form_parts = 0, [], [], []
    for tokenised in tokenised_spans:
        posts += len(tokenised.posts)
        uses = _uses(tokenised)
        cell_parts.append(uses.group_by("key", "language", "window").len("uses"))
        volume_parts.append(uses.group_by("language", "window").len("volume"))
        form_parts.append(
            uses.group_by("key", "form").agg(
                pl.len().cast(pl.Int64).alias("uses"), pl.col("stopped", "inside").sum().cast(pl.Int64)
            )
        )
    if not any(map(len, cell_parts)):
        raise UpwellError("no posts with words to calibrate on")

    words = _frequent_words(pl.concat(form_parts))
    cells = pl.concat(part.join(words, on="key", how="semi") for part in cell_parts)
    volumes = pl.concat(volume_parts).cast({"volume": pl.Int64})
    by_language = cells.group_by("key", "language").agg(native=pl.col("uses").cast(pl.Int64).sum())
    commonest = by_language.sort("native", "language").unique("key", keep="last")
    words = (
        words.join(commonest, on="key")
        .join(volumes.group_by("language").agg(pl.sum("volume")), on="language")
        .with_columns(native=pl.col("native") / pl.col("uses"), share=pl.col("native") / pl.col("volume"))
        .sort("key")
    )
    return Usage(posts, words, cells.join(words, on=["key", "language"], how="semi"), volumes)


def _uses(tokenised: TokenisedSpan) -> pl.DataFrame:
    """A row for each word of each post."""
    tokens = tokenised.tokens
    post = np.repeat(np.arange(len(tokenised.posts)), np.diff(tokens.firsts))
    kept = np.flatnonzero(~tokenised.posts["copy"].to_numpy()[post] & (tokens.flags & BLOCKED == 0))
    return tokenised.posts.select("language", "window")[post[kept]].with_columns(
        key=tokens.keys[kept],
        form=spell(tokens, np.column_stack([kept, kept])),
        stopped=tokens.flags[kept] & STOP != 0,
        inside=tokens.flags[kept] & JOINED != 0,
    )


def _frequent_words(forms: pl.DataFrame) -> pl.DataFrame:
    uses, form = pl.col("uses"), pl.col("form")
    return (
        forms.filter(uses.sum().over("key") >= pl.max_horizontal(FEWEST_USES, LEAST_SHARE * uses.sum()))
        .group_by("key", "form")
        .sum()
        .sort("uses", "form")
        .group_by("key")
        .agg(
            word=form.last(),
            uses=uses.sum(),
            stopped=pl.sum("stopped") / uses.sum(),
            capitalised=(pl.col("inside").filter(form.str.contains(r"^\p{Lu}")).sum() / pl.sum("inside")).fill_nan(1),
        )
    )
