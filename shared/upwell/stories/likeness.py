"""Which open story, if any, a rise belongs to."""

from upwell.compiled import Array, inline, loop
from upwell.stories.centres import CENTRE_WORDS, length_of, row_in_centre
from upwell.stories.memory import Memory, post_numbered
from upwell.stories.seats import SEATS, OpenStories

# The cosine of a rise's words with a story's centre at which they are one. It is lower while the story is moving,
# that is, for this many seconds after its last rise.
ALIKE, ALIKE_WHILE_MOVING, MOVING_SECONDS = 0.16, 0.07, 3600
# A rise whose posts have all joined a story already counts as this cosine.
JOINED = 0.8
# A word defines a rise, or a story, if this share of its posts have it. A young story may have strays.
DEFINING, STRAYS = 0.9, 2


@inline
def is_name(memory: Memory, slot: int) -> bool:
    return memory.words[slot].capitals >= 0


@inline
def has_word(shared: Array, slot: int) -> bool:
    found = False
    for row in shared:
        found |= row.word == slot
    return found


@loop
def _are_apart(memory: Memory, stories: OpenStories, seat: int, shared: Array, members: int) -> bool:
    """Whether a rise and a story are two events of one kind, like fires in two towns.

    They are if they share no name, and each has a defining word that the other lacks. Unless they share only one
    word, those must be names.
    """
    common, rise_has, story_has = 0, 0, 0  # 1 for a defining word of its own, and 2 for such a name.
    for row in shared:
        if row_in_centre(memory.words, stories.centres, seat, row.word) < 0:
            rise_has = max(rise_has, (row.posts >= DEFINING * members) * (1 + is_name(memory, row.word)))
        elif 2 * row.posts >= members:
            if is_name(memory, row.word):
                return False
            common += 1
    learned = stories.seats[seat].learned
    for own in stories.centres[seat * CENTRE_WORDS : (seat + 1) * CENTRE_WORDS]:
        if (
            own.total
            and own.posts >= min(DEFINING * learned, learned - STRAYS)
            and own.posts > STRAYS
            and not has_word(shared, own.word)
        ):
            story_has = max(story_has, 1 + is_name(memory, own.word))
    return common > 0 and min(rise_has, story_has) >= (1 if common == 1 else 2)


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
def is_bridge(memory: Memory, slot: int, shared: Array, members: int) -> bool:
    """Whether a word's posts fall into two sets with a telling word each, as those of "breaking" do in two events."""
    if is_name(memory, slot):
        return False
    for first in shared:
        for other in shared:
            both_tell = min(first.weight, other.weight) >= 0.5
            if both_tell and not first.users & other.users and first.posts + other.posts >= DEFINING * members:
                return True
    return False
