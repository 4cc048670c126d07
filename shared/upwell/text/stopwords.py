"""Flags the function words of each post's language, which cannot begin or end a keyword."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, loop
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.language_codes import LANGUAGE_COUNT, NUMBERS
from upwell.text.accents import EVERY_LETTER, Accents, accents, accents_in
from upwell.text.capitals import Cases, is_name, is_shouted_post
from upwell.text.characters import CAPITALS, KINDS, character_at
from upwell.text.tokens import ACCENTED, STOP, Tokens
from upwell.text.words import tokens_of

# Each list is known by a bit. These are the first, and the other languages' follow. A word is first looked up without
# its accents, and _LOOK_AGAIN says that it may be on a list with them.
_LOOK_AGAIN, _USERS, _ENGLISH, _SURELY_ENGLISH = 1, 2, 4, 8
# English function words that are ordinary words elsewhere, like the French "but", and so are no sign of English.
FALSE_FRIENDS = "a i s t am an as but can do her me more most no not once or so".split()  # noqa: SIM905
_FIRST_BYTE_BEYOND_LATIN = 0xCA
_SMALL_A, _SMALL_Z = map(ord, "az")


class _Stopwords(NamedTuple):
    """The word whose key is `keys[w]` is on the lists whose bits are in `lists[w + 1]`. `table` is for `find`."""

    list_of_language: Array
    keys: Array
    table: Array
    lists: Array


def flag_stopwords(tokens: Tokens, languages: Array, users: tuple[str, ...]) -> Array:
    """Set STOP in `tokens.flags`. Returns whether each post reads as English although its language is another.

    A short post is often taken for the wrong language. So one that has as many function words of English alone as of
    its own language alone gets the English list too.
    """
    stopwords = _stopwords_with(users)
    lists, english = np.empty(len(tokens.keys), stopwords.lists.dtype), np.empty(len(languages), np.bool_)
    _look_up(tokens, stopwords, accents(), lists)
    _flag(tokens, languages, stopwords.list_of_language, lists, english)
    _free_names(tokens, lists, (KINDS, CAPITALS))
    return english


@cache
def built_in_stopwords() -> dict[str, list[str]]:
    lists = files("upwell.text").joinpath("stopword_lists").iterdir()
    return {path.name.removesuffix(".txt"): path.read_text("utf-8").split() for path in lists}


@lru_cache(maxsize=4)
def _stopwords_with(users: tuple[str, ...]) -> _Stopwords:
    """The built-in lists, and the user's own words, which hold for every language."""
    built_in = built_in_stopwords()
    bits = {code: _SURELY_ENGLISH << place for place, code in enumerate(built_in, 1)} | {"en": _ENGLISH}
    # A post in a language with no list is most often a short or mixed English one.
    list_of_language = np.full(LANGUAGE_COUNT, _ENGLISH | _USERS, np.int64)
    for code, bit in (bits | {"ms": bits["id"]}).items():
        list_of_language[NUMBERS[code]] = bit | _USERS

    listed = [(word, bits[code], code) for code, words in built_in.items() for word in words]
    listed += [(word, _SURELY_ENGLISH, "en") for word in built_in["en"] if word not in FALSE_FRIENDS]
    listed += [(word, _USERS, "und") for word in users]
    words, word_bits, codes = zip(*listed, strict=True)
    tokens, forms = tokens_of(pl.Series(words)), np.zeros((len(listed), 2), np.uint64)
    _fill_forms(tokens, np.array([NUMBERS[code] for code in codes]), accents(), forms)
    lists = dict.fromkeys(tokens.keys.tolist(), _LOOK_AGAIN)
    for (written, plain), bit in zip(forms.tolist(), word_bits, strict=True):
        lists[written], lists[plain] = lists.get(written, 0) | bit, lists.get(plain, 0) | bit
    keys = np.array(list(lists), np.uint64)
    return _Stopwords(list_of_language, keys, index_of(keys), np.array([0, *lists.values()], np.uint32))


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


@loop
def _key_with_accents(tokens: Tokens, token: int, table: Accents) -> Any:
    """A token's key, changed by any accents that it has."""
    borne = accents_in(tokens.data, tokens.starts[token], tokens.sizes[token], EVERY_LETTER, table)
    return mix(tokens.keys[token], borne) if borne else tokens.keys[token]


@loop
def _look_up(tokens: Tokens, stopwords: _Stopwords, table: Accents, lists: Array) -> None:
    """Write to `lists[t]` the bits of the lists that token `t` is on."""
    index, keys, lists_of_word = stopwords.table, stopwords.keys, stopwords.lists
    for token in range(len(lists)):
        lists[token] = lists_of_word[np.uint64(find(index, keys, tokens.keys[token]) + 1)]
    for token in range(len(lists)):
        if tokens.flags[token] & ACCENTED and lists[token]:
            lists[token] = lists_of_word[find(index, keys, _key_with_accents(tokens, token, table)) + 1]


@loop
def _flag(tokens: Tokens, languages: Array, list_of_language: Array, lists: Array, english: Array) -> None:
    """Set STOP on each token whose `lists` have one of its post's. Sets `english[p]` as `flag_stopwords` returns it."""
    for post in range(len(languages)):
        used = list_of_language[languages[post]]
        first, end = np.uint64(tokens.firsts[post]), np.uint64(tokens.firsts[post + 1])
        english_words = own_words = 0
        for token in range(first, first if used & _ENGLISH else end):
            english_words += lists[token] & (_SURELY_ENGLISH | used) == _SURELY_ENGLISH
        for token in range(first, end if english_words else first):
            own = lists[token] & used != 0 and lists[token] & _ENGLISH == 0
            own_words += own and tokens.data[tokens.starts[token]] < _FIRST_BYTE_BEYOND_LATIN
        english[post] = english_words >= max(own_words, 1)
        used |= _ENGLISH * english[post]
        for token in range(first, end):
            tokens.flags[token] |= STOP * (lists[token] & used != 0)


@loop
def _free_names(tokens: Tokens, lists: Array, cases: Cases) -> None:
    """Clear STOP on the tokens that capitals make names, unless their `lists` include the user's."""
    data, starts, sizes, flags = tokens.data, tokens.starts, tokens.sizes, tokens.flags
    post, judged, shouted = 0, -1, False
    for token in range(len(lists)):
        if _SMALL_A <= data[np.uint64(starts[token] + sizes[token] - 1)] <= _SMALL_Z:  # The quick answer for most.
            continue
        if flags[token] & STOP and cases[1][character_at(data, starts[token])[0]] and not lists[token] & _USERS:
            while tokens.firsts[post + 1] <= token:
                post += 1
            if is_name(tokens, post, token, cases):
                if judged != post:
                    judged, shouted = post, is_shouted_post(tokens, post, cases)
                flags[token] ^= STOP * (not shouted)
