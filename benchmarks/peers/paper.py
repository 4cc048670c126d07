"""Keywords and the paper's ranking in plain Python. It imports nothing of Upwell, as a peer must not."""

import heapq
import re
from itertools import pairwise

LINK = re.compile(r"https?://\S+")
WORD = re.compile(r"[#@]?\w+(?:['.-]\w+)*")


def keywords(text: str, stopwords: frozenset[str]) -> list[str]:
    """The 1-3-grams of a text without links.

    >>> keywords("Goal for Chelsea, 2-0", frozenset(["for"]))
    ['goal', 'chelsea', '2-0', 'goal chelsea', 'chelsea 2-0', 'goal chelsea 2-0']
    """
    words = [word for word in WORD.findall(text.lower()) if word not in stopwords]
    pairs, triples = pairwise(words), zip(words, words[1:], words[2:], strict=False)
    return [*words, *map(" ".join, pairs), *map(" ".join, triples)]


class Ranker:
    """Takes each window's counts in turn, and gives the ten keywords whose share rose most."""

    def __init__(self) -> None:
        self.before: dict[str, int] = {}
        self.size_before = 1
        self.expiry: dict[str, int] = {}  # The last window in which a keyword still averages one arrival a window.
        self.window = 0

    def rank(self, counts: dict[str, int]) -> list[str]:
        self.window += 1
        window, expiry, before = self.window, self.expiry, self.before
        size, rises = sum(counts.values()), []
        for keyword in counts.keys() & expiry.keys():
            count, previous = counts[keyword], before.get(keyword, 0)
            if count >= previous and (fall := previous / self.size_before - count / size) < 0:
                rises.append((fall, keyword))
        self.expiry = {keyword: last for keyword, last in expiry.items() if last >= window}
        self.expiry.update({keyword: expiry.get(keyword, window - 1) + count for keyword, count in counts.items()})
        self.before, self.size_before = counts, size
        return [keyword for _, keyword in heapq.nsmallest(10, rises)]
