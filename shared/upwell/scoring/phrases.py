"""Keeps a list from being fragments of one phrase."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from upwell.text.markers import marker_words

# A phrase stands for a part of itself when it has this share of the part's unexpected voices.
ABSORBS = 0.75
PIECES_OF_A_NAME = 8
_FIRST_UNSPACED = "\u0e00"  # Thai.


class Keyword(NamedTuple):
    spelling: str
    score: float
    voices: int
    expected: float
    dispersion: float
    words: frozenset[int]  # The keys of those that are no stopwords.


def without_fragments(keywords: Sequence[Keyword]) -> list[Keyword]:
    """Of keywords in order of score, those that add a word, each as the longest phrase that stands for it."""
    phrases_with = defaultdict(list)
    for keyword in keywords:
        for word in keyword.words:
            phrases_with[word].append(keyword)

    listed, taken, with_markers = [], set[int](), list[frozenset[int]]()
    for keyword in keywords:
        if not taken.isdisjoint(keyword.words) or any(keyword.words <= marked for marked in with_markers):
            continue
        enough = ABSORBS * (keyword.voices - keyword.expected)
        wholes = [
            phrase
            for phrase in phrases_with[min(keyword.words)]
            if phrase.words > keyword.words and phrase.voices >= enough and taken.isdisjoint(phrase.words)
        ]
        chosen = max(wholes, key=lambda phrase: len(phrase.words), default=keyword)
        chosen = _stitched(chosen, phrases_with, taken)
        listed.append(chosen)
        with_markers += [chosen.words] if chosen.words & marker_words() else []
        taken |= chosen.words - marker_words()  # "New" leaves room for "New York" and "New Zealand".
    return sorted(listed, key=lambda keyword: (-keyword.score, keyword.spelling))


def _stitched(keyword: Keyword, phrases_with: dict[int, list[Keyword]], taken: set[int]) -> Keyword:
    """A name that the segmenter cut into over three pieces, joined from phrases that overlap. It keeps its counts."""
    while 1 < len(keyword.words) < PIECES_OF_A_NAME and min(keyword.spelling) >= _FIRST_UNSPACED:
        longer = (
            keyword._replace(spelling=spelling, words=keyword.words | phrase.words)
            for word in sorted(keyword.words)
            for phrase in phrases_with[word]
            if phrase.voices >= ABSORBS * keyword.voices and taken.isdisjoint(phrase.words)
            if not phrase.words <= keyword.words and min(phrase.spelling) >= _FIRST_UNSPACED
            if (
                spelling := _overlaid(keyword.spelling, phrase.spelling) or _overlaid(phrase.spelling, keyword.spelling)
            )
        )
        if (joined := next(longer, None)) is None:
            break
        keyword = joined
    return keyword


def _overlaid(left: str, right: str) -> str | None:
    """
    >>> _overlaid("泽连斯", "连斯基")
    '泽连斯基'
    """
    return next((left + right[size:] for size in range(len(right) - 1, 0, -1) if left.endswith(right[:size])), None)
