"""A word's trail: the posts of its last 256 uses, thinned with age so that they fit in two lines of the cache.

It has each of the last 8 uses, every second one of the last 16, every fourth of the last 32, and so on. Uses are
counted from 1, and a count's level is how many times it divides by 2. Each level keeps its four latest uses.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from upwell.compiled import Array, inline

_trailing_zeros: Any = numbers.trailing_zeros
_TOP_LEVEL, _KEPT_USES = 6, 256
MARKS = 4 * (_TOP_LEVEL + 1)

# `marks` has the low 32 bits of the posts' numbers. The other fields are those of the word's last notable run, which
# waits here until it is known to be over. Its times are Unix seconds, and it has 0 `voices` if there is none.
TRAIL = np.dtype([("marks", "u4", MARKS), ("began", "i8"), ("lasted", "i4"), ("voices", "i4")])


@inline
def _place(count: Any) -> int:
    level = _trailing_zeros(count | 1 << _TOP_LEVEL)
    return 4 * level + (count >> min(level + 1, _TOP_LEVEL) & 3)


@inline
def extend_trail(word: Any, trail: Any) -> None:
    """Call it before a new use replaces `word.last_post`. So the many words that are used once need no trail."""
    if word.count:
        trail.marks[_place(np.int64(word.count))] = word.last_post & 0xFFFFFFFF
    word.count += 1 - _KEPT_USES * (word.count == 4 * _KEPT_USES)


@inline
def read_trail(word: Any, trail: Any, posts: Array, uses: Array) -> int:
    """Write the marked `posts`, newest first, and the word's `uses` from each of them on. Returns their number."""
    newest: Any = np.int64(word.count)
    posts[0], uses[0], size, count, step = word.last_post, 1, 1, newest - 1, 1
    while count > 0 and newest - count <= _KEPT_USES:
        age = (word.last_post - np.int64(trail.marks[_place(count)])) & 0xFFFFFFFF
        posts[size], uses[size], size = word.last_post - age, newest - count + 1, size + 1
        step <<= newest - count + step > 8 * step
        count = (count - 1) & -step
    return size
