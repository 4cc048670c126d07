"""Flags the tokens that are stopwords in their post's language, or that are on the block list."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from upwell.compiled import Array, loop
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.language_codes import LANGUAGE_COUNT, number_of
from upwell.model.rules import Rules
from upwell.text.tokens import BLOCKED, STOP, Tokens
from upwell.text.words import word_keys

_EVERY_LIST = -1


class Marks(NamedTuple):
    """Each language has one list, as a bit; each stopword has the bits of the lists that it is on."""

    list_of_language: Array
    stopwords: Array
    stopword_index: Array
    stopword_lists: Array
    blocked: Array
    blocked_index: Array
    longest_blocked: int


def mark(tokens: Tokens, languages: Array, rules: Rules) -> None:
    _mark(tokens, languages, _marks(rules))


@cache
def built_in_stopwords() -> dict[str, list[str]]:
    lists = files("upwell.text").joinpath("stopword_lists").iterdir()
    return {path.name.removesuffix(".txt"): path.read_text("utf-8").split() for path in lists}


@lru_cache(maxsize=4)
def _marks(rules: Rules) -> Marks:
    bits = {code: 1 << place for place, code in enumerate(built_in_stopwords())}
    # A post in a language with no list is most often a short or mixed English one.
    list_of_language = np.full(LANGUAGE_COUNT, bits["en"], np.int64)
    for code, bit in (bits | {"ms": bits["id"]}).items():
        list_of_language[number_of(code)] = bit

    listed = [(word, bits[code]) for code, words in built_in_stopwords().items() for word in words]
    listed += [(word, _EVERY_LIST) for word in rules.stopwords]
    lists: dict[int, int] = {}
    for keys, (_, bit) in zip(word_keys([word for word, _ in listed]), listed, strict=True):
        if len(keys) == 1:
            lists[keys[0]] = lists.get(keys[0], 0) | bit
    stopwords = np.array(list(lists), np.uint64)

    tags = ["#" + term.replace(" ", "") for term in rules.blocked_terms]
    terms = [
        keys for keys in word_keys([*rules.blocked_terms, *tags, *("@" + a for a in rules.blocked_authors)]) if keys
    ]
    blocked = np.array([_run_key(np.array(keys, np.uint64)) for keys in terms], np.uint64)
    return Marks(
        list_of_language,
        stopwords,
        index_of(stopwords),
        np.array(list(lists.values()), np.int64),
        blocked,
        index_of(blocked),
        max(map(len, terms), default=0),
    )


@loop
def _run_key(keys: Array) -> np.uint64:
    state = np.uint64(0)
    for key in keys:
        state = mix(state, key)
    return state


@loop
def _mark(tokens: Tokens, languages: Array, marks: Marks) -> None:
    keys, flags = tokens.keys, tokens.flags
    for post in range(len(languages)):
        own_list, end = marks.list_of_language[languages[post]], tokens.firsts[post + 1]
        for token in range(tokens.firsts[post], end):
            stopword = find(marks.stopword_index, marks.stopwords, keys[token])
            flags[token] |= STOP * ((stopword >= 0) & (marks.stopword_lists[stopword] & own_list != 0))
        for token in range(tokens.firsts[post], end if marks.longest_blocked else 0):
            for last in range(token, min(token + marks.longest_blocked, end)):
                if find(marks.blocked_index, marks.blocked, _run_key(keys[token : last + 1])) >= 0:
                    for inside in range(token, last + 1):
                        flags[inside] |= BLOCKED
