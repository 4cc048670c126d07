"""The packer: counts a span's keywords by window. The score says what counts: occurrences, or voices."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from upwell.compiled import Array, kernel, values
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.model.rules import Rules
from upwell.model.spans import Span
from upwell.scoring.scored import TOTALS, UNDER_TODAYS_KEYS
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag, BagSum
from upwell.text.tokenised_span import COUNTED, TokenisedPosts, TokenisedSpan, joined_posts

# A batch has at least this many posts. Each batch looks through those before it, so batches grow with the span: each
# is also at least a fixed share of the posts before it. On Kafka a replay must cut a span as the first try did, so a
# release that changes these numbers needs an upgrade step.
BATCH_POSTS, BATCH_SHARE = 20_000, 1 / 16


class Packer:
    """Counts one span as its posts arrive, so that little is left to do when it closes."""

    def __init__(self, ranking: Ranking, rules: Rules) -> None:
        self._counter = score_for(rules.adjustments.applied_to(ranking)).counter()
        self._waiting: list[TokenisedPosts] = []
        self._posts_waiting = self._posts_counted = 0
        self._counted = BagSum()

    def add(self, tokenised: TokenisedPosts) -> None:
        """Take the span's next posts."""
        if self._posts_waiting >= max(BATCH_POSTS, BATCH_SHARE * self._posts_counted):
            self._count(more_follow=True)
        self._waiting.append(replace(tokenised, posts=tokenised.posts[COUNTED]))
        self._posts_waiting += len(tokenised.posts)

    def take(self) -> Bag | None:
        """What has been counted so far, if anything. Later bags leave it out."""
        return self._counted.take()

    def close(self, span: Span) -> Bag:
        """The counts that were not taken yet."""
        if self._waiting:
            self._count(more_follow=False)
        return self._counted.close(span)

    def _count(self, more_follow: bool) -> None:
        batch = joined_posts(self._waiting)
        self._waiting, self._posts_waiting, self._posts_counted = [], 0, self._posts_counted + self._posts_waiting
        entries, firsts, weights = self._counter(batch, more_follow)
        for start, end in pairwise(firsts.tolist()):
            entries[start:end].sort()  # NumPy's vectorised sort beats a hash table that outgrows the cache.
        languages = values(batch.posts["language"])
        self._counted.add(Bag(None, batch.windows, *_tally(entries, firsts, batch.firsts, languages, weights)))


def pack(tokenised: TokenisedSpan, ranking: Ranking) -> Bag:
    """The counts of a span that is at hand as a whole."""
    packer = Packer(ranking, tokenised.span.rules)
    packer.add(tokenised)
    return packer.close(tokenised.span)


@kernel
def _tally(
    entries: Array, firsts: Array, post_firsts: Array, languages: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Turns `Arrivals`, sorted within each window, into the `firsts`, `entries` and `counts` of a bag.

    `post_firsts` has each window's first post, and `languages` each post's language.
    """
    room = len(entries) + 3 * len(languages) + 1
    distinct, counts = np.empty(room, np.uint64), np.empty(room, np.uint32)
    new_firsts, totals = np.zeros(len(firsts), np.int64), np.zeros(TOTALS, np.int64)
    size = 0
    for window in range(len(firsts) - 1):
        for post in range(post_firsts[window], post_firsts[window + 1]):
            totals[languages[post]] += weights[post]
            totals[ANY_LANGUAGE] += weights[post]
        totals[UNDER_TODAYS_KEYS] = totals[ANY_LANGUAGE]
        for total in range(TOTALS):
            if totals[total]:
                distinct[size], counts[size], totals[total] = total, totals[total], 0
                size += 1
        run, previous = 0, np.uint64(0)
        for row in range(firsts[window], firsts[window + 1]):
            new = entries[row] != previous
            size, run, previous = size + new, run * (not new) + 1, entries[row]
            distinct[size - 1], counts[size - 1] = previous, run
        new_firsts[window + 1] = size
    return new_firsts, distinct[:size], counts[:size]
