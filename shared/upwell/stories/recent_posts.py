"""The text of the posts that the memory still holds, and which of them may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, values
from upwell.model.rules import Rules
from upwell.stories.words import Words, words_of
from upwell.text.blocking import blocked_or_hidden
from upwell.text.tokenised_span import tokens_of_posts
from upwell.text.tokens import Tokens

# So many withdrawn posts, and as many authors, are remembered.
MOST_WITHDRAWN = 100_000
_MOST_CHUNKS = 64
_PERSONAL_COLUMNS = ["id", "author", "url", "text", "prepared"]
_KEPT_COLUMNS = ["place", "created_at", "language", "hidden", *_PERSONAL_COLUMNS]


def author_key(author: str | None) -> str:
    return (author or "").removeprefix("@").lower()


@dataclass
class Withdrawals:
    """Both are sets in order of age. A post is its id, or its author and id where ids are only an author's own."""

    posts: dict[str, None] = field(default_factory=dict)
    authors: dict[str, None] = field(default_factory=dict)

    def add(self, post_id: str | None, author: str | None) -> None:
        """Withdraw a post, or without an id all that an author posts."""
        own = self.authors if post_id is None else self.posts
        own[author_key(author) if post_id is None else f"{author_key(author)} {post_id}"] = None
        if len(own) > MOST_WITHDRAWN * 1.1:
            for oldest in list(own)[:-MOST_WITHDRAWN]:
                del own[oldest]

    def cover(self, post_id: str | None, author: str | None) -> bool:
        name = author_key(author)
        by_id = post_id is not None and (f" {post_id}" in self.posts or f"{name} {post_id}" in self.posts)
        return by_id or (bool(name) and name in self.authors)


class Excerpt(NamedTuple):
    """The `rows` of some posts, with the tokens and words of them all."""

    posts: pl.DataFrame
    tokens: Tokens
    words: Words
    languages: Array
    rows: Array


@dataclass
class _Chunk:
    """Posts that came together. Their tokens and words are `read` already, unless they were dropped to save room."""

    posts: pl.DataFrame
    read: tuple[Tokens, Words] | None = None

    def __post_init__(self) -> None:
        self.places, self.languages = values(self.posts["place"]), values(self.posts["language"])
        hidden = self.posts["hidden"]
        self.hidden = hidden.fill_null(False).to_numpy() if hidden.any() else np.zeros(len(hidden), np.bool_)

    def at(self, rows: Array, names: Sequence[str] = _KEPT_COLUMNS) -> pl.DataFrame:
        numbers = pl.Series(rows.astype(np.uint32))
        return pl.DataFrame([self.posts[name][numbers] for name in names])  # A frame's gather would wake its threads.

    def excerpt(self, rows: Array, rules: Rules) -> Excerpt:
        if self.read:
            return Excerpt(self.posts, *self.read, self.languages, rows)
        tokens, languages = tokens_of_posts(posts := self.at(rows), rules), frozen(self.languages[rows])
        return Excerpt(posts, tokens, words_of(tokens, languages), languages, np.arange(len(rows)))


class RecentPosts:
    """Clean posts in stream order. They are asked for by their `place`, and always in that order."""

    def __init__(self, posts: pl.DataFrame, withdrawals: Withdrawals) -> None:
        self._chunks, self.withdrawals = [_Chunk(posts)] if len(posts) else [], withdrawals

    def add(self, posts: pl.DataFrame, tokens: Tokens, words: Words, passed_over: Array) -> None:
        if passed_over.all():
            return
        is_flood = 2 * passed_over.sum() > len(posts)  # Of copies, which would otherwise be held.
        posts = posts[_KEPT_COLUMNS]
        self._chunks.append(_Chunk(posts.filter(~passed_over)) if is_flood else _Chunk(posts, (tokens, words)))

    def forget_before(self, place: int) -> None:
        self._chunks = [chunk for chunk in self._chunks if chunk.places[-1] >= place]
        if len(self._chunks) > _MOST_CHUNKS:
            posts = pl.concat([chunk.posts[int(chunk.places.searchsorted(place)) :] for chunk in self._chunks])
            # Through Arrow's plain strings, since Polars' own would keep every buffer that they ever pointed into.
            self._chunks = [_Chunk(pl.DataFrame(posts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())))]

    def forget_tokens(self) -> None:
        """Call it when the rules change, since tokens are marked by them."""
        for chunk in self._chunks:
            chunk.read = None

    def that_may_be_shown(self, places: Array, rules: Rules) -> Array:
        barred = self._barred(places)
        if rules.blocked_terms or rules.blocked_authors or rules.blocked_sites:
            barred |= blocked_or_hidden(self._at(places, ["text", "author", "url"]), rules)
        return places[~barred]

    def excerpts(self, places: Array, rules: Rules) -> list[Excerpt]:
        return [chunk.excerpt(rows, rules) for chunk, rows in self._rows(places)]

    def to_store(self, places: Array) -> pl.DataFrame:
        """The posts at these places, without the text that can never be shown."""
        if not len(places):
            return pl.DataFrame()
        barred = pl.Series(self._barred(places))
        # Not null, since the bytes of a null string are still written.
        kept = (pl.when(barred).then(pl.lit("")).otherwise(name).alias(name) for name in _PERSONAL_COLUMNS)
        return self._at(places, _KEPT_COLUMNS).with_columns(*kept, hidden=barred)

    def _barred(self, places: Array) -> Array:
        barred = np.concatenate([chunk.hidden[rows] for chunk, rows in self._rows(places)])
        if self.withdrawals.posts or self.withdrawals.authors:
            barred |= list(starmap(self.withdrawals.cover, self._at(places, ["id", "author"]).iter_rows()))
        return barred

    def _at(self, places: Array, names: Sequence[str]) -> pl.DataFrame:
        return pl.concat(chunk.at(rows, names) for chunk, rows in self._rows(places))

    def _rows(self, places: Array) -> list[tuple[_Chunk, Array]]:
        starts = places.searchsorted([chunk.places[0] for chunk in self._chunks]).tolist()
        return [
            (chunk, chunk.places.searchsorted(places[start:end]))
            for chunk, (start, end) in zip(self._chunks, pairwise([*starts, len(places)]), strict=True)
            if start < end
        ]
