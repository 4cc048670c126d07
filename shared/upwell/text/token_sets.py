"""Takes some posts' tokens out of a batch, and joins batches."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from upwell.compiled import Array, frozen, kernel, prefetch
from upwell.text.tokens import Tokens

_PREFETCHED = 4  # Posts.


def posts_of(tokens: Tokens, first: int, end: int) -> Tokens:
    """The tokens of the posts from `first` up to `end`, without a copy."""
    rows, firsts = slice(tokens.firsts[first], tokens.firsts[end]), tokens.firsts[first : end + 1]
    return Tokens._make([tokens.data, firsts - firsts[0], *(column[rows] for column in tokens[2:])])


def posts_at(tokens: Tokens, posts: Array) -> Tokens:
    """A copy of the tokens of the posts with these numbers."""
    data, *columns = _copied(tokens, posts)
    return Tokens(frozen(data), *columns)


def joined_tokens(parts: Sequence[Tokens]) -> Tokens:
    """The tokens of all the parts' posts, in turn."""
    if len(parts) == 1:
        return parts[0]
    shifts = accumulate((len(part.data) for part in parts), initial=0)
    shifted = [
        part._replace(firsts=part.firsts[1:] - part.firsts[:-1], starts=part.starts + shift)
        for part, shift in zip(parts, shifts, strict=False)
    ]
    whole = Tokens._make(map(np.concatenate, zip(*shifted, strict=True)))
    return whole._replace(data=frozen(whole.data), firsts=np.append(0, whole.firsts.cumsum()))


@kernel
def _copied(tokens: Tokens, posts: Array) -> Tokens:
    """As `posts_at`. Of each post's text, it keeps what lies from its first token to its last."""
    firsts, bounds = np.zeros(len(posts) + 1, np.int64), np.zeros(len(posts) + 1, np.int64)
    sources = np.empty(len(posts), np.int64)  # Where each post's text begins in `tokens.data`.
    for row, post in enumerate(posts):
        soon = tokens.firsts[posts[min(row + _PREFETCHED, len(posts) - 1)]]
        prefetch(tokens.starts, soon)
        prefetch(tokens.sizes, soon)
        first, last = tokens.firsts[post], tokens.firsts[post + 1] - 1
        sources[row] = tokens.starts[first] if last >= first else 0
        length = tokens.starts[last] + tokens.sizes[last] - sources[row] if last >= first else 0
        firsts[row + 1], bounds[row + 1] = firsts[row] + last + 1 - first, bounds[row] + length
    data, size = np.empty(bounds[-1], np.uint8), firsts[-1]
    keys, starts = np.empty(size, np.uint64), np.empty(size, tokens.starts.dtype)
    sizes, flags = np.empty(size, np.uint16), np.empty(size, np.uint8)
    for row, post in enumerate(posts):
        coming = min(row + _PREFETCHED, len(posts) - 1)
        for line in range(3):
            prefetch(tokens.data, sources[coming] + 64 * line)
            prefetch(tokens.keys, tokens.firsts[posts[coming]] + 8 * line)
        shift = sources[row] - bounds[row]
        text, copy = tokens.data[sources[row] :], data[bounds[row] : bounds[row + 1]]
        for position in range(len(copy)):
            copy[position] = text[position]
        for token in range(firsts[row + 1] - firsts[row]):
            old, new = np.uint64(tokens.firsts[post] + token), np.uint64(firsts[row] + token)
            keys[new], starts[new] = tokens.keys[old], tokens.starts[old] - shift
            sizes[new], flags[new] = tokens.sizes[old], tokens.flags[old]
    return Tokens(data, firsts, keys, starts, sizes, flags)
