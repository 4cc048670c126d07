"""Recognises plainly English posts by their function words, in a tenth of a detector's time."""

from functools import cache

import numpy as np

from upwell.compiled import Array, kernel
from upwell.compiled.hashing import find, index_of, mix
from upwell.text.stopwords import FALSE_FRIENDS, built_in_stopwords

# A post needs this many function words of English alone, within so many bytes of its start.
ENGLISH_WORDS, BYTES_READ = 2, 64
_LONGEST_WORD = 7  # So that a word's bytes fit in one number, and a longer word is never taken for it.
# Each byte of a word in lower case, and 0 for one that ends a word.
_IN_WORD = np.array([byte if byte >= 0x80 else ord(chr(byte).lower()) * chr(byte).isalpha() for byte in range(256)])


def is_plain_english(data: Array, offsets: Array, texts: Array) -> Array:
    """For the texts with these numbers, as `buffers` gives them."""
    return _count(data, offsets, texts, *_english_alone()) >= ENGLISH_WORDS


@cache
def _english_alone() -> tuple[Array, Array]:
    """The keys of the function words that no other language's list has, and the `index_of` those."""
    lists = built_in_stopwords()
    words = set(lists["en"]).difference(FALSE_FRIENDS, *(own for code, own in lists.items() if code != "en"))
    numbers = [int.from_bytes(word.encode()) for word in words if word.isalpha() and len(word) <= _LONGEST_WORD]
    keys = _keys(np.array(numbers, np.int64))
    return keys, index_of(keys)


@kernel
def _keys(words: Array) -> Array:
    """Takes each word's bytes as one number."""
    keys = np.empty(len(words), np.uint64)
    for row, word in enumerate(words):
        keys[row] = mix(word, 0)
    return keys


@kernel
def _count(data: Array, offsets: Array, texts: Array, keys: Array, index: Array) -> Array:
    """How many of the first words of each of the `texts` are among the `keys`."""
    counts, words = np.zeros(len(texts), np.int64), np.zeros(BYTES_READ + 1, np.int64)
    for row, text in enumerate(texts):
        end, word, whole = min(offsets[text + 1], offsets[text] + BYTES_READ), 0, np.uint64(0)
        for position in range(np.uint64(offsets[text]), np.uint64(end)):
            # Arithmetic in place of branches: where a word ends is hard to guess.
            letter, words[whole] = _IN_WORD[data[position]], word
            whole, word = whole + np.uint64((letter == 0) & (word != 0)), (word << 8 | letter) * (letter != 0)
        for place in range(whole):
            counts[row] += find(index, keys, mix(words[place], 0)) >= 0
    return counts
