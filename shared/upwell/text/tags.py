"""The words inside tags, so that a post with #FarrowdaleFire can meet one that says "Farrowdale fire"."""

from typing import NamedTuple

import numpy as np

from upwell.compiled import Array, inline, kernel, strings
from upwell.compiled.hashing import mix
from upwell.model.rules import Rules
from upwell.text import characters
from upwell.text.capitals import Cases
from upwell.text.characters import DIGIT, LETTER, character_at
from upwell.text.keywords import spelling_hash
from upwell.text.marking import mark
from upwell.text.plurals import make_singular
from upwell.text.tokens import STOP, TAG, WEAK, Tokens, tokenise

_UNDERSCORE, _SPACE = map(ord, "_ ")


class TagParts(NamedTuple):
    """Row `r` says that the tag numbered `token[r]` holds the word `key[r]`, as a `whole` or as a part of it."""

    token: Array
    key: Array
    whole: Array


def tag_parts(tokens: Tokens, languages: Array) -> TagParts:
    """For each tag in turn, its word without the sign, and then its parts if it has several. Stopwords are left out.

    The keys are the singular keys of the same words in the same post.
    """
    tags = np.flatnonzero(tokens.flags & TAG)
    languages = languages[tokens.firsts.searchsorted(tags, "right") - 1]
    # The same few tags come again and again, so each is read once.
    _, distinct, numbers = np.unique(_identities(tokens, tags, languages), return_index=True, return_inverse=True)
    words = tokenise(strings(*_spell_out(tokens, tags[distinct], (characters.KINDS, characters.CAPITALS))))
    mark(words, languages[distinct].repeat(2), Rules())
    make_singular(words, words.keys)
    sizes = np.diff(words.firsts)
    text = np.arange(len(sizes)).repeat(sizes)
    whole = text % 2 == 0
    kept = np.flatnonzero((words.flags & (STOP | WEAK) == 0) & (whole == (sizes[text] == 1)))
    firsts = kept.searchsorted(words.firsts[::2])
    parts = np.diff(firsts)[numbers]
    rows = kept[np.arange(parts.sum()) + (firsts[numbers + 1] - parts.cumsum()).repeat(parts)]
    return TagParts(tags.repeat(parts), words.keys[rows], whole[rows])


@kernel
def _identities(tokens: Tokens, tags: Array, languages: Array) -> Array:
    """For each token numbered in `tags`, a hash of its spelling and of its post's language."""
    hashes = np.empty(len(tags), np.uint64)
    for row, tag in enumerate(tags):
        hashes[row] = mix(mix(tokens.keys[tag], spelling_hash(tokens, tag, tag)), languages[row])
    return hashes


@kernel
def _spell_out(tokens: Tokens, tags: Array, cases: Cases) -> tuple[Array, Array]:
    """Two texts for each token numbered in `tags`, as bytes and offsets: its word, and that with its parts spaced."""
    room = 0
    for tag in tags:
        room += 3 * tokens.sizes[tag]
    data, offsets, size = np.empty(room, np.uint8), np.zeros(2 * len(tags) + 1, np.int64), 0
    for text in range(2 * len(tags)):
        start, spaced = np.int64(tokens.starts[tags[text // 2]]), text % 2 == 1
        at, end, previous = start + character_at(tokens.data, start)[1], start + tokens.sizes[tags[text // 2]], _SPACE
        while at < end:
            code, length = character_at(tokens.data, at)
            following = character_at(tokens.data, at + length)[0] if at + length < end else _SPACE
            if spaced and (code == _UNDERSCORE or _starts_part(previous, code, following, cases)):
                data[size] = _SPACE
                size += 1
            for byte in range(at, at if spaced and code == _UNDERSCORE else at + length):
                data[size] = tokens.data[byte]
                size += 1
            previous, at = code, at + length
        offsets[text + 1] = size
    return data[:size], offsets


@inline
def _starts_part(previous: int, code: int, following: int, cases: Cases) -> bool:
    """Whether the character `code` begins a part, as "F" does in "BigFire" and "BBCFire", and "2" in "Fire2030"."""
    kinds, is_capital = cases
    if (kinds[previous] == DIGIT) != (kinds[code] == DIGIT):
        return True
    small_follows = kinds[following] == LETTER and not is_capital[following] and following != _UNDERSCORE
    return is_capital[code] and (small_follows or not is_capital[previous])
