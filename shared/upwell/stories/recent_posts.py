"""The text of the posts that the memory still holds, and which of them may be shown."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model.rules import Rules
from upwell.text.blocking import blocked_or_hidden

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


class RecentPosts:
    """Clean posts in stream order, found by their `place`."""

    def __init__(self, posts: pl.DataFrame, withdrawals: Withdrawals) -> None:
        self._posts, self.withdrawals = posts, withdrawals
        self._places = posts["place"].to_numpy() if len(posts) else np.zeros(0, np.int64)

    def add(self, posts: pl.DataFrame, passed_over: Array) -> None:
        posts = posts.select(_KEPT_COLUMNS)
        if 2 * passed_over.sum() > len(posts):  # Or a flood of copies would be held.
            posts = posts.filter(~passed_over)
        if len(posts):
            self._posts = pl.concat([self._posts, posts], how="diagonal") if len(self._posts) else posts
            self._places = np.concatenate([self._places, posts["place"].to_numpy()])
        if self._posts.width and self._posts.n_chunks() > _MOST_CHUNKS:
            # Through Arrow's plain strings, since Polars' own would keep every buffer that they ever pointed into.
            self._posts = pl.DataFrame(self._posts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()))

    def forget_before(self, place: int) -> None:
        if first := int(self._places.searchsorted(place)):
            self._posts, self._places = self._posts[first:], self._places[first:]

    def that_may_be_shown(self, places: Array, rules: Rules) -> pl.DataFrame:
        """Those of the posts at these places, which are in order."""
        posts = self._at(places)
        barred = self._barred(posts)
        if rules.blocked_terms or rules.blocked_authors or rules.blocked_sites:
            barred |= blocked_or_hidden(posts, rules)
        return posts.filter(~barred) if barred.any() else posts

    def to_store(self, places: Array) -> pl.DataFrame:
        """The posts at these places, without the text that can never be shown."""
        if not len(places):
            return pl.DataFrame()
        posts = self._at(places)
        barred = pl.Series(self._barred(posts))
        # Not null, since the bytes of a null string are still written.
        kept = (pl.when(barred).then(pl.lit("")).otherwise(name).alias(name) for name in _PERSONAL_COLUMNS)
        return posts.with_columns(*kept, hidden=barred)

    def _barred(self, posts: pl.DataFrame) -> Array:
        barred = np.array(posts["hidden"].to_list(), np.bool_)
        if self.withdrawals.posts or self.withdrawals.authors:
            barred |= list(map(self.withdrawals.cover, posts["id"].to_list(), posts["author"].to_list()))
        return barred

    def _at(self, places: Array) -> pl.DataFrame:
        rows = pl.Series(self._places.searchsorted(places).astype(np.uint32))
        return pl.DataFrame([column[rows] for column in self._posts])  # The frame's own gather would wake its threads.
