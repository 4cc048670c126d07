"""Recognises plainly English posts by their function words, in a tenth of a detector's time."""

from functools import cache

import numpy as np

from upwell.compiled import Array, kernel
from upwell.compiled.hashing import find, index_of, mix
from upwell.text.stopwords import FALSE_FRIENDS, built_in_stopwords

# Within so many bytes of its start, a post needs this many function words of English alone, and no sign of another
# language. The signs keep out a post that only names an English title.
BYTES_READ, ENGLISH_WORDS = 64, 2
_FOREIGN = -BYTES_READ  # What one sign counts for.
_LONGEST_WORD = 7  # So that a word's bytes fit in one number, and a longer word is never taken for it.
# Each byte of a word in lower case, and 0 for one that ends a word.
_IN_WORD = np.array([byte if byte >= 0x80 else ord(chr(byte).lower()) * chr(byte).isalpha() for byte in range(256)])
# The first bytes of the letters beyond ASCII. Punctuation and emoji begin with others.
_BEGINS_LETTER = np.array([0xC3 <= byte <= 0xED and byte != 0xE2 for byte in range(256)])


def is_plain_english(data: Array, offsets: Array, texts: Array) -> Array:
    """For the texts with these numbers, as `buffers` gives them."""
    return _count(data, offsets, texts, *_function_words()) >= ENGLISH_WORDS


@cache
def _function_words() -> tuple[Array, Array, Array]:
    """The keys of the words that only English has or that it lacks, their `index_of`, and their worth for `_count`."""
    lists = built_in_stopwords()
    english, foreign = set(lists["en"]), {word for code in lists.keys() - {"en"} for word in lists[code]}
    worth = dict.fromkeys(foreign - english, _FOREIGN) | dict.fromkeys(english.difference(foreign, FALSE_FRIENDS), 1)
    words = [word for word in worth if word.isascii() and word.isalpha() and 1 < len(word) <= _LONGEST_WORD]
    keys = _keys(np.array([int.from_bytes(word.encode()) for word in words], np.int64))
    return keys, index_of(keys), np.array([0, *map(worth.__getitem__, words)])


@kernel
def _keys(words: Array) -> Array:
    """Takes each word's bytes as one number."""
    keys = np.empty(len(words), np.uint64)
    for row, word in enumerate(words):
        keys[row] = mix(word, 0)
    return keys


@kernel
def _count(data: Array, offsets: Array, texts: Array, keys: Array, index: Array, worth: Array) -> Array:
    """What the first words and letters of each of the `texts` count for. The word `keys[w]` counts `worth[w + 1]`."""
    counts, words = np.empty(len(texts), np.int64), np.zeros(BYTES_READ + 1, np.int64)
    for row, text in enumerate(texts):
        end, word, whole, count = min(offsets[text + 1], offsets[text] + BYTES_READ), 0, np.uint64(0), 0
        for position in range(np.uint64(offsets[text]), np.uint64(end)):
            # Arithmetic in place of branches: where a word ends is hard to guess.
            letter, words[whole] = _IN_WORD[data[position]], word
            whole, word = whole + np.uint64((letter == 0) & (word != 0)), (word << 8 | letter) * (letter != 0)
            count += _FOREIGN * _BEGINS_LETTER[data[position]]
        for place in range(whole):
            count += worth[find(index, keys, mix(words[place], 0)) + 1]
        counts[row] = count
    return counts
