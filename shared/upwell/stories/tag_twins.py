"""Recognises a tag whose words cannot be told by their case, such as "#elmwickfire", beside "Elmwick" and "fire"."""

import re
from collections.abc import Sequence

# So many characters of a tag may be left over, such as the "in" of "#fireinelmwick".
_LEFT_OVER = 2
_WORD = re.compile(r"[^\sぁ-ゖ]+")  # Japanese has particles between its words, and no spaces.


def are_twins(keywords: Sequence[str], others: Sequence[str]) -> bool:
    """Whether a tag among either's keywords is made of the other's words.

    >>> are_twins(["#ELMWICKFIRE"], ["Elmwick", "big fire"]), are_twins(["#elmwickfair"], ["Elmwick", "fire"])
    (True, False)
    """
    return _spells(keywords, others) or _spells(others, keywords)


def _spells(tags: Sequence[str], keywords: Sequence[str]) -> bool:
    for tag in (tag[1:].casefold() for tag in tags if tag[0] == "#"):
        rest, used = tag, 0
        for word in sorted(_WORD.findall(" ".join(keywords).casefold()), key=len, reverse=True):
            rest, used = rest.replace(word, "", 1), used + (word in rest)
        if used > 1 and len(rest) <= _LEFT_OVER:
            return True
    return False
