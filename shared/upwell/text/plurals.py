"""Lets "explosions" count with "explosion" in stories. Keyword lists keep the two apart."""

from typing import Any

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.compiled.hashing import without_last
from upwell.text.tokens import Tokens

# In a shorter word, such as "news" or "Mars", a last "s" often makes another word.
SHORTEST_PLURAL = 5
_S, _SMALL = ord("s"), 0x20


@inline
def singular_key(tokens: Tokens, token: int) -> Any:
    """A token's key, without a last "s". That also shortens "Paris", but keys are never shown."""
    key, size = tokens.keys[token], np.int64(tokens.sizes[token])
    is_plural = (size >= SHORTEST_PLURAL) & (tokens.data[np.uint64(tokens.starts[token] + size - 1)] | _SMALL == _S)
    return key ^ (key ^ without_last(key, _S)) * np.uint64(is_plural)  # Quicker than a branch, which is hard to guess.


@loop
def make_singular(tokens: Tokens, keys: Array) -> None:
    """Write every token's `singular_key` to `keys`."""
    for token in range(len(keys)):
        keys[token] = singular_key(tokens, token)
