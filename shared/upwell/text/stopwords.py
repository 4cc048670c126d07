"""Flags the function words of each post's language, which cannot begin or end a keyword."""

from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, inline, loop
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.language_codes import LANGUAGE_COUNT, number_of
from upwell.text.accents import EVERY_LETTER, Accents, accents, accents_in
from upwell.text.capitals import Cases, is_name, is_shouted_post
from upwell.text.characters import character_at
from upwell.text.tokens import ACCENTED, STOP, Tokens
from upwell.text.words import tokens_of

# Each list is known by a bit. These are the first, and the other languages' follow.
_USERS, _ENGLISH, _SURELY_ENGLISH = 1, 2, 4
# English function words that are ordinary words elsewhere, like the French "but", and so are no sign of English.
_FALSE_FRIENDS = "a i s t am an as but can do her me more most no not once or so".split()  # noqa: SIM905
_FIRST_BYTE_BEYOND_LATIN, _Z = 0xCA, ord("Z")


class Stopwords(NamedTuple):
    """The word whose key is `keys[w]` is on the lists whose bits are in `lists[w]`. `index` is for `find`."""

    list_of_language: Array
    keys: Array
    index: Array
    lists: Array


@cache
def built_in_stopwords() -> dict[str, list[str]]:
    lists = files("upwell.text").joinpath("stopword_lists").iterdir()
    return {path.name.removesuffix(".txt"): path.read_text("utf-8").split() for path in lists}


@lru_cache(maxsize=4)
def stopwords_with(users: tuple[str, ...]) -> Stopwords:
    """The built-in lists, and the user's own words, which hold for every language."""
    built_in = built_in_stopwords()
    bits = {code: _SURELY_ENGLISH << place for place, code in enumerate(built_in, 1)} | {"en": _ENGLISH}
    # A post in a language with no list is most often a short or mixed English one.
    list_of_language = np.full(LANGUAGE_COUNT, _ENGLISH | _USERS, np.int64)
    for code, bit in (bits | {"ms": bits["id"]}).items():
        list_of_language[number_of(code)] = bit | _USERS

    listed = [(words, bits[code], code) for code, words in built_in.items()] + [(list(users), _USERS, "und")]
    listed.append(([word for word in built_in["en"] if word not in _FALSE_FRIENDS], _SURELY_ENGLISH, "en"))
    sizes = [len(words) for words, _, _ in listed]
    tokens = tokens_of(pl.Series([word for words, _, _ in listed for word in words], dtype=pl.String))
    forms = np.zeros((sum(sizes), 2), np.uint64)
    _fill_forms(tokens, np.repeat([number_of(code) for _, _, code in listed], sizes), accents(), forms)
    lists: defaultdict[int, int] = defaultdict(int)
    for key, bit in zip(forms.ravel().tolist(), np.repeat([bit for _, bit, _ in listed], sizes).repeat(2).tolist()):  # noqa: B905
        lists[key] |= bit
    keys = np.array(list(lists), np.uint64)
    return Stopwords(list_of_language, keys, index_of(keys), np.array(list(lists.values()), np.int64))


@loop
def _fill_forms(listed: Tokens, languages: Array, table: Accents, forms: Array) -> None:
    """Write the two keys by which each listed word is known. An entry that is not one word keeps its zeros.

    One is the key with its accents. The other is the key without them, since people leave accents out, unless they
    make another word in the entry's language: German's "über" is not "Uber".
    """
    for entry in range(len(languages)):
        token, letters = listed.firsts[entry], table.set_of_language[languages[entry]]
        if listed.firsts[entry + 1] == token + 1:
            needed = accents_in(listed.data, listed.starts[token], listed.sizes[token], letters, table)
            forms[entry, 0] = _key_with_accents(listed, token, table)
            forms[entry, 1] = forms[entry, 0] if needed else listed.keys[token]


@inline
def _key_with_accents(tokens: Tokens, token: int, table: Accents) -> Any:
    key = tokens.keys[token]
    if tokens.flags[token] & ACCENTED:
        borne = accents_in(tokens.data, tokens.starts[token], tokens.sizes[token], EVERY_LETTER, table)
        key = mix(key, borne) if borne else key
    return key


@inline
def _lists_of(tokens: Tokens, token: int, stopwords: Stopwords, table: Accents) -> int:
    """The bits of the lists that a token is on."""
    row = find(stopwords.index, stopwords.keys, _key_with_accents(tokens, token, table))
    return stopwords.lists[row] * (row >= 0)


@inline
def flag_stopwords(
    tokens: Tokens, post: int, language: int, stopwords: Stopwords, table: Accents, cases: Cases
) -> bool:
    """Set STOP in the flags of one post's tokens. Returns whether the post reads as English in spite of its `language`.

    A short post is often taken for the wrong language. So one that has as many function words of English alone as of
    its own language alone gets the English list too.
    """
    own, first, end = stopwords.list_of_language[language], tokens.firsts[post], tokens.firsts[post + 1]
    english_words = own_words = 0
    capitalised = False
    for token in range(np.uint64(first), np.uint64(end)):
        lists, start = _lists_of(tokens, token, stopwords, table), tokens.starts[token]
        stops, last_byte = lists & own != 0, tokens.data[np.uint64(start + tokens.sizes[token] - 1)]
        tokens.flags[token] |= STOP * stops
        english_words += (lists & _SURELY_ENGLISH != 0) & (not stops)
        own_words += stops & (lists & _ENGLISH == 0) & (tokens.data[np.uint64(start)] < _FIRST_BYTE_BEYOND_LATIN)
        capitalised |= (lists != 0) & (tokens.sizes[token] > 1) & ((last_byte <= _Z) | (last_byte >= 0x80))
    english = english_words >= max(own_words, 1)
    for token in range(first, end if english else 0):
        tokens.flags[token] |= STOP * (_lists_of(tokens, token, stopwords, table) & _ENGLISH != 0)
    if capitalised:
        _free_names(tokens, post, stopwords, table, cases)
    return english


@loop
def _free_names(tokens: Tokens, post: int, stopwords: Stopwords, table: Accents, cases: Cases) -> None:
    """Clear STOP on the tokens of one post that capitals make names. The user's stopwords stay what they are."""
    if is_shouted_post(tokens, post, cases):
        return
    for token in range(tokens.firsts[post], tokens.firsts[post + 1]):
        capital = tokens.flags[token] & STOP and cases[1][character_at(tokens.data, tokens.starts[token])[0]]
        if capital and is_name(tokens, post, token, cases) and not _lists_of(tokens, token, stopwords, table) & _USERS:
            tokens.flags[token] ^= STOP
