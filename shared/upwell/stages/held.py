"""The posts of the open span, which wait for the second look at its keywords."""

from dataclasses import replace

import numpy as np

from upwell.compiled import Array
from upwell.scoring.second_look import Part
from upwell.text.packed import PackedPosts
from upwell.text.tokenised_span import COUNTED, TokenisedPosts, joined_posts

# Packing takes time, so it begins only in a span of this many tokens. They are then packed this many at a time.
PACKED_FROM, PACKED_TOGETHER = 2_000_000, 250_000
# Small pieces are joined, since each part adds a fixed time to the second look.
_MOST_WAITING = 64


class HeldPosts:
    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._waiting: list[tuple[TokenisedPosts, Array]] = []
        self._tokens = self._waiting_tokens = 0

    @property
    def parts(self) -> list[Part]:
        return [*self._parts, *self._waiting]

    def add(self, tokenised: TokenisedPosts, discounted: Array) -> None:
        if self._waiting_tokens >= PACKED_TOGETHER or len(self._waiting) == _MOST_WAITING:
            self._put_away()
        if len(tokenised.posts):
            self._waiting.append((replace(tokenised, posts=tokenised.posts[COUNTED]), discounted))
            self._tokens += len(tokenised.tokens.keys)
            self._waiting_tokens += len(tokenised.tokens.keys)

    def _put_away(self) -> None:
        posts, discounted = zip(*self._waiting, strict=True)
        joined = joined_posts(posts)
        is_large = self._tokens >= PACKED_FROM
        self._parts.append((PackedPosts.of(joined) if is_large else joined, np.concatenate(discounted)))
        self._waiting, self._waiting_tokens = [], 0
