"""The open stories, each in a seat, and how posts join them."""

from typing import Any, NamedTuple

import numpy as np

from upwell.compiled import Array, inline, loop
from upwell.compiled.hashing import mix
from upwell.stories.bars import busy_at, tired_at
from upwell.stories.centres import (
    CENTRE_WORD,
    CENTRE_WORDS,
    COMPARED_POSTS,
    FITS,
    MOST_SHARED,
    SHARED_WORD,
    best_fit,
    drop_from_centre,
    learn,
    row_in_centre,
)
from upwell.stories.memory import POSTS, WORDS, Memory, post_numbered
from upwell.stories.rises import RISE, SEEN_SLOTS, WALKED
from upwell.stories.trails import MARKS

SEATS, MOST_RISES, HEARD_SLOTS, LOGGED = 256, 4096, 1 << 18, 8192
# A story outlasts its talk by a quiet time, in seconds. That grows from the least to the most as the story gets older.
LEAST_QUIET, QUIET_BY_AGE, MOST_QUIET = 2 * 3600, 4, 18 * 3600
# To stay open, it needs this many new voices in each quiet time, and this share of those that it has had.
LEAST_TALK, TALK_SHARE = 2, 0.02

# Times are Unix seconds. `first_post` is a post's number, and so is `told_post`, the first after its last message.
# `learned` is the number of posts that the centre was learned from, last at `learned_at`.
# `tired` is its recent messages, as counted at `told_at`.
_FIELDS = "story", "voices", "began", "first_post", "ends", "told_at", "learned", "learned_at", "withdrawn", "told_post"
SEAT = np.dtype([(name, "i8") for name in _FIELDS] + [("tired", "f8")])
# The rises of the open second and how many have been appraised; and the messages lately, as counted at `busy_at`.
STATUS = np.dtype([("rises", "i8"), ("appraised", "i8"), ("busy", "f8"), ("busy_at", "i8")])
# A post joined a story. `second` is when that was decided, or 0 if it joined as it came.
JOINING = np.dtype([("story", "i8"), ("voice", "u8"), ("window", "i8"), ("second", "i8")])
# A word's run of uses so far.
RUN = np.dtype([("key", "u8"), ("began", "i8"), ("until", "i8"), ("voices", "i8")])
# What `appraise` would have told: the rise's row, the story's seat or -1 for a new one, and the evidence.
PROPOSAL = np.dtype([("rise", "i8"), ("seat", "i8"), ("evidence", "f8"), ("second", "i8")])


class OpenStories(NamedTuple):
    status: Array  # One row.
    seats: Array  # The story's number is 0 in a free seat.
    centres: Array
    heard: Array  # Hashes of a story and one of its voices. A newer one can push out an older, which then counts again.
    rises: Array


class Workspace(NamedTuple):
    """Room for the kernels to work in, and what they report. None of it is state."""

    found: Array
    marks: Array
    marked_uses: Array
    seen: Array
    shared: Array
    shared_rows: Array
    sums: Array
    proposal: Array  # One row.
    logged: Array  # The rows in use of `joinings` and of `runs`.
    joinings: Array
    runs: Array


def no_open_stories() -> OpenStories:
    centres, heard = np.zeros(SEATS * CENTRE_WORDS, CENTRE_WORD), np.zeros(HEARD_SLOTS, np.uint32)
    return OpenStories(np.zeros(1, STATUS), np.zeros(SEATS, SEAT), centres, heard, np.zeros(MOST_RISES + 1, RISE))


def new_workspace() -> Workspace:
    room = (
        np.zeros(WALKED, np.int64),
        np.zeros(MARKS + 1, np.int64),
        np.zeros(MARKS + 1, np.int64),
        np.zeros(SEEN_SLOTS, np.uint32),
        np.zeros(MOST_SHARED, SHARED_WORD),
        np.zeros(WORDS, np.int16),
    )
    logs = np.zeros(2, np.int64), np.zeros(LOGGED + POSTS, JOINING), np.zeros(LOGGED + WALKED, RUN)
    return Workspace(*room, np.zeros(SEATS), np.zeros(1, PROPOSAL), *logs)


@inline
def join(stories: OpenStories, work: Workspace, seat: int, post: Any, second: int) -> None:
    """Count a post into a story. Each new voice puts off the story's end."""
    own, joining = stories.seats[seat], work.joinings[work.logged[0]]
    post.story, pair = own.story, mix(post.voice, own.story)
    joining.story, joining.voice, joining.window, joining.second = own.story, post.voice, post.window, second
    work.logged[0] += 1
    slot, check = pair & np.uint64(HEARD_SLOTS - 1), np.uint32(pair >> np.uint64(32))
    if stories.heard[slot] != check:
        stories.heard[slot], own.voices = check, own.voices + 1
        quiet = min(LEAST_QUIET + QUIET_BY_AGE * max(post.second - own.began, 0), MOST_QUIET)
        later = own.ends + 1 + int(quiet / max(LEAST_TALK, TALK_SHARE * own.voices))
        own.ends = max(own.ends, min(later, post.second + quiet))


@loop
def absorb(
    memory: Memory,
    stories: OpenStories,
    work: Workspace,
    seat: int,
    members: Array,
    shared: Array,
    second: int,
    told: bool,
) -> None:
    """Make a rise part of a story. `members` are the numbers of its posts, newest first, and `shared` their words.

    If it is `told`, all of them join the story, and otherwise those that fit it.
    """
    own, compared = stories.seats[seat], min(len(members), COMPARED_POSTS)
    learn(memory, stories.centres, seat, shared, compared, second, told)
    own.learned, own.learned_at = own.learned + compared, second
    for member in members[::-1]:
        post = post_numbered(memory, member)
        if post.story != own.story:
            best, fit = (seat, FITS) if told else best_fit(memory, stories.centres, post, work.sums)
            if best == seat and fit >= FITS:
                join(stories, work, seat, post, second)
    for row in shared:
        if 2 * row.posts >= compared:
            memory.words[row.word].explained = memory.clock[0].post


@loop
def note_told(memory: Memory, stories: OpenStories, seat: int, main: Array, second: int) -> None:
    """Raise the bar for the next message, above all for one of this story with a word in the slots `main`."""
    own, status, post = stories.seats[seat], stories.status[0], memory.clock[0].post
    own.tired, status.busy = tired_at(own, second) + 1, busy_at(status, second) + 1
    own.told_at, own.told_post, status.busy_at = second, post, second
    for slot in main:
        row = row_in_centre(memory.words, stories.centres, seat, slot)
        if row >= 0:
            stories.centres[row].told_at, stories.centres[row].told_post = second, post


@loop
def disown(words: Array, stories: OpenStories, seat: int, main: Array) -> None:
    """Take the words in the slots `main` out of a story's centre."""
    for slot in main:
        row = row_in_centre(words, stories.centres, seat, slot)
        if row >= 0:
            drop_from_centre(words, stories.centres, row)


@loop
def next_ending(seats: Array, never: int) -> tuple[int, int]:
    """The second at which the next story ends, or `never`, and its seat."""
    second, first = never, 0
    for seat, own in enumerate(seats):
        if own.story and own.ends < second:
            second, first = own.ends, seat
    return second, first


@loop
def vacate(words: Array, stories: OpenStories, seat: int) -> None:
    """Free a story's seat and its centre."""
    stories.seats[seat].story = 0
    for row in range(seat * CENTRE_WORDS, (seat + 1) * CENTRE_WORDS):
        drop_from_centre(words, stories.centres, row)
