"""Puts a rise into words: its keywords as people spelled them, and the posts to quote."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import mode
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.model.language_codes import CODES, UNKNOWN
from upwell.model.messages import Example
from upwell.stories.headlines import best_sentence, example_text, highest_merit
from upwell.stories.naming import names_of
from upwell.stories.recent_posts import Excerpt
from upwell.stories.words import KIND_BITS
from upwell.text.keywords import spell_few
from upwell.text.prepare import unprepared
from upwell.text.token_sets import joined_tokens, posts_at

EXAMPLES = 3
# A keyword has at least this share of the best one's weight.
TELLING = 0.12
# A post is clearly about the story if it is this central, as a share of the most central one.
CLEAR = 0.6
# Two posts say the same if they have this share of their words in common.
SAME = 0.6
_TRIED_AS_HEADLINE = 4
_KIND_BITS = int(KIND_BITS)


@dataclass(frozen=True)
class Quote:
    """A post that a message shows, and the headline that can be cut from it."""

    example: Example
    headline: str


class _Reading(NamedTuple):
    """A row of `posts`, the `weights` of its words as it spells them, and its best sentence."""

    posts: pl.DataFrame
    row: int
    weights: dict[str, float]
    merit: float
    sentence: str


class Wording:
    """The posts may all be shown, and are in stream order. `weights` are those of the words they share, by key."""

    def __init__(self, excerpts: Sequence[Excerpt], weights: Mapping[int, float]) -> None:
        self._weights = weights
        self._tokens = joined_tokens([posts_at(each.tokens, each.rows) for each in excerpts])
        self._rows = [(each.posts, row) for each in excerpts for row in each.rows.tolist()]
        self._languages = [language for each in excerpts for language in each.languages[each.rows].tolist()]
        self._language = mode([language for language in self._languages if language != UNKNOWN] or [UNKNOWN])
        self._words: list[set[int]] = []
        self._uses: list[dict[int, int]] = []  # For each post, the first token of each weighty word.
        posts = chain.from_iterable(map(_words_by_post, excerpts))
        for (keys, tokens, old_first), first in zip(posts, self._tokens.firsts.tolist(), strict=False):
            self._words.append(set(keys))
            self._uses.append({key: tokens[keys.index(key)] - old_first + first for key in keys if key in weights})
        self._posts_with = Counter(chain.from_iterable(self._uses))

    def language(self) -> str | None:
        return None if self._language == UNKNOWN else CODES[self._language]

    def keywords(self, known: Collection[int] = ()) -> list[str]:
        """The best first, but those that are `known` already, mere numbers, and words like "breaking" last."""
        weights, least = self._weights, TELLING * max(self._weights.values())
        keys = [key for key, posts in self._posts_with.items() if posts > 1 and weights[key] >= least]
        keys.sort(key=lambda key: (key & _KIND_BITS != 0, key in known, -weights[key], key))
        numbers = {key: number for number, key in enumerate(keys)}
        uses = [(numbers[key], token) for own in self._uses for key, token in own.items() if key in numbers]
        return names_of(self._tokens, len(keys), uses)

    def quotes(self) -> list[Quote]:
        """The post with the best headline, the earliest clear one, and the most central of those that differ."""
        weights = [sum(map(self._weights.__getitem__, uses)) for uses in self._uses]
        centrality = [weight / max(len(words), 6) ** 0.25 for weight, words in zip(weights, self._words, strict=True)]
        ranked = sorted(range(len(centrality)), key=lambda post: -centrality[post])
        clear = [post for post in ranked if centrality[post] >= CLEAR * centrality[ranked[0]]]
        majority = [key for key, posts in self._posts_with.items() if 2 * posts > len(self._uses)]
        main = set(sorted(majority, key=self._weights.__getitem__)[-2:])
        if len(with_main := [post for post in ranked if main <= self._uses[post].keys()]) >= EXAMPLES:
            clear = [post for post in clear if post in with_main] or clear
            ranked = with_main + ranked
        understood = [post for post in clear if self._languages[post] == self._language] or clear
        read: dict[int, _Reading] = {}
        for post in understood[:_TRIED_AS_HEADLINE]:
            if all(highest_merit(weights[post]) > earlier.merit for earlier in read.values()):
                read[post] = self._read(post)
        headlined = max(read, key=lambda post: read[post].merit)
        chosen = list(dict.fromkeys([headlined, min(clear)]))
        for post in clear:
            if len(chosen) < EXAMPLES and not any(self._say_the_same(post, other) for other in chosen):
                chosen.append(post)
        chosen = list(dict.fromkeys(chosen + ranked))[:EXAMPLES]
        return [_quote(read.get(post) or self._read(post)) for post in chosen]

    def _read(self, post: int) -> _Reading:
        uses, (posts, row) = self._uses[post], self._rows[post]
        spellings = spell_few(self._tokens, np.fromiter(uses.values(), np.int64).repeat(2).reshape(-1, 2))
        weights = dict(zip(spellings, map(self._weights.__getitem__, uses), strict=True))
        own = unprepared(posts.get_column("text").item(row), posts.get_column("prepared").item(row))
        return _Reading(posts, row, weights, *best_sentence(own, weights))

    def _say_the_same(self, post: int, other: int) -> bool:
        return len(self._words[post] & self._words[other]) >= SAME * len(self._words[post] | self._words[other])


def _words_by_post(excerpt: Excerpt) -> Iterator[tuple[list[int], list[int], int]]:
    """The keys of each post's words, the tokens that spell them, and the post's first token."""
    words, rows = excerpt.words, excerpt.rows
    bounds = words.firsts[rows].tolist(), words.firsts[rows + 1].tolist(), excerpt.tokens.firsts[rows].tolist()
    for start, end, first in zip(*bounds, strict=True):
        yield words.keys[start:end].tolist(), words.tokens[start:end].tolist(), first


def _quote(reading: _Reading) -> Quote:
    row = reading.posts.row(reading.row, named=True)
    example = Example(
        id=row["id"],
        created_at=row["created_at"].isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        author=row["author"],
        url=row["url"],
        text=example_text(row["text"], reading.weights),
    )
    if row["language"] != UNKNOWN:
        example["lang"] = CODES[row["language"]]
    return Quote(example, reading.sentence)
