"""Weighs a rise at the end of its second: is it part of a story, an update, a new story, or nothing yet?"""

import math
from typing import Any, NamedTuple

from upwell.compiled import Array, inline, loop
from upwell.model.language_codes import UNKNOWN
from upwell.stories.centres import COMPARED_POSTS, row_in_centre, shared_words
from upwell.stories.likeness import has_word, is_bridge, story_of
from upwell.stories.memory import Memory, post_numbered
from upwell.stories.rises import LEAST_VOICES, UNSEEN_USES, crowding, latest_posts, score_of, surprise
from upwell.stories.seats import OpenStories, Workspace, absorb
from upwell.stories.words import DIGITS_BIT

# The count of recent messages halves in this many seconds.
BUSY_HALF_LIFE = 600
# The share of a language's posts that a word is taken to have if the language has no past, and the uses that rests on.
# That fades once the language has had this many posts.
UNSEEN_SHARE, UNSEEN_WEIGHT, UNSEEN_POSTS = 0.25, 20, 40


class Bars(NamedTuple):
    """What a rise must do to be told."""

    evidence: float = 17.0
    # Each of these multiplies the evidence that is needed.
    update: float = 1.2
    stale: float = 1.5  # An update whose rise began before the story's last message.
    lone: float = 1.5  # A new story whose posts share nothing but one word.
    replies: float = 1.8  # The same, if nearly all of them are replies.
    echo: float = 1.2  # The posts say little but the same words.
    # Each recent message adds this share of the evidence for a rise that took `sudden_seconds`; more for a slower one.
    busy: float = 0.1
    sudden_seconds: float = 30.0
    most_busy: float = 5.0
    # The weight of the other shared words at which a rise's lead is not alone at all.
    company: float = 4.0
    # A story's messages are this many seconds apart, and those led by the same word this many.
    pause: float = 15.0
    word_pause: float = 120.0
    # A rise waits for this many voices if it only looks like a story, or if its lead is this much alone. One that may
    # become an update is left to grow up to that many, if its jump has this share of its score.
    doubted_voices: float = 8.0
    doubted_alone: float = 0.7
    growing_voices: float = 100.0
    growing: float = 0.2


@inline
def _surge(memory: Memory, start: int, second: int) -> float:
    """What to multiply evidence by. More traffic alone is no news, but a word that rises with it may be why."""
    clock, began = memory.clock[0], post_numbered(memory, start).second
    length = clock.post - start
    before = max(start - max(10 * length, 100), clock.oldest)
    if second == began or before >= start:
        return 1.0
    usual = (start - before) / (began - post_numbered(memory, before).second + 1)
    return 1 + max(0.0, math.log2(length / (second - began + 1) / usual / 2))


@inline
def _companions(memory: Memory, rises: Array, rise: Any, shared: Array) -> tuple[float, float]:
    """The scores of the two best other words that rise in the same posts, and the weight of all the others.

    The parts of a tag are one word.
    """
    best = runner_up = squares = 0.0
    for row in shared:
        word = memory.words[row.word]
        score = min(max(row.rise, rises[word.rise - 1].score if word.rise else 0.0), rise.score)
        if row.word != rise.word and 4 * row.parts < 3 * row.posts:
            squares += row.weight**2
            best, runner_up = max(best, score), max(runner_up, min(best, score))
    return best + runner_up, math.sqrt(squares)


@loop
def _needed(memory: Memory, status: Any, members: Array, shared: Array, second: int, took: int, bars: Bars) -> float:
    """The evidence that any message needs from these posts. An editor's attention goes first to what is sudden."""
    busy = status.busy * 0.5 ** ((second - status.busy_at) / BUSY_HALF_LIFE)
    needed = min(1 + bars.busy * busy * min(max(took / bars.sudden_seconds, 0.5), 2.0), bars.most_busy)
    words = repeated = repeats = 0
    for member in members:
        words += post_numbered(memory, member).words
    for row in shared:
        if 2 * row.posts >= len(members):
            repeated, repeats = repeated + 1, repeats + row.posts
    return bars.evidence * needed * (bars.echo if repeated >= 5 and repeats > 0.6 * words else 1.0)


@inline
def _are_replies(memory: Memory, members: Array) -> bool:
    replies = 0
    for member in members:
        replies += post_numbered(memory, member).is_reply
    return 4 * replies > 3 * len(members)


