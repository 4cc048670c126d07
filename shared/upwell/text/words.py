"""Compares short texts by whole words, as the pipeline reads them."""

from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from upwell.text.own_words import own_words
from upwell.text.prepare import prepare
from upwell.text.tokens import Tokens, tokenise


def tokens_of(texts: pl.Series) -> Tokens:
    """Tokenise texts as they were written. Unlike in a post, opening handles and quoted lines are words too."""
    return tokenise(prepare(own_words(texts, with_quotes=True)), replies=False)


def word_keys(texts: Sequence[str]) -> list[list[int]]:
    """For each text, the keys of its folded and stemmed words, without any accents."""
    tokens = tokens_of(pl.Series(texts, dtype=pl.String))
    keys = tokens.keys.tolist()
    return [keys[start:end] for start, end in pairwise(tokens.firsts.tolist())]


def words(text: str) -> list[str]:
    """One opaque string a word, equal for variants of the word. For many texts, `word_keys` is faster.

    >>> words("Agüero's GOAL") == words("aguero goal")
    True
    """
    return [f"{key:016x}" for key in word_keys([text])[0]]
