"""What the days' sampled posts say about pairs of terms.

Every figure is taken beyond what the terms' days explain. Two busy terms of one day meet in a few posts, and both meet
that day's other words, without having anything to do with each other.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel
from upwell.model.days import Day, Sample
from upwell.relations.messages import PostReference
from upwell.stages.withdrawals import is_withdrawn
from upwell.text.markup import without_html

CONTEXT_WORDS = 2000
MOST_WORDS_BETWEEN = 1  # Two terms that are no further apart stand side by side.
ONE_LANGUAGE = 0.9  # Of a term's posts. Names and tags cross languages.
_PAIRS_AT_ONCE = 2000


class Evidence:
    """The sampled posts of some days, for the terms that have these `keys`."""

    def __init__(self, days: Sequence[Day], keys: Sequence[int]) -> None:
        samples = [day.sample or Sample() for day in days]
        sizes = np.array([len(sample.posts) for sample in samples])
        self._posts = pl.concat(sample.posts for sample in samples)
        withdrawn = is_withdrawn(self._posts, pl.concat(day.withdrawn for day in days))
        self._showable = (self._posts["showable"] & ~withdrawn).to_numpy()
        self._day_of_post, self._day_sizes = np.repeat(np.arange(len(days)), sizes), np.maximum(sizes, 1)
        uses = pl.concat(
            sample.uses.with_columns(pl.col("post").cast(pl.Int32) + before)
            for sample, before in zip(samples, (np.cumsum(sizes) - sizes).tolist(), strict=True)
        ).cast({"first": pl.Int32, "last": pl.Int32})
        terms = pl.DataFrame({"key": pl.Series(keys, dtype=pl.UInt64)}).with_row_index("term")
        own = uses.join(terms, on="key").sort("term", "post", "first")
        self._uses = own.select("post", "first", "last").to_numpy(order="c", writable=True)
        self._bounds = own["term"].to_numpy().searchsorted(np.arange(len(keys) + 1))
        term, post = (column.to_numpy() for column in own.select("term", "post").unique(maintain_order=True))
        self._daily = _table(term, self._day_of_post[post], len(keys), len(days))
        self.contexts = self._contexts_from(uses.filter(pl.col("first") == pl.col("last")))
        self._appeal = self._appeal_of_posts(post)

        self.posts_of_term = self._daily.sum(1)
        spoken, language = np.unique(self._posts["language"].to_numpy(), return_inverse=True)
        by_language = _table(term, language[post], len(keys), len(spoken))
        self.languages = spoken[by_language.argmax(1)]
        self.in_one_language = by_language.max(1) > ONE_LANGUAGE * self.posts_of_term
        self.share_of_language = by_language.max(1) / np.bincount(language)[by_language.argmax(1)]
        # A term's own example comes from its biggest day.
        appeal = np.where(self._day_of_post[post] == self._daily.argmax(1)[term], self._appeal[post], 0)
        order = np.argsort(appeal, kind="stable")[np.count_nonzero(appeal == 0) :]
        self.example_of_term = np.full(len(keys), -1)
        self.example_of_term[term[order]] = post[order]

    def about(self, a: Array, b: Array) -> pl.DataFrame:
        """For each pair of terms: its `shared` posts, those `expected` by chance, those where the terms are `adjacent`,
        the best shared post as an `example` or -1, and the likeness of the terms' `contexts`."""
        shared, adjacent, example = _meetings(self._uses, self._bounds, a, b, self._appeal)
        expected = (self._daily[a] * self._daily[b] / self._day_sizes).sum(1)
        contexts = np.zeros(len(a))
        for at in range(0, len(a), _PAIRS_AT_ONCE):
            some = slice(at, at + _PAIRS_AT_ONCE)
            contexts[some] = np.einsum("pw,pw->p", self.contexts[a[some]], self.contexts[b[some]], dtype=np.float64)
        figures = {"shared": shared, "adjacent": adjacent, "example": example}
        return pl.DataFrame(figures | {"expected": expected.round(3), "contexts": contexts.clip(0).round(2)})

    def references(self, posts: list[int]) -> dict[int, PostReference]:
        rows = self._posts[posts].select("id", pl.col("created_at").dt.to_string("%Y-%m-%dT%H:%M:%SZ"), "url", "text")
        rows = rows.with_columns(
            text=pl.when(pl.col("text").is_not_null()).then(without_html(rows["text"].fill_null("")))
        )
        found = {}
        for post, (name, time, url, text) in zip(posts, rows.iter_rows(), strict=True):
            found[post] = PostReference(id=name, created_at=time, url=url)
            if text is not None:
                found[post]["text"] = text
        return found

    def _contexts_from(self, words: pl.DataFrame) -> Array:
        """For each term, a unit vector of how much more than expected its posts use each frequent word."""
        frequent = words.group_by("key").len().sort("len", "key", descending=True).head(CONTEXT_WORDS)
        words = words.join(frequent.select("key").with_row_index("word"), on="key").sort("post")
        post, position, word = (words[name].to_numpy(writable=True) for name in ("post", "first", "word"))
        bounds = post.searchsorted(np.arange(len(self._posts) + 1))
        counts = _words_around(self._uses, self._bounds, bounds, position, word, len(frequent))
        daily = _table(self._day_of_post[post], word, len(self._day_sizes), len(frequent))
        counts -= (self._daily @ (daily / self._day_sizes[:, None])).astype(np.float32)
        # A word's standard deviation grows as the root of its count.
        vectors = np.maximum(counts - 1, 0) / np.sqrt(daily.sum(0), dtype=np.float32)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    def _appeal_of_posts(self, post_of_use: Array) -> Array:
        """0 for a post that may not be shown. Of the others, those with a few of the terms are the plainest."""
        terms_in_post = np.bincount(post_of_use, minlength=len(self._posts))
        return np.where(self._showable, 1 / (1 + np.abs(terms_in_post - 4)), 0)


