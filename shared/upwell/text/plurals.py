"""Lets "explosions" count with "explosion" in stories. Keyword lists keep the two apart."""

import numpy as np

from upwell.compiled import Array, loop
from upwell.compiled.hashing import without_last
from upwell.text.tokens import Tokens

# In a shorter word, such as "news" or "Mars", a last "s" often makes another word.
SHORTEST_PLURAL = 5
_S, _SMALL = ord("s"), 0x20


def singular_keys(tokens: Tokens) -> Array:
    """Each token's key, without a last "s". That also shortens "Paris", but keys are never shown."""
    keys = tokens.keys.copy()
    _drop_last_s(tokens, keys)
    return keys


@loop
def _drop_last_s(tokens: Tokens, keys: Array) -> None:
    for token in range(len(keys)):
        size = np.int64(tokens.sizes[token])
        if (size >= SHORTEST_PLURAL) & (tokens.data[tokens.starts[token] + size - 1] | _SMALL == _S):
            keys[token] = without_last(keys[token], _S)
