"""Names a rise: joins the words that its posts use together into phrases, and finds how each is mostly spelled."""

from functools import cache

import numpy as np

from upwell.compiled import Array, kernel, loop
from upwell.text.keywords import LONGEST_PHRASE, spell_few, spelling_hash
from upwell.text.tokens import JOINED, Tokens
from upwell.text.words import word_keys

KEYWORDS = 10
# Words are shown as a phrase if they stand together in this share of the posts that use each.
TOGETHER = 0.6
_NAMED = 2 * KEYWORDS  # Some turn out to be one name, as a tag and as a word.
_HASH, _SPACE = map(ord, "# ")

# Tokens `first` to `last` of one post. Runs of the same words have the same `code`.
_RUN = np.dtype([("first", "i8"), ("last", "i8"), ("words", "i8"), ("code", "i8")])


def names_of(tokens: Tokens, words: int, uses: list[tuple[int, int]]) -> list[str]:
    """The keywords, best first. A use is a word's number, from 0 for the best, and its first token in one post."""
    names: dict[str, str] = {}
    for name in spell_few(tokens, _named(tokens, words, np.array(uses, np.int64).reshape(-1, 2), _particles())):
        names.setdefault(name.casefold().lstrip("#"), name)
    return list(names.values())[:KEYWORDS]


@cache
def _particles() -> Array:
    return np.array(word_keys(["off out down up"])[0], np.uint64)


@kernel
def _named(tokens: Tokens, words: int, uses: Array, particles: Array) -> Array:
    """For each word in turn that no earlier phrase took, the first and last token of its usual phrase and spelling."""
    word_at, posts_with = np.full(len(tokens.keys), -1), np.zeros(words, np.int64)
    for use in range(len(uses)):
        word, token = uses[use, 0], uses[use, 1]
        posts_with[word] += 1
        if tokens.data[tokens.starts[token]] != _HASH:  # A tag stands alone.
            word_at[token] = word
    runs, hashes = np.empty(LONGEST_PHRASE * len(uses), _RUN), np.empty(LONGEST_PHRASE * len(uses), np.int64)
    named, size = np.empty((_NAMED, 2), np.int64), 0
    for word in range(words):
        if posts_with[word] and size < _NAMED:
            found = _runs_with(word, tokens.flags, word_at, posts_with, runs)
            found = _keep_usual_phrase(runs[:found], word_at, posts_with)
            if found:
                for token in range(runs[0].first, runs[0].last + 1):
                    if word_at[token] >= 0:
                        posts_with[word_at[token]] = 0  # It is taken.
            else:
                found, posts_with[word] = _runs_of_one(word, uses, runs), 0
            found = _with_particle(tokens, runs[:found], particles)
            usual = runs[_usual_spelling(tokens, runs[:found], hashes)]
            named[size, 0], named[size, 1], size = usual.first, usual.last, size + 1
    return named[:size]


@loop
def _runs_with(word: int, flags: Array, word_at: Array, posts_with: Array, runs: Array) -> int:
    """Write the `runs` of several words that have `word`, and none that is in no post. Returns their number."""
    size = 0
    for first in range(len(word_at)):
        code, count, has_word = 0, 0, False
        for last in range(first, min(first + LONGEST_PHRASE, len(word_at)) if word_at[first] >= 0 else 0):
            own = word_at[last]
            if (last > first and not flags[last] & JOINED) or (own >= 0 and not posts_with[own]):
                break
            if own >= 0:
                code, count, has_word = code * (len(posts_with) + 1) + own + 1, count + 1, has_word or own == word
                if has_word and count > 1:
                    runs[size].first, runs[size].last, runs[size].words, runs[size].code = first, last, count, code
                    size += 1
    return size


@loop
def _runs_of_one(word: int, uses: Array, runs: Array) -> int:
    """Write a run for each use of `word`. Returns their number."""
    size = 0
    for use in range(len(uses)):
        if uses[use, 0] == word:
            runs[size].first, runs[size].last, size = uses[use, 1], uses[use, 1], size + 1
    return size


@loop
def _keep_usual_phrase(runs: Array, word_at: Array, posts_with: Array) -> int:
    """Move to the front the runs of the longest phrase whose words mostly stand together. Returns how many."""
    code = longest = 0
    for run in runs:
        most = together = 0
        for token in range(run.first, run.last + 1):
            most = max(most, posts_with[word_at[token]] if word_at[token] >= 0 else 0)
        for other in runs:
            together += other.code == run.code
        if run.words > longest and together >= max(2, TOGETHER * most):
            code, longest = run.code, run.words
    kept = 0
    for run in runs:
        if run.code == code:
            runs[kept], kept = run, kept + 1
    return kept


@loop
def _is_particle(tokens: Tokens, token: int, particles: Array) -> bool:
    """Whether a token goes on with a phrase after a space, and has one of the keys `particles`."""
    found = False
    if token < len(tokens.keys) and tokens.flags[token] & JOINED and tokens.data[tokens.starts[token] - 1] == _SPACE:
        for particle in particles:
            found |= tokens.keys[token] == particle
    return found


@loop
def _with_particle(tokens: Tokens, runs: Array, particles: Array) -> int:
    """If a particle mostly follows, as in "sent off", add it and move those runs to the front. Returns how many."""
    followed = kept = 0
    for run in runs:
        followed += _is_particle(tokens, run.last + 1, particles)
    if followed < TOGETHER * len(runs):
        return len(runs)
    for run in runs:
        if _is_particle(tokens, run.last + 1, particles):
            runs[kept].first, runs[kept].last, kept = run.first, run.last + 1, kept + 1
    return kept


@loop
def _usual_spelling(tokens: Tokens, runs: Array, hashes: Array) -> int:
    """The row of the first run with the commonest spelling. `hashes` is room for a number a run."""
    for row, run in enumerate(runs):
        hashes[row] = spelling_hash(tokens, run.first, run.last)
    usual = most = 0
    for row in range(len(runs)):
        alike = 0
        for other in range(row, len(runs)):
            alike += hashes[other] == hashes[row]
        if alike > most:
            usual, most = row, alike
    return usual
