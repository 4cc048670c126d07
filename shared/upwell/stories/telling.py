"""Turns one window's listed keywords into stories with authors and examples."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from upwell.compiled import Array
from upwell.model.messages import Example
from upwell.scoring.phrases import Keyword
from upwell.scoring.uses import Uses
from upwell.stories.grouping import find_bridges, group, shared_posts
from upwell.text.markers import marker_words
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import BLOCKED

EXAMPLES = 3
LONGEST_EXAMPLE = 1000
MOST_KEYWORDS_GROUPED = 2000
# One keyword ties a post to its story when the keyword is this many times commoner than expected.
TELLING_RISE = 10


class Topic(NamedTuple):
    """A story as one window shows it."""

    keywords: list[Keyword]
    authors: int
    examples: list[Example]


class Teller:
    def __init__(self, tokenised: TokenisedSpan, uses: Uses) -> None:
        self._tokenised, self._uses = tokenised, uses
        self._voices, self._copies = tokenised.posts["voice"].to_numpy(), tokenised.posts["copy"].to_numpy()
        self._rank_of_number = np.full(len(uses.number_of_candidate), -1)

    def topics(self, window: int, keywords: Sequence[Keyword], most: int) -> list[Topic]:
        """The `most` best (0 is all)."""
        keywords = keywords[:MOST_KEYWORDS_GROUPED]
        place = int(np.searchsorted(self._tokenised.windows, window))
        start, end = self._tokenised.firsts[place : place + 2]
        posts, ranks = self._distinct_uses(keywords, start, end)
        shared = shared_posts(len(keywords), ranks, posts, self._weights(posts))
        bridges = find_bridges(shared) | [keyword.words <= marker_words() for keyword in keywords]
        leads = group(shared, int(np.count_nonzero(~self._copies[start:end])), bridges)
        telling = np.array([1 + (keyword.voices >= TELLING_RISE * keyword.expected) for keyword in keywords])

        topics = []
        for lead in list(dict.fromkeys(leads.tolist()))[: most or None]:
            inside = (leads[ranks] == lead) & (~bridges[ranks] | bridges[lead])
            members, member_of_use = np.unique(posts[inside], return_inverse=True)
            clear = members[np.bincount(member_of_use, telling[ranks[inside]]) >= 2]
            own = [keywords[rank] for rank in np.flatnonzero(leads == lead).tolist()]
            authors = len(np.unique(self._voices[members]))
            topics.append(Topic(own, authors, self._examples(clear if len(clear) >= EXAMPLES else members)))
        return topics

    def _distinct_uses(self, keywords: Sequence[Keyword], start: int, end: int) -> tuple[Array, Array]:
        rows = slice(*np.searchsorted(self._uses.posts, [start, end]))
        self._rank_of_number[[keyword.number for keyword in keywords]] = np.arange(len(keywords))
        posts, ranks = self._uses.posts[rows], self._rank_of_number[self._uses.numbers[rows]]
        kept = (ranks >= 0) & ~self._copies[posts]
        pairs = np.sort(posts[kept] * len(keywords) + ranks[kept])
        return np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], len(keywords))

    def _weights(self, posts: Array) -> Array:
        """A voice's posts weigh 1 together, so that one account cannot tie two stories."""
        first_use = np.diff(posts, prepend=-1) != 0
        _, voice, posts_of_voice = np.unique(self._voices[posts[first_use]], return_inverse=True, return_counts=True)
        return (1 / posts_of_voice[voice])[np.cumsum(first_use) - 1]

    def _examples(self, posts: Array) -> list[Example]:
        """The earliest posts by different voices that have no blocked term."""
        tokens, chosen = self._tokenised.tokens, dict[int, int]()
        for post in posts:
            if not (tokens.flags[tokens.firsts[post] : tokens.firsts[post + 1]] & BLOCKED).any():
                chosen.setdefault(self._voices[post], int(post))
            if len(chosen) == EXAMPLES:
                break
        rows = sorted((self._tokenised.posts.row(post, named=True) for post in chosen.values()), key=_time_of)
        return [
            Example(
                id=row["id"],
                created_at=_time_of(row).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                author=row["author"],
                url=row["url"],
                text=row["text"][:LONGEST_EXAMPLE],
            )
            for row in rows
        ]


def _time_of(row: dict[str, datetime]) -> datetime:
    return row["created_at"]
