"""Finds the stretches of a post that are not ordinary words: links, handles, emoji codes, and a reply's opening."""

import numpy as np

from upwell.compiled import Array, inline, kernel, loop
from upwell.text.links import (
    Suffixes,
    follows_name,
    link_with_scheme,
    link_without_scheme,
    name_end,
    public_suffixes,
)

# An OPENING is the handles that a reply is addressed to, or the "RT @name:" of a repost. A MENTION is any other handle.
LINK, MENTION, EMOJI_CODE, OPENING = range(4)
STRETCH = np.dtype([("start", "i8"), ("end", "i8"), ("kind", "i8")])

_LONGEST_CODE = 80
_DOT, _HYPHEN, _SLASH, _COLON, _COMMA, _AT, _PLUS, _UNDERSCORE, _APOSTROPHE, _SPACE = map(ord, ".-/:,@+_' ")
_R, _T = map(ord, "RT")
_CURLY_APOSTROPHE = tuple("’".encode())
_MAY_START_ONE = np.array([chr(byte) in ".:@" for byte in range(256)])


def stretches_of(data: Array, offsets: Array, openings: bool = True) -> Array:
    """The `STRETCH` rows of texts as `buffers` gives them, in order. A last row starts beyond every text.

    Without `openings`, the handles at the start of a text are mentions like any other.
    """
    return _find_all(data, offsets, public_suffixes(), openings)


@kernel
def _find_all(data: Array, offsets: Array, suffixes: Suffixes, openings: bool) -> Array:
    """As `stretches_of`. Text `t` is the UTF-8 bytes `data[offsets[t]:offsets[t + 1]]`."""
    found = np.empty(len(data) // 2 + 1, STRETCH)  # Pages that are never written cost nothing.
    count = _fill(data, offsets, suffixes, openings, found)
    return found[: _put(found, count, len(data) + 1, len(data) + 1, LINK)]


@loop
def _fill(data: Array, offsets: Array, suffixes: Suffixes, openings: bool, found: Array) -> int:
    """Write each text's stretches to `found`. Returns their number."""
    count = 0
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        at = free = _opening_end(data, start, end) if openings else start  # No stretch may reach back before `free`.
        if at > start:
            count = _put(found, count, start, at, OPENING)
        while at + 1 < end:
            if not _MAY_START_ONE[data[np.uint64(at)]]:  # An unsigned index needs no test for being negative.
                at += 1
                continue
            first, last, kind = at, at, LINK
            if data[at] == _AT:
                if not follows_name(data, at, start):
                    last, kind = _handle_end(data, at, end), MENTION
            elif data[at] == _DOT:
                if data[at + 1] > _SLASH and follows_name(data, at, free):
                    first, last = link_without_scheme(data, at, free, end, suffixes)
            elif _scheme_ends(data, at, end):
                first, last = link_with_scheme(data, at, free, end)
            elif data[at + 1] != _SPACE:
                last, kind = _emoji_code_end(data, at, free, end), EMOJI_CODE
            if last > at:
                count, free = _put(found, count, first, last, kind), last
            at = max(last, at + 1)
    return count


@inline
def _put(found: Array, count: int, start: int, end: int, kind: int) -> int:
    """Add a row. Returns the new number of rows."""
    found[count].start, found[count].end, found[count].kind = start, end, kind
    return count + 1


@inline
def _scheme_ends(data: Array, at: int, end: int) -> bool:
    """Whether "://" is at byte `at`."""
    return at + 2 < end and data[at] == _COLON and data[at + 1] == _SLASH and data[at + 2] == _SLASH


@loop
def _handle_end(data: Array, sign: int, end: int) -> int:
    """Where the handle whose "@" is at byte `sign` ends, or `sign` if no name follows.

    A hyphen is part of a handle only before a dot or a second "@", as in Bluesky's @town-hall.example.org and
    Mastodon's @desk@town-hall.example. In "@bob-well done" it is punctuation.
    """
    at = last = name_end(data, sign + 1, end)
    if at == sign + 1:
        return sign
    while at + 1 < end and (data[at] == _DOT or data[at] == _AT or data[at] == _HYPHEN):
        part = at + 1 + (data[at] == _HYPHEN and data[at + 1] == _HYPHEN)  # Punycode has "xn--".
        part_end = name_end(data, part, end)
        if part_end == part or _scheme_ends(data, part_end, end):
            break
        at, last = part_end, last if data[at] == _HYPHEN else part_end
    return last


@loop
def _opening_end(data: Array, start: int, end: int) -> int:
    """Where the handles and "RT @name:" that open the text `data[start:end]` end, or `start` if it has none."""
    at = last = start
    while at < end:
        if data[at] <= _SPACE:
            at += 1
        elif at + 3 < end and data[at] == _R and data[at + 1] == _T and data[at + 2] == _SPACE and data[at + 3] == _AT:
            at += 3
        else:
            after = _handle_end(data, at, end) if data[at] == _AT else at
            if after == at or _possessive(data, after, end):
                break
            at = last = after + (after < end and (data[after] == _COLON or data[after] == _COMMA))
    return last


@inline
def _possessive(data: Array, at: int, end: int) -> bool:
    """Whether an apostrophe is at `at`. In "@ada's goal", the handle is part of the sentence."""
    if at + 2 < end and (data[at], data[at + 1], data[at + 2]) == _CURLY_APOSTROPHE:
        return True
    return at < end and data[at] == _APOSTROPHE


@loop
def _emoji_code_end(data: Array, colon: int, free: int, end: int) -> int:
    """Where the code such as ":party_cat:" that begins at byte `colon` ends, or `colon` if there is none.

    A code that touches a word needs an underscore, which tells it from "12:30:45" and "Live:Oslo:storm".
    """
    at, underscored, limit = colon + 1, False, min(end, colon + _LONGEST_CODE)
    while at < limit and (data[at] == _HYPHEN or data[at] == _PLUS or name_end(data, at, at + 1) == at + 1):
        at, underscored = at + 1, underscored or data[at] == _UNDERSCORE
    if at == colon + 1 or at == end or data[at] != _COLON or _scheme_ends(data, at, end):
        return colon
    touches = follows_name(data, colon, free) or name_end(data, at + 1, end) > at + 1
    scoped = data[colon - 1] == _COLON and free < colon  # As in "std::chrono::hours".
    return at + 1 if (underscored or not touches) and not scoped else colon
