"""A centre is what a story's posts have in common: their telling words, with weights."""

import math
from typing import Any

import numpy as np

from upwell.compiled import Array, inline, loop, prefetch
from upwell.stories.memory import MOST_WORDS_A_POST, USES, Memory, is_fresh_name, is_marker, post_numbered, uses_now
from upwell.stories.rises import UNSEEN_USES, WALKED, surprise

CENTRE_WORDS = 64
# A rise is judged by this many of its latest posts.
COMPARED_POSTS = 32
MOST_SHARED = COMPARED_POSTS * MOST_WORDS_A_POST
# Posts share a word by more than chance from this log-likelihood ratio up.
BEYOND_CHANCE = 4.0
# What a centre keeps of its weights each time that it learns, so that a long story can take up new words.
KEPT = 0.99
# A word enters a centre with at least this share of the shared words' weight, since each word there costs time.
LEAST_WEIGHT = 0.08
# A long post counts as one of this many words.
USUAL_WORDS = 9
# A post joins a story from this cosine with its centre up. For so long, a fresh name of this weight is enough.
FITS, FRESH_SECONDS, MAIN_WEIGHT = 0.25, 3600, 0.25
ENOUGH = FITS * math.sqrt(USUAL_WORDS)

# Row `CENTRE_WORDS * s + n` is the nth word of the story in seat `s`, or is free if its `total` is 0.
CENTRE_WORD = np.dtype(
    [
        ("word", "i4"),  # Its slot in the memory.
        ("next", "i4"),  # The same word's next row plus 1, or 0.
        ("total", "f8"),
        ("weight", "f8"),  # The totals, scaled so that their squares add up to 1.
        ("fresh_until", "i8"),  # Until this Unix second, it is a name that means this story and nothing else.
        ("posts", "i8"),  # How many of the posts that the centre was learned from have it.
        ("told_at", "i8"),  # The Unix second of the last message that was about it.
        ("told_post", "i8"),  # The number of the first post after that message, or 0.
    ]
)
# A word that some posts share. `users` has a bit for each of those posts, and `rise` is its surprise in their stretch.
# `parts` is in how many of them it is only a part of a tag.
SHARED_WORD = np.dtype(
    [("word", "i8"), ("posts", "i8"), ("parts", "i8"), ("users", "i8"), ("weight", "f8"), ("rise", "f8")]
)


@loop
def shared_words(memory: Memory, members: Array, shared: Array, rows: Array) -> int:
    """Write rows of `SHARED_WORD` for the posts with these numbers, newest first. Returns how many.

    `rows` has a 0 for each slot of the memory, also after.
    """
    clock, words, size = memory.clock[0], memory.words, 0
    uses = 0
    for member in members:
        prefetch(memory.uses, post_numbered(memory, member).first_use & (USES - 1))
    for place, member in enumerate(members):
        post = post_numbered(memory, member)
        uses += post.words
        for use in range(post.first_use, post.first_use + post.words):
            slot = memory.uses[use & (USES - 1)].word
            if not rows[slot]:
                shared[size].word, shared[size].posts, shared[size].parts, shared[size].users = slot, 0, 0, 0
                rows[slot] = size = size + 1
            row = shared[rows[slot] - 1]
            row.parts += memory.uses[use & (USES - 1)].is_part
            row.posts, row.users = row.posts + 1 - (row.users >> place & 1), row.users | 1 << place
    kept, length = 0, clock.post - members[-1]
    # Long posts share more words by chance.
    wordiness = max(uses / len(members) / ((clock.use - USES) / clock.post) / 1.5, 1.0)
    for row in shared[:size]:
        rows[row.word], count = 0, row.posts
        if count < 2:
            continue
        # A word's own burst is no part of its past, but only a huge one is enough to matter.
        burst = words[row.word].run if words[row.word].run > WALKED and words[row.word].rise else count
        earlier = max(uses_now(words[row.word], clock.post) - burst, 0) + UNSEEN_USES
        pace = min(wordiness * earlier / max(clock.past - count, 1), 1.0)
        # One use is left out, since any post shares every word with itself.
        others, chance = count - 1, pace * (len(members) - 1)
        if others > chance and others * math.log(others / chance) - others + chance >= BEYOND_CHANCE:
            row.weight = (others / (len(members) - 1) - pace) * -math.log(pace)
            row.rise = surprise(count, pace * length * count / others, earlier)
            shared[kept], kept = row, kept + 1
    return kept


