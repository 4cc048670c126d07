"""A span's clean posts, in stream order and tokenised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, values
from upwell.model.spans import Piece, Span, joined
from upwell.text.marking import mark
from upwell.text.tokens import Tokens, tokenise


@dataclass(frozen=True)
class TokenisedSpan:
    """`windows` are those that have posts; window `windows[w]` has the posts `firsts[w]` up to `firsts[w + 1]`."""

    span: Span
    posts: pl.DataFrame
    tokens: Tokens
    windows: Array
    firsts: Array


def tokenise_span(pieces: Sequence[Piece]) -> TokenisedSpan:
    whole = joined(pieces)
    span, posts = whole.closes, whole.posts
    assert span is not None
    tokens = tokenise(posts["prepared"].zip_with(posts["prepared"].is_not_null(), posts["text"]))
    mark(tokens, values(posts["language"]), span.rules)
    window_of_post = posts["window"].to_numpy()
    firsts = np.flatnonzero(np.diff(window_of_post, prepend=span.first - 1))
    return TokenisedSpan(span, posts, tokens, frozen(window_of_post[firsts]), frozen(np.append(firsts, len(posts))))
