"""Clean posts, in stream order and tokenised: those of a piece, or of a whole span."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, values
from upwell.model.rules import Rules
from upwell.model.spans import Piece, Span, joined
from upwell.text.keywords import spell
from upwell.text.marking import mark
from upwell.text.token_sets import joined_tokens, posts_at
from upwell.text.tokens import Tokens, tokenise

# All that counting needs of a clean post, besides its tokens.
COUNTED = ["window", "voice", "language", "copy"]


@dataclass(frozen=True)
class TokenisedPosts:
    """`windows` are those that have posts; window `windows[w]` has the posts `firsts[w]` up to `firsts[w + 1]`."""

    posts: pl.DataFrame
    tokens: Tokens
    windows: Array
    firsts: Array

    def tokens_at(self, posts: Array) -> Tokens:
        return posts_at(self.tokens, posts)

    def spell(self, extents: Array) -> pl.Series:
        return spell(self.tokens, extents)


@dataclass(frozen=True)
class TokenisedSpan(TokenisedPosts):
    span: Span


def tokens_of_posts(posts: pl.DataFrame, rules: Rules) -> Tokens:
    """Takes clean posts."""
    prepared, texts = posts["prepared"], posts["text"]
    tokens = tokenise(prepared.zip_with(prepared.is_not_null(), texts) if prepared.null_count() < len(posts) else texts)
    mark(tokens, values(posts["language"]), rules)
    return tokens


def tokenise_piece(piece: Piece) -> TokenisedPosts:
    """Takes a clean piece whose posts are in stream order, as `joined` gives them."""
    return _by_window(piece.posts, tokens_of_posts(piece.posts, piece.rules))


def joined_posts(parts: Sequence[TokenisedPosts]) -> TokenisedPosts:
    """Consecutive posts as one batch."""
    if len(parts) == 1:
        return parts[0]
    return _by_window(
        pl.concat((part.posts for part in parts), rechunk=True), joined_tokens([part.tokens for part in parts])
    )


def _by_window(posts: pl.DataFrame, tokens: Tokens) -> TokenisedPosts:
    window_of_post = posts["window"].to_numpy()
    firsts = np.flatnonzero(np.diff(window_of_post, prepend=window_of_post[:1] - 1))
    return TokenisedPosts(posts, tokens, frozen(window_of_post[firsts]), frozen(np.append(firsts, len(posts))))


def tokenise_span(pieces: Sequence[Piece]) -> TokenisedSpan:
    whole = joined(pieces)
    assert whole.closes is not None
    return TokenisedSpan(**vars(tokenise_piece(whole)), span=whole.closes)
