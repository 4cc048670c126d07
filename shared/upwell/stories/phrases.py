"""Keeps a list from being fragments of one phrase."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

# A phrase stands for a part of itself when it has this share of the part's unexpected voices.
ABSORBS = 0.75


class Keyword(NamedTuple):
    spelling: str
    score: float
    voices: int
    expected: float
    dispersion: float
    number: int  # In `Uses`.
    words: frozenset[int]  # Stopwords left out.


def without_fragments(keywords: Sequence[Keyword]) -> list[Keyword]:
    """Of keywords in order of score, those that add a word, each as the longest phrase that stands for it."""
    phrases_with = defaultdict(list)
    for keyword in keywords:
        for word in keyword.words:
            phrases_with[word].append(keyword)

    listed, taken = [], set[int]()
    for keyword in keywords:
        if not taken.isdisjoint(keyword.words):
            continue
        enough = ABSORBS * (keyword.voices - keyword.expected)
        wholes = [
            phrase
            for phrase in phrases_with[min(keyword.words)]
            if phrase.words > keyword.words and phrase.voices >= enough and taken.isdisjoint(phrase.words)
        ]
        chosen = max(wholes, key=lambda phrase: len(phrase.words), default=keyword)
        listed.append(chosen)
        taken |= chosen.words
    return sorted(listed, key=lambda keyword: (-keyword.score, keyword.spelling))
