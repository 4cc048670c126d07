"""Puts a rise into words: its keywords as people spelled them, and the posts to quote."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import mode

import numpy as np
import polars as pl

from upwell.compiled import values
from upwell.model.language_codes import CODES, UNKNOWN
from upwell.model.messages import Example
from upwell.model.rules import Rules
from upwell.stories.headlines import best_sentence, example_text
from upwell.stories.words import KIND_BITS, words_of
from upwell.text.keywords import LONGEST_PHRASE, spell_few
from upwell.text.tokenised_span import tokens_of_posts
from upwell.text.tokens import JOINED

EXAMPLES, KEYWORDS = 3, 10
# A keyword has at least this share of the best one's weight.
TELLING = 0.12
# Words are shown as a phrase if they stand together in this share of the posts that use each.
TOGETHER = 0.6
# A post is clearly about the story if it is this central, as a share of the most central one.
CLEAR = 0.6
# Two posts say the same if they have this share of their words in common.
SAME = 0.6
_TRIED_AS_HEADLINE = 4
_PARTICLES = (" off", " out", " down", " up")


@dataclass(frozen=True)
class Quote:
    """A post that a message shows, and the headline that can be cut from it."""

    example: Example
    headline: str


class Wording:
    """`posts` may all be shown, and are in stream order. `weights` are those of the words they share, by key."""

    def __init__(self, posts: pl.DataFrame, weights: Mapping[int, float], rules: Rules) -> None:
        self._posts, self._weights = posts, weights
        self._languages = posts["language"].to_list()
        self._language = mode([language for language in self._languages if language != UNKNOWN] or [UNKNOWN])
        self._tokens = tokens_of_posts(posts, rules)
        words = words_of(self._tokens, values(posts["language"]))
        keys, tokens = words.keys.tolist(), words.tokens.tolist()
        rows = [row for row, key in enumerate(keys) if key in weights]
        telling = [tokens[row] for row in rows]
        self._spellings = dict(zip(telling, self._spell([(token, token) for token in telling]), strict=True))
        bounds = list(pairwise(words.firsts.tolist()))
        self._words = [set(keys[start:end]) for start, end in bounds]
        self._uses: list[dict[int, int]] = [{} for _ in bounds]  # For each post, the first token of each weighty word.
        for row, post in zip(rows, (words.firsts.searchsorted(rows, "right") - 1).tolist(), strict=True):
            self._uses[post].setdefault(keys[row], tokens[row])

    def language(self) -> str | None:
        return None if self._language == UNKNOWN else CODES[self._language]

    def keywords(self, known: Collection[int] = ()) -> list[str]:
        """The best first, but those that are `known` already, mere numbers, and words like "breaking" last."""
        spelled: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for uses in self._uses:
            for key, token in uses.items():
                spelled[key].append((token, token))
        least = TELLING * max(self._weights.values())
        keys = [key for key, own in spelled.items() if len(own) > 1 and self._weights[key] >= least]
        keys.sort(key=lambda key: (key & int(KIND_BITS) != 0, key in known, -self._weights[key], key))
        phrases = self._phrases({key: len(spelled[key]) for key in keys})
        shown, taken = dict[str, str](), set[int]()
        for key in keys:
            if key not in taken and len(shown) < KEYWORDS:
                whole = next((own for own in phrases if key in own and taken.isdisjoint(own)), (key,))
                spelling = self._usual_spelling(phrases.get(whole, spelled[key]))
                shown.setdefault(spelling.casefold().lstrip("#"), spelling)
                taken.update(whole)
        return list(shown.values())

    def quotes(self) -> list[Quote]:
        """The post with the best headline, the earliest clear one, and the most central of those that differ."""
        centrality = [
            sum(map(self._weights.__getitem__, uses)) / max(len(words), 6) ** 0.25
            for uses, words in zip(self._uses, self._words, strict=True)
        ]
        ranked = sorted(range(len(centrality)), key=lambda post: -centrality[post])
        clear = [post for post in ranked if centrality[post] >= CLEAR * centrality[ranked[0]]]
        main = set(sorted(self._majority_words(), key=self._weights.__getitem__)[-2:])
        if len(with_main := [post for post in ranked if main <= self._uses[post].keys()]) >= EXAMPLES:
            clear = [post for post in clear if post in with_main] or clear
            ranked = with_main + ranked
        sentence = cache(lambda post: best_sentence(self._posts["text"][post], self._spelled_weights(post)))
        understood = [post for post in clear if self._languages[post] == self._language] or clear
        headlined = max(understood[:_TRIED_AS_HEADLINE], key=lambda post: sentence(post)[0])
        chosen = list(dict.fromkeys([headlined, min(clear)]))
        for post in clear:
            if len(chosen) < EXAMPLES and not any(self._say_the_same(post, other) for other in chosen):
                chosen.append(post)
        chosen = list(dict.fromkeys(chosen + ranked))[:EXAMPLES]
        return [Quote(self._example(post), sentence(post)[1]) for post in chosen]

    def _majority_words(self) -> list[int]:
        posts_with = Counter(key for uses in self._uses for key in uses)
        return [key for key, posts in posts_with.items() if 2 * posts > len(self._uses)]

    def _phrases(self, posts_with: dict[int, int]) -> dict[tuple[int, ...], list[tuple[int, int]]]:
        """The first and last tokens of each use of each run of keywords that mostly stand together, longest first."""
        extents: dict[tuple[int, ...], list[tuple[int, int]]] = defaultdict(list)
        joined = (self._tokens.flags & JOINED).tolist()
        for uses in self._uses:
            key_at = {at: key for key, at in uses.items() if key in posts_with and self._spellings[at][0] != "#"}
            for first, key in key_at.items():
                run: tuple[int, ...] = (key,)
                for last in range(first + 1, min(first + LONGEST_PHRASE, len(joined))):
                    if not joined[last]:
                        break
                    if last in key_at:
                        run = (*run, key_at[last])
                        extents[run].append((first, last))
        common = [
            run for run, own in extents.items() if len(own) >= max(2, TOGETHER * max(map(posts_with.__getitem__, run)))
        ]
        return {run: extents[run] for run in sorted(common, key=len, reverse=True)}

    def _usual_spelling(self, extents: list[tuple[int, int]]) -> str:
        """With the particle that mostly follows it, as in "sent off"."""
        flags = self._tokens.flags
        longer = [(first, last + 1) for first, last in extents if last + 1 < len(flags) and flags[last + 1] & JOINED]
        spellings = self._spell(extents + longer)
        verbs = [each for each in spellings[len(extents) :] if each.casefold().endswith(_PARTICLES)]
        return mode(verbs if len(verbs) >= TOGETHER * len(extents) else spellings[: len(extents)])

    def _spell(self, extents: list[tuple[int, int]]) -> list[str]:
        return spell_few(self._tokens, np.array(extents, np.int64).reshape(-1, 2))

    def _spelled_weights(self, post: int) -> dict[str, float]:
        return {self._spellings[token]: self._weights[key] for key, token in self._uses[post].items()}

    def _say_the_same(self, post: int, other: int) -> bool:
        return len(self._words[post] & self._words[other]) >= SAME * len(self._words[post] | self._words[other])

    def _example(self, post: int) -> Example:
        row = self._posts.row(post, named=True)
        example = Example(
            id=row["id"],
            created_at=row["created_at"].isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            author=row["author"],
            url=row["url"],
            text=example_text(row["text"], self._spelled_weights(post)),
        )
        if row["language"] != UNKNOWN:
            example["lang"] = CODES[row["language"]]
        return example