def _table(rows: Array, columns: Array, height: int, width: int) -> Array:
    return np.bincount(rows.astype(np.int64) * width + columns, minlength=height * width).reshape(height, width)


@kernel
def _meetings(uses: Array, bounds: Array, a: Array, b: Array, appeal: Array) -> tuple[Array, Array, Array]:
    """Term `t` has the rows `bounds[t]` up to `bounds[t + 1]` of `uses`: a post, and its first and last word there.

    Returns for each pair the posts that have both terms, those that have them side by side, and the most appealing.
    """
    shared, adjacent, example = np.zeros(len(a), np.int64), np.zeros(len(a), np.int64), np.full(len(a), -1)
    for pair in range(len(a)):
        start, end = bounds[b[pair]], bounds[b[pair] + 1]
        last_shared, last_adjacent, best = -1, -1, 0.0
        for one in range(bounds[a[pair]], bounds[a[pair] + 1]):
            post = uses[one, 0]
            while start < end and uses[start, 0] < post:
                start += 1
            for other in range(start, end):
                if uses[other, 0] != post:
                    break
                between = max(uses[other, 1] - uses[one, 2], uses[one, 1] - uses[other, 2]) - 1
                if between < 0:  # They overlap.
                    continue
                shared[pair], last_shared = shared[pair] + (post != last_shared), post
                close = between <= MOST_WORDS_BETWEEN
                if close:
                    adjacent[pair], last_adjacent = adjacent[pair] + (post != last_adjacent), post
                if appeal[post] * (1 + close) > best:
                    example[pair], best = post, appeal[post] * (1 + close)
    return shared, adjacent, example


@kernel
def _words_around(uses: Array, bounds: Array, word_bounds: Array, positions: Array, words: Array, width: int) -> Array:
    """`uses` and `bounds` are as in `_meetings`. Post `p` has the `words` from `word_bounds[p]`, at these `positions`.

    Returns how often each of the `width` words is in each term's posts, outside the term itself.
    """
    counts = np.zeros((len(bounds) - 1, width), np.float32)
    for term in range(len(bounds) - 1):
        for use in range(bounds[term], bounds[term + 1]):
            post, first, last = uses[use, 0], uses[use, 1], uses[use, 2]
            if use == bounds[term] or post != uses[use - 1, 0]:
                for row in range(word_bounds[post], word_bounds[post + 1]):
                    counts[term, words[row]] += not first <= positions[row] <= last
    return counts
