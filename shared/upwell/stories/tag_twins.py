"""Recognises a tag whose words cannot be told by their case, such as "#elmwickfire", beside "Elmwick" and "fire"."""

import re
from collections.abc import Sequence
from functools import lru_cache

# So many characters of a tag may be left over, such as the "in" of "#fireinelmwick".
_LEFT_OVER = 2
_WORD = re.compile(r"[^\sぁ-ゖ]+")  # Japanese has particles between its words, and no spaces.


def are_twins(keywords: Sequence[str], others: Sequence[str]) -> bool:
    """Whether a tag among either's keywords is made of the other's words.

    >>> are_twins(["#ELMWICKFIRE"], ["Elmwick", "big fire"]), are_twins(["#elmwickfair"], ["Elmwick", "fire"])
    (True, False)
    """
    (tags, words), (other_tags, other_words) = _tags_and_words(*keywords), _tags_and_words(*others)
    return _spells(tags, other_words) or _spells(other_tags, words)


@lru_cache(maxsize=1024)  # Each new story is compared with every open one.
def _tags_and_words(*keywords: str) -> tuple[list[str], list[str]]:
    tags = [tag[1:].casefold() for tag in keywords if tag[0] == "#"]
    return tags, sorted(_WORD.findall(" ".join(keywords).casefold()), key=len, reverse=True)


def _spells(tags: list[str], words: list[str]) -> bool:
    for rest in tags:
        used = 0
        for word in words:
            if word in rest:
                rest, used = rest.replace(word, "", 1), used + 1
        if used > 1 and len(rest) <= _LEFT_OVER:
            return True
    return False
