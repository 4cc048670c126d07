"""Finds the words that rise, over any length of time.

After a use of a word, its last 4, 5, 6, 8, ... voices are each scored against what its past predicts for that stretch
of posts, and the best stretch is taken. That is the idea of Poisson-FOCuS (Ward, Dilillo, Eckley and Fearnhead 2022).
Looking back is dear, so a running count first rules out the words that are plainly at their usual pace.
"""

import math
from typing import Any

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.stories.memory import LONGEST_RISE, USES, Memory, horizon, post_numbered, post_of
from upwell.stories.trails import read_trail

LEAST_VOICES, MOST_VOICES = 4, 128
LEAST_RISE = 6.0
WALKED = 512
SEEN_SLOTS = 1024
# A stretch is compared with the word's whole past, and with the stretch this many times as long just before it.
LATELY = 20
# Past uses credited to every word, so that a new one has an expected count.
UNSEEN_USES = 0.3
# A silence of this many of its usual gaps ends a word's run.
LONG_SILENCE = 20
# The variance of a word's pace, as a share of its square.
DRIFT = 0.01

# A word's best stretch in the open second.
RISE = np.dtype(
    [
        ("word", "i8"),
        ("start", "i8"),  # The number of its first post.
        ("length", "f8"),  # In posts.
        ("voices", "i8"),  # Until it is appraised, one who uses the word again after someone else counts again.
        ("pace", "f8"),  # The uses a post that the word's past predicted.
        ("earlier", "f8"),  # The uses that this prediction rests on.
        ("score", "f8"),
    ]
)


@loop
def surprise(count: float, expected: float, seen: float) -> float:
    """The log-likelihood ratio of a negative binomial, for an expected count that rests on `seen` earlier uses."""
    if count <= expected:
        return 0.0
    shape = 1 / (DRIFT + 1 / seen)
    return count * math.log(count / expected) - (count + shape) * math.log((count + shape) / (expected + shape))


@inline
def crowding(share: float) -> float:
    """What to multiply a score by. A word can be in no more than every post, so a common one varies less."""
    return 1 / (1 - min(share, 0.6))


@inline
def is_worth_a_look(word: Any, post: int, silence: int, past: float, least: float) -> bool:
    """Count a use into the word's run, which starts again whenever it falls under about twice the expected count.

    A long `silence`, in posts since the word's last use, ends its run and a raised pace. `least` is the lowest
    score that matters now.
    """
    word.pace = min(word.pace, 4 / (1 + silence))
    paused = word.run >= LEAST_VOICES and silence * word.run > LONG_SILENCE * (word.last_post - silence - word.run_from)
    pace = max(word.pace, (word.uses - word.run + UNSEEN_USES) / past)
    expected = pace * (post - word.run_from)
    if word.run <= expected * 2 / (1 + pace) or paused or post - word.run_from >= LONGEST_RISE:
        word.run_from, word.run, word.next_look, word.pace = post, 1, LEAST_VOICES, word.pace * 0.95
        return False
    word.run += 1
    if word.run < word.next_look:
        return False
    word.next_look = word.run + 1 + min(word.run >> 3, 31)
    return (word.run * math.log(word.run / (expected + pace)) - word.run + expected) * crowding(pace) >= least


@loop
def latest_posts(memory: Memory, slot: int, since: int, found: Array, seen: Array) -> tuple[int, int]:
    """Write the latest held post of each voice that used a word since a post, newest first.

    Returns their number, and how often the word was used after someone else. `seen` is room for a set of voices,
    twice as long as `found`.
    """
    clock, uses = memory.clock[0], memory.uses
    since = max(since, clock.oldest)
    number, size, steps, turns, previous = memory.words[slot].last_use, 0, 0, 0, np.uint32(0)
    seen[:] = 0
    first_use = post_numbered(memory, since).first_use if since < clock.post else clock.use
    while number >= first_use and size < len(found) and steps < 4 * len(found):
        use = uses[number & (USES - 1)]
        post, place = post_of(use, clock.post), use.voice & (len(seen) - 1)
        while seen[place] != 0 and seen[place] != use.voice:
            place = (place + 1) & (len(seen) - 1)
        if seen[place] == 0:
            seen[place], found[size] = use.voice, post
            size += 1
        number, steps, turns, previous = number - use.back, steps + 1, turns + (use.voice != previous), use.voice
    return size, turns


