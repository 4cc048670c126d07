"""What the story engine remembers of words and of recent posts, in arrays of a fixed size.

Time is counted in posts: a post's `number` is the count of voices before it. So more traffic is no news, and a gap
erases nothing. Posts and uses of words lie in rings, at their number modulo the ring's size.
"""

from typing import Any, NamedTuple

import numpy as np

from upwell.compiled import Array, inline, loop, zeroed_table
from upwell.model.language_codes import LANGUAGE_COUNT
from upwell.stories.trails import TRAIL
from upwell.stories.words import MARKER_BIT

POSTS, USES, WORDS = 1 << 15, 1 << 19, 1 << 17
KEPT_SECONDS, KEPT_BYTES = 86_400, 32 << 20
# A rise can begin before the posts that are held, though at most this many posts ago.
LONGEST_RISE = 1 << 20
MOST_WORDS_A_POST = 256
# The past halves in weight after each era of 2 ** 18 posts.
ERA_BITS = 18
# A word can lie in any of this many adjacent slots. When all are taken, it pushes out the least used word there.
WAYS = 4

WORD = np.dtype(
    [
        ("last_use", "i8"),  # The number of its latest use, or 0.
        ("last_post", "i8"),
        ("run_from", "i8"),  # The post at which its uses began to outrun `pace`.
        ("explained", "i8"),  # Its uses before this post were dealt with, and make no further rise.
        ("uses", "f4"),  # Halved with each era.
        ("pace", "f4"),  # Uses a post that it lately had, if that is more than usual.
        ("run", "i4"),  # Uses since `run_from`.
        ("next_look", "i4"),  # The `run` at which it is worth looking back again.
        ("rise", "i2"),  # Its row in `rises` plus 1, if it rose in the open second.
        ("centres", "i2"),  # Its first row in `centres` plus 1, if it is in a story's centre.
        ("count", "i2"),  # Its uses, as its trail counts them.
        ("capitals", "i1"),  # Above 0 if it is mostly written with a capital, and below if mostly without.
        ("followed", "?"),  # It has risen before, so its runs are reported, to find habits.
        ("voice", "u8"),  # Who used it last.
    ]
)
# `back` is how many uses earlier the same word was used. `post` and `voice` have only some of their bits.
# `is_part` says that the word was a part of a tag.
USE = np.dtype([("word", "i4"), ("back", "i4"), ("post", "u2"), ("is_part", "u2"), ("voice", "u4")])
POST = np.dtype(
    [
        ("first_use", "i8"),
        ("second", "i8"),
        ("window", "i8"),
        ("place", "i8"),
        ("voice", "u8"),
        ("bytes_before", "i8"),  # Of all earlier posts' text.
        ("story", "i8"),  # The number of the story that it belongs to, or 0.
        ("words", "i4"),
        ("language", "i2"),
        ("is_reply", "?"),
        ("has_many_tags", "?"),
    ]
)
# The numbers of the next post, the oldest one kept and the next use; all text so far; and the posts, halved each era.
CLOCK = np.dtype([("post", "i8"), ("oldest", "i8"), ("use", "i8"), ("bytes", "i8"), ("past", "f8")])


class Memory(NamedTuple):
    clock: Array  # One row.
    keys: Array  # The key of the word in each slot of `words`, or 0.
    words: Array
    trails: Array  # One for each slot of `words`.
    uses: Array
    posts: Array
    languages: Array  # The posts so far in each language, halved with each era.


def empty_memory() -> Memory:
    clock = np.zeros(1, CLOCK)
    clock["use"] = USES  # So that a word's `last_use` of 0 is too old to follow.
    by_slot = np.zeros(WORDS, np.uint64), zeroed_table(WORDS, WORD), zeroed_table(WORDS, TRAIL)
    return Memory(clock, *by_slot, zeroed_table(USES, USE), zeroed_table(POSTS, POST), np.zeros(LANGUAGE_COUNT))


@inline
def first_way(key: Any) -> Any:
    return np.int64((key >> np.uint64(24)) & np.uint64(WORDS - WAYS))


@inline
def uses_now(word: Any, post: int) -> float:
    return word.uses / (1 << min((post >> ERA_BITS) - (word.last_post >> ERA_BITS), 40))


@inline
def likely_slot(keys: Array, key: Any) -> int:
    """The word's slot, or if it has none the first that it may get. It has no branch to guess wrong."""
    slot = first = first_way(key)
    for way in range(1, WAYS):
        slot += way * (keys[first + way] == key)
    return slot


@inline
def slot_for(keys: Array, words: Array, key: Any, post: int) -> int:
    """The word's slot, after making room for it if it is new. It then has the `centres` of the word it pushed out."""
    first = likely_slot(keys, key)
    if keys[first] == key:
        return first
    weakest, least = first, np.inf
    for slot in range(first, first + WAYS):
        word = words[slot]
        worth = word.uses / (POSTS + post - word.last_post) + (word.centres != 0) + (word.rise != 0)
        if worth < least:
            weakest, least = slot, worth
    keys[weakest], word = key, words[weakest]
    word.last_use = word.explained = word.run = word.next_look = word.rise = word.capitals = word.count = 0
    word.uses, word.pace, word.voice, word.followed = 0.0, 0.0, 0, False
    word.last_post = word.run_from = post
    return weakest


@inline
def is_name(memory: Memory, slot: int) -> bool:
    return memory.words[slot].capitals >= 0


@inline
def is_fresh_name(memory: Memory, slot: int) -> bool:
    """Whether it is a name that was all but unheard of before its present run of uses."""
    word = memory.words[slot]
    return word.capitals > 0 and word.uses <= 1.2 * word.run


@inline
def is_marker(memory: Memory, slot: int) -> bool:
    return memory.keys[slot] & MARKER_BIT != 0


@inline
def post_numbered(memory: Memory, number: int) -> Any:
    return memory.posts[number & (POSTS - 1)]


@loop
def second_of(memory: Memory, number: int) -> int:
    """A post's second. For one that is no longer held, that is estimated from the pace of those that are."""
    clock = memory.clock[0]
    oldest, newest = post_numbered(memory, clock.oldest).second, post_numbered(memory, clock.post - 1).second
    if number >= clock.oldest:
        return post_numbered(memory, number).second
    return oldest - (clock.oldest - number) * (newest - oldest) // (clock.post - clock.oldest)


@inline
def horizon(memory: Memory) -> int:
    """The first post with which a rise may begin: that of about a day ago."""
    clock = memory.clock[0]
    held = clock.post - clock.oldest
    if held < POSTS // 4:
        return clock.oldest
    seconds = post_numbered(memory, clock.post - 1).second - post_numbered(memory, clock.oldest).second
    return max(clock.post - min(max(held * KEPT_SECONDS // (seconds + 1), held), LONGEST_RISE), 0)


@inline
def post_of(use: Any, now: int) -> Any:
    """The whole number of a use's post, given that of a later one."""
    return now - ((now - np.int64(use.post)) & 0xFFFF)


@inline
def forget_old_posts(clock: Any, posts: Array, second: int) -> None:
    """Make room for one more post."""
    while clock.oldest < clock.post:
        oldest = posts[clock.oldest & (POSTS - 1)]
        if (
            clock.post - clock.oldest < POSTS
            and clock.use - oldest.first_use <= USES - MOST_WORDS_A_POST
            and second - oldest.second <= KEPT_SECONDS
            and clock.bytes - oldest.bytes_before <= KEPT_BYTES
        ):
            return
        clock.oldest += 1
