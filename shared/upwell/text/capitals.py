"""Capitals can make a name of a stopword, as in "WHO" and "US". Shouting does not."""

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.text.characters import LETTER, character_at
from upwell.text.tokens import HANDLE, JOINED, NUMBER, STOP, TAG, Tokens

LONGEST_NAME = 5
# `characters.KINDS` and `characters.CAPITALS`.
Cases = tuple[Array, Array]


@loop
def is_shouted_post(tokens: Tokens, post: int, cases: Cases) -> bool:
    """Whether every word of a post is in capitals. Tags, handles and numbers keep their case whatever the tone."""
    for token in range(tokens.firsts[post], tokens.firsts[post + 1]):
        if tokens.flags[token] & (TAG | HANDLE | NUMBER) == 0 and _capitals(tokens, token, cases)[0] == 0:
            return False
    return True


@loop
def is_name(tokens: Tokens, post: int, token: int, cases: Cases) -> bool:
    """Whether a stopword is a short word in capitals, with at most one such word beside it that is no stopword.

    So "the US CDC" has a name, and "WHAT A GOAL" and "OH MY word" have none. The post's stopwords must be flagged.
    """
    capitals, characters = _capitals(tokens, token, cases)
    if not 2 <= capitals == characters <= LONGEST_NAME:
        return False
    beside = 0
    for step in (-1, 1):
        other = token + step
        while beside < 2 and tokens.firsts[post] <= other < tokens.firsts[post + 1]:
            capitals = _capitals(tokens, other, cases)[0]
            flags, adjacent = tokens.flags[other], tokens.flags[max(other, other - step)] & JOINED
            if capitals == 0 or flags & (TAG | HANDLE | NUMBER) or not adjacent:
                break
            beside, other = beside + (2 if capitals > 1 and flags & STOP else 1), other + step
    return beside < 2


@inline
def _capitals(tokens: Tokens, token: int, cases: Cases) -> tuple[int, int]:
    """A token's number of capitals and of characters, or (0, 0) if it has a letter that is no capital."""
    kinds, is_capital = cases
    at, end = np.int64(tokens.starts[token]), tokens.starts[token] + tokens.sizes[token]
    capitals = characters = 0
    while at < end:
        code, size = character_at(tokens.data, at)
        if kinds[code] == LETTER and not is_capital[code]:
            return 0, 0
        capitals, characters, at = capitals + is_capital[code], characters + 1, at + size
    return capitals, characters