@inline
def _before(posts: Array, uses: Array, size: int, mark: int, length: int, first_post: int) -> tuple[float, float]:
    """The pace and the uses in the `length` posts before one mark of a trail, or as far back as the trail goes."""
    start, last = posts[mark], mark
    floor = max(start - length, first_post)
    while last + 1 < size and posts[last + 1] >= floor:
        last += 1
    count = float(uses[last] - uses[mark])
    if last + 1 < size:  # The uses between two marks are taken to be evenly spread.
        count += (uses[last + 1] - uses[last] - 1) * (posts[last] - floor) / (posts[last] - posts[last + 1])
    elif uses[last] > MOST_VOICES:
        floor = posts[last]
    return count / max(start - floor, 1), count


@inline
def score_of(voices: float, length: float, pace: float, earlier: float) -> float:
    """The score of so many voices in `length` posts, where `earlier` uses predict `pace` uses a post."""
    return surprise(voices, pace * length, earlier) * crowding((pace + voices / length) / 2)


@inline
def look_back(memory: Memory, slot: int, rise: Any, posts: Array, uses: Array) -> None:
    """Fill `rise` with the word's most surprising stretch that ends with the newest post. Its score may be 0.

    `posts` and `uses` are room for `read_trail`.
    """
    clock, word = memory.clock[0], memory.words[slot]
    now, size = clock.post, read_trail(word, memory.trails[slot], posts, uses)
    rise.word, rise.score, lately_pace, first_post = slot, 0.0, 0.0, horizon(memory)
    earliest = max(word.explained, word.run_from, first_post)
    for mark in range(LEAST_VOICES - 1, size):
        count, length = uses[mark], now - posts[mark]
        if count > MOST_VOICES or posts[mark] < earliest or clock.past < 4 * length:
            break
        earlier = max(word.uses - count, 0) + UNSEEN_USES
        pace = earlier / (clock.past - length)
        lately_pace, lately = _before(posts, uses, size, mark, LATELY * length, first_post)
        if lately_pace > pace:
            pace, earlier = lately_pace, lately
        stretch = length * count / (count - 1)  # It begins and ends with a use, so it is too short by one gap.
        score = score_of(count, stretch, pace, earlier)
        if score > rise.score:
            rise.start, rise.voices, rise.score = posts[mark], count, score
            rise.pace, rise.earlier, rise.length = pace, earlier, stretch
    if rise.score < LEAST_RISE and word.run >= 32:  # The run is old news: the word has a higher pace than it used to.
        word.pace = max(word.pace, lately_pace, word.run / (now - word.run_from) / 2)


@loop
def sharpest(memory: Memory, rise: Any, since: int, first_post: int, posts: Array, uses: Array) -> tuple[float, int]:
    """The best jump of a rising word, and the post at which it starts, which is `since` at the earliest.

    A jump is a stretch's score against the three stretches before it, or as much of them as follows `first_post`.
    """
    clock, word = memory.clock[0], memory.words[rise.word]
    size, best, start = read_trail(word, memory.trails[rise.word], posts, uses), 0.0, rise.start
    first_post = max(first_post, horizon(memory))
    for mark in range(LEAST_VOICES - 1, size):
        count, length = uses[mark], clock.post - posts[mark]
        if count > MOST_VOICES or posts[mark] < since or posts[mark] <= first_post:
            break
        before = min(posts[mark] - first_post, 3 * length)
        pace, earlier = _before(posts, uses, size, mark, before, first_post)
        if not earlier:
            pace, earlier = (rise.pace, rise.earlier) if before == 3 * length else (UNSEEN_USES / before, UNSEEN_USES)
        pace, stretch = max(pace, rise.pace), length * count / (count - 1)
        jump = score_of(count, stretch, pace, earlier)
        if jump > best:
            best, start = jump, posts[mark]
    return best, start