@loop
def _beyond_language(memory: Memory, rise: Any, members: Array) -> float:
    """The share of a rise's score that is left when its posts' own language is what woke up."""
    clock, language, lead = memory.clock[0], UNKNOWN, 0
    for member in members:
        own = post_numbered(memory, member).language
        language = own if lead == 0 else language
        lead += 1 if own == language else -1
    if language == UNKNOWN or 2 * lead < len(members):
        return 1.0
    spoken, length = 0, clock.post - rise.start
    for number in range(rise.start, clock.post):
        spoken += post_numbered(memory, number).language == language
    earlier = rise.pace * (clock.past - length)
    past = max(memory.languages[language] - spoken, 0)
    share = min(earlier / (past + 1) + UNSEEN_SHARE * (UNSEEN_POSTS / (UNSEEN_POSTS + past)) ** 2, UNSEEN_SHARE)
    if share * spoken <= 2 * rise.pace * length:
        return 1.0
    score = surprise(rise.voices, share * spoken, max(earlier, UNSEEN_WEIGHT)) * crowding(rise.voices / max(spoken, 1))
    return min(score / rise.score, 1.0)


@loop
def _jump_within(memory: Memory, work: Workspace, rise: Any, first_post: int) -> float:
    """A rise's jump, against no more than its story's own life. Words that a story has always had are no news."""
    length, before = memory.clock[0].post - rise.start, rise.start - first_post
    if before >= 3 * length:
        return rise.jump
    if before <= 0:
        return 0.0
    since_start = latest_posts(memory, rise.word, rise.start, work.earlier, work.seen)
    earlier = latest_posts(memory, rise.word, first_post, work.earlier, work.seen) - since_start + UNSEEN_USES
    return min(rise.jump, surprise(rise.voices, earlier * length / before, earlier))


@loop
def gather(memory: Memory, work: Workspace, rise: Any) -> tuple[int, int]:
    """Put a rise's posts in `work.found`, and their words in `work.shared`. Returns how many there are of each."""
    size = latest_posts(memory, rise.word, rise.start, work.found, work.seen)
    compared = work.found[: min(size, COMPARED_POSTS)]
    return size, shared_words(memory, compared, work.shared, work.shared_rows) if size > 1 else 0


@loop
def appraise(memory: Memory, stories: OpenStories, work: Workspace, row: int, second: int, bars: Bars) -> bool:
    """Whether the rise in a row of `stories.rises` is worth a message. If so, `work.proposal` says which."""
    rise, words = stories.rises[row], memory.words
    if (
        words[rise.word].explained > rise.start
        or memory.keys[rise.word] & DIGITS_BIT
        or rise.start < memory.clock[0].oldest
    ):
        return False
    surge = _surge(memory, rise.start, second)
    if 2 * rise.score * surge < bars.evidence:
        return False
    size, sharing = gather(memory, work, rise)
    if size < LEAST_VOICES:
        return False
    if size < rise.voices:  # Someone used the word more than once.
        score = score_of(rise, size)
        rise.voices, rise.score, rise.jump = size, score, rise.jump * score / rise.score
    members, shared = work.found[: min(size, COMPARED_POSTS)], work.shared[:sharing]
    companions, company = _companions(memory, stories.rises, rise, shared)
    evidence = (rise.score + companions / 2) * surge
    if not has_word(shared, rise.word) or evidence < bars.evidence:
        return False
    for word in shared:
        words[word.word].followed |= 2 * word.posts >= len(members)
    if is_bridge(memory, rise.word, shared, len(members)):
        return False

    began = post_numbered(memory, rise.start).second
    needed = _needed(memory, stories.status[0], members, shared, second, second - began, bars)
    seat, resembles = story_of(memory, stories, members, shared, second, work.sums)
    if seat < 0:
        alone = max(1 - company / bars.company, 0.0)
        needed *= 1 + (bars.lone * (bars.replies if _are_replies(memory, members) else 1.0) - 1) * alone
        doubted = resembles or alone > bars.doubted_alone
        worth_it = evidence >= needed and not (doubted and rise.voices < bars.doubted_voices)
    else:
        own, in_centre = stories.seats[seat], row_in_centre(words, stories.centres, seat, rise.word)
        fresh = not own.withdrawn and (in_centre < 0 or second - stories.centres[in_centre].told_at > bars.word_pause)
        jump = _jump_within(memory, work, rise, own.first_post)
        evidence *= jump / rise.score
        needed *= bars.update * (bars.stale if began < own.told_at else 1.0)
        worth_it = fresh and evidence >= needed and second - own.told_at >= bars.pause
        growing = fresh and began >= own.told_at and jump >= bars.growing * rise.score
        if not worth_it and not (growing and rise.voices < bars.growing_voices):
            absorb(memory, stories, work, seat, work.found[:size], shared, second)
    if worth_it:
        evidence *= _beyond_language(memory, rise, members)
    proposal = work.proposal[0]
    proposal.rise, proposal.seat, proposal.evidence, proposal.second = row, seat, evidence, second
    return worth_it and evidence >= needed
