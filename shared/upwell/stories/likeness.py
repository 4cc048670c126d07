"""Which open story, if any, a rise belongs to."""

from typing import Any

from upwell.compiled import Array, inline, loop
from upwell.stories.centres import CENTRE_WORDS, length_of, row_in_centre
from upwell.stories.memory import USES, Memory, is_fresh_name, is_marker, is_name, post_numbered
from upwell.stories.seats import SEATS, OpenStories

# The cosine of a rise's words with a story's centre at which they are one. It is lower while the story is moving,
# that is, for this many seconds after its last rise.
ALIKE, ALIKE_WHILE_MOVING, MOVING_SECONDS = 0.16, 0.07, 3600
# A rise whose posts have all joined a story already counts as this cosine.
JOINED = 0.8
# A word defines a rise, or a story, if this share of its posts have it. A young story may have strays.
DEFINING, STRAYS = 0.9, 2
# A word tells posts apart if it is rare: the negative logarithm of its uses a post is at least this.
TELLING = 4.0
# The kinds of word, in order of how well they tell two events apart.
NONE, WORD, NAME = range(3)


@inline
def has_word(shared: Array, slot: int) -> bool:
    """Whether these rows of `SHARED_WORD` have the word in a slot of the memory."""
    found = False
    for row in shared:
        found |= row.word == slot
    return found


@inline
def _kind(memory: Memory, slot: int) -> int:
    return NAME if is_name(memory, slot) else WORD


@loop
def _lacked_by_rise(memory: Memory, stories: OpenStories, seat: int, shared: Array) -> int:
    """The highest kind of word that defines a story and is not among the `shared` ones."""
    learned, lacked = stories.seats[seat].learned, NONE
    for own in stories.centres[seat * CENTRE_WORDS : (seat + 1) * CENTRE_WORDS]:
        defines = own.total and own.posts > STRAYS and own.posts >= min(DEFINING * learned, learned - STRAYS)
        if defines and not has_word(shared, own.word):
            lacked = max(lacked, _kind(memory, own.word))
    return lacked


@loop
def _are_apart(memory: Memory, stories: OpenStories, seat: int, shared: Array, members: int) -> bool:
    """Whether a rise and a story are two events that only have words in common, like fires in two towns.

    Each must have a defining word that the other lacks. Those must be names, unless all they share is one plain word.
    If they share a name and any other word, they are not apart.
    """
    common = common_names = 0
    rise_has = NONE
    for row in shared:
        if row_in_centre(memory.words, stories.centres, seat, row.word) >= 0:
            common += 2 * row.posts >= members
            common_names += 2 * row.posts >= members and is_name(memory, row.word)
        elif row.posts >= DEFINING * members and not is_marker(memory, row.word):
            rise_has = max(rise_has, _kind(memory, row.word))
    if common == 0 or (common_names and common > 1):
        return False
    needed = WORD if common == 1 and not common_names else NAME
    return min(rise_has, _lacked_by_rise(memory, stories, seat, shared)) >= needed


@loop
def story_of(
    memory: Memory, stories: OpenStories, members: Array, shared: Array, second: int, sums: Array
) -> tuple[int, bool]:
    """The seat of the story that a rise belongs to, or -1; and whether it only looks like some story.

    `members` are the numbers of its posts, and `shared` their words. `sums` has a 0 for each seat, also after.
    """
    length = length_of(shared)
    for word in shared:
        row = memory.words[word.word].centres
        while row:
            sums[(row - 1) // CENTRE_WORDS] += stories.centres[row - 1].weight * word.weight / length
            row = stories.centres[row - 1].next
    best, most, resembles = -1, 1.0, False
    for seat in range(SEATS):
        if sums[seat] < ALIKE_WHILE_MOVING / 4:
            sums[seat] = 0
        else:
            own, joined = stories.seats[seat], 0
            for member in members:
                joined += post_numbered(memory, member).story == own.story
            needed = ALIKE_WHILE_MOVING if second - own.learned_at < MOVING_SECONDS else ALIKE
            margin, sums[seat] = max(sums[seat], JOINED * joined / len(members)) / needed, 0
            if margin > most and _are_apart(memory, stories, seat, shared, len(members)):
                resembles = True
            elif margin > most:
                best, most = seat, margin
    return best, resembles


@loop
def is_bridge(memory: Memory, slot: int, members: Array, shared: Array) -> bool:
    """Whether a plain word's posts are about several things, as those of "police" are when several events have it.

    They are if nearly all of them fall into separate sets with a telling word each, or have a fresh name of their own.
    """
    if is_name(memory, slot):
        return False
    sets = covered = 0  # `covered` has a bit for each of the `members`.
    while True:
        largest = size = 0
        for row in shared:
            tells = row.weight * (len(members) - 1) >= TELLING * (row.posts - 1)
            if tells and size < row.posts < len(members) and not row.users & covered:
                largest, size = row.users, row.posts
        if not size:
            break
        sets, covered = sets + 1, covered | largest
    own = 0
    for place, member in enumerate(members):
        if covered >> place & 1:
            own += 1
        elif _has_fresh_name(memory, post_numbered(memory, member)):
            own, sets = own + 1, sets + 1
    return sets > 1 and own >= DEFINING * len(members)


@inline
def _has_fresh_name(memory: Memory, post: Any) -> bool:
    found = False
    for use in range(post.first_use, post.first_use + post.words):
        found |= is_fresh_name(memory, memory.uses[use & (USES - 1)].word)
    return found