@inline
def length_of(shared: Array) -> float:
    """The length of the vector of the weights in these rows of `SHARED_WORD`."""
    squares = 0.0
    for row in shared:
        squares += row.weight**2
    return math.sqrt(squares)


@inline
def row_in_centre(words: Array, centres: Array, seat: int, slot: int) -> int:
    """The row of a word in one story's centre, or -1."""
    row = words[slot].centres - 1
    while row >= 0 and row // CENTRE_WORDS != seat:
        row = centres[row].next - 1
    return row


@loop
def drop_from_centre(words: Array, centres: Array, row: int) -> None:
    """Free a row of `centres`, and take it out of its word's chain."""
    own = centres[row]
    if own.total:
        earlier = words[own.word].centres - 1
        if earlier == row:
            words[own.word].centres = own.next
        else:
            while centres[earlier].next - 1 != row:
                earlier = centres[earlier].next - 1
            centres[earlier].next = own.next
    own.total = own.weight = 0.0


@loop
def learn(memory: Memory, centres: Array, seat: int, shared: Array, members: int, second: int, told: bool) -> None:
    """Add what some posts share to a story's centre. A new word pushes out a weaker one, or if it was `told` any."""
    words, first, length = memory.words, seat * CENTRE_WORDS, length_of(shared)
    scale = math.sqrt(members) / length
    own = centres[first : first + CENTRE_WORDS]
    for found in shared:
        row, gain = row_in_centre(words, centres, seat, found.word), found.weight * scale
        if row < 0:
            if found.weight < LEAST_WEIGHT * length or is_marker(memory, found.word):
                continue
            row = first
            for other in range(first, first + CENTRE_WORDS):
                row = other if centres[other].total < centres[row].total else row
            if told and 2 * found.posts >= members:
                gain += centres[row].total  # Or the next new word would push it out again.
            if centres[row].total >= gain:
                continue
            drop_from_centre(words, centres, row)
            new = centres[row]
            new.word, new.next, new.posts = found.word, words[found.word].centres, 0
            new.told_at, new.told_post = -(1 << 62), 0
            new.fresh_until = second + FRESH_SECONDS if is_fresh_name(memory, found.word) else 0
            words[found.word].centres = row + 1
        centres[row].total += gain
        centres[row].posts += found.posts
    squares = 0.0
    for each in own:
        squares += each.total**2
    for each in own:
        each.weight, each.total = each.total / math.sqrt(squares), each.total * KEPT


@inline
def best_fit(memory: Memory, centres: Array, post: Any, sums: Array) -> tuple[int, float]:
    """The seat of the story that a post fits best, or -1, and their cosine. `sums` is all 0, before and after."""
    seat, most = -1, 0.0
    for use in range(post.first_use, post.first_use + post.words):
        row = memory.words[np.uint64(memory.uses[use & (USES - 1)].word)].centres
        while row > 0:  # An index that is known not to be negative is quicker.
            own, entry = (row - 1) // CENTRE_WORDS, centres[row - 1]
            is_enough = (post.second < entry.fresh_until) & (entry.weight >= MAIN_WEIGHT)
            total = sums[own] = sums[own] + max(entry.weight, ENOUGH if is_enough else 0.0)
            seat, most, row = own if total > most else seat, max(total, most), entry.next
    if seat >= 0:
        sums[:] = 0
    return seat, most / math.sqrt(max(min(post.words, USUAL_WORDS), 1))
