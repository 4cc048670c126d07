"""Recognises a link in UTF-8 text, with or without its scheme. Nothing else in the library decides what a link is."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.compiled.hashing import HASH_SEED, absorb, find, hash_strings, index_of, mix

LONGEST_HOST = 253
_DOT, _HYPHEN, _SLASH, _COLON, _AT, _HASH, _DOLLAR, _QUESTION, _EQUALS = map(ord, ".-/:@#$?=")
_CAPITAL_A, _CAPITAL_Z, _H, _S, _W, _ZERO, _NINE = map(ord, "AZhsw09")
_SMALL = 0x20  # The bit that makes an ASCII letter small.
# The first bytes of the Latin, Greek and Cyrillic letters beyond ASCII, which all take two bytes.
_FIRST_LEAD, _LAST_LEAD = 0xC3, 0xD4
_IN_NAME = np.array([byte < 0x80 and (chr(byte).isalnum() or chr(byte) == "_") for byte in range(256)])
_IN_PATH = np.array([0x20 < byte < 0x7F and chr(byte) not in '"<>' for byte in range(256)])
_ENDS_SENTENCE = np.array([chr(byte) in ".,;:!?)'" for byte in range(256)])

Suffixes = tuple[Array, Array]


@cache
def public_suffixes() -> Suffixes:
    """The last labels of the public suffix list, such as "uk", as the table and the hashes that `find` takes."""
    from publicsuffixlist import PSLFILE

    labels = sorted(set(re.findall(rb"^(?!//)(?:\S*\.)?([^\s.]+)$", Path(PSLFILE).read_bytes(), re.MULTILINE)))
    offsets = np.cumsum([0, *map(len, labels)])
    offsets.flags.writeable = False
    hashes = hash_strings(np.frombuffer(b"".join(labels), np.uint8), offsets)
    return index_of(hashes), hashes


@inline
def name_end(data: Array, at: int, end: int) -> int:
    """Where the run of letters, digits and underscores that starts at byte `at` ends."""
    while at < end:
        byte = data[np.uint64(at)]
        if _IN_NAME[byte]:
            at += 1
        elif _FIRST_LEAD <= byte <= _LAST_LEAD:
            at += 2
        else:
            break
    return at


@inline
def follows_name(data: Array, at: int, start: int) -> bool:
    """Whether a letter, digit or underscore stands just before byte `at`, in a text that begins at `start`."""
    return at > start and (_IN_NAME[data[at - 1]] or (at > start + 1 and _FIRST_LEAD <= data[at - 2] <= _LAST_LEAD))


@loop
def link_with_scheme(data: Array, colon: int, start: int, end: int) -> tuple[int, int]:
    """The first byte and the end of the link whose "://" is at `colon`, within `data[start:end]`."""
    first = colon
    while first > start and _IN_NAME[data[first - 1]]:
        first -= 1
    http = colon - (5 if data[colon - 1] | _SMALL == _S else 4)
    if http > first and data[http] | _SMALL == _H:  # A space is missing, as in "goalhttp://".
        first = http
    return first, max(_path_end(data, colon, end), colon + 3)


@loop
def link_without_scheme(data: Array, dot: int, start: int, end: int, suffixes: Suffixes) -> tuple[int, int]:
    """The first byte and the end of the address whose first dot is at `dot`, or (dot, dot) if there is none.

    An address begins with "www." or ends in a public suffix. A suffix with a capital needs a path after it, since
    "ASP.NET" and "late.It" are words. An e-mail address counts as a link.
    """
    first = _run_start(data, dot, start, _HYPHEN)
    www = dot - first == 3 and data[first] | _SMALL == data[first + 1] | _SMALL == data[first + 2] | _SMALL == _W
    tagged = first > start and (data[first - 1] == _HASH or data[first - 1] == _DOLLAR)
    at, last = dot, dot
    while at < end and data[at] == _DOT and at - first < LONGEST_HOST:
        label, at = at + 1, name_end(data, at + 1, end)
        if at == label:
            break
        public, capital = _suffix(data, label, at, suffixes)
        if (public or www) and _path_follows(data, at, end):
            last = _path_end(data, at, end)
            break
        if www or (public and not capital and not tagged):
            last = at
        while at < end and data[at] == _HYPHEN:
            at = name_end(data, at + 1, end)
    if last == dot:
        return dot, dot
    if first > start and data[first - 1] == _AT:
        first = _run_start(data, first - 1, start, _DOT)
    return first, last


@inline
def _run_start(data: Array, at: int, start: int, sign: int) -> int:
    """Where the names that end at `at` begin, taking in those that `sign` joins to them."""
    start = max(start, at - LONGEST_HOST)
    while follows_name(data, at, start) or (at > start and data[at - 1] == sign and follows_name(data, at - 1, start)):
        at -= 1 if data[at - 1] < 0x80 else 2
    return at


@inline
def _suffix(data: Array, start: int, end: int, suffixes: Suffixes) -> tuple[bool, bool]:
    """Whether a label is a public suffix, and whether it has a capital."""
    state, capitals = HASH_SEED, False
    for at in range(start, end):
        capital = _CAPITAL_A <= data[at] <= _CAPITAL_Z
        state, capitals = absorb(state, np.int64(data[at]) + _SMALL * capital), capitals | capital
    return find(suffixes[0], suffixes[1], mix(state, 0)) >= 0, capitals


@inline
def _path_follows(data: Array, at: int, end: int) -> bool:
    """Whether a path, a query or a port begins at `at`."""
    if at + 1 >= end:
        return at < end and data[at] == _SLASH
    sign, after = data[at], data[at + 1]
    if sign == _QUESTION:  # A query has "=", and a question whose space is missing does not.
        equals = name_end(data, at + 1, end)
        return equals < end and data[equals] == _EQUALS
    return sign == _SLASH or (sign == _COLON and _ZERO <= after <= _NINE)


@loop
def _path_end(data: Array, at: int, end: int) -> int:
    """Where the link that goes on at byte `at` ends, leaving out the punctuation of the sentence around it."""
    first = at
    while at < end and (_IN_PATH[data[np.uint64(at)]] or _FIRST_LEAD <= data[at] < 0xE0):
        at += 1 if data[np.uint64(at)] < 0x80 else 2
    while at > first and _ENDS_SENTENCE[data[at - 1]]:
        at -= 1
    return at
