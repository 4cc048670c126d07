"""Weighs a rise at the end of its second: is it part of a story, an update, a new story, or nothing yet?"""

import math
from typing import Any, NamedTuple

from upwell.compiled import Array, inline, loop
from upwell.model.language_codes import UNKNOWN
from upwell.stories.bars import Bars, busy_at, busy_bar, common_bar, tired_at
from upwell.stories.centres import COMPARED_POSTS, row_in_centre, shared_words
from upwell.stories.likeness import has_word, is_bridge, story_of
from upwell.stories.memory import Memory, is_marker, post_numbered, second_of
from upwell.stories.rises import LEAST_VOICES, crowding, latest_posts, score_of, sharpest, surprise
from upwell.stories.seats import OpenStories, Workspace, absorb
from upwell.stories.words import KIND_BITS

# The share of a language's posts that a word is taken to have if the language has no past, and the uses that rests on.
# That fades once the language has had this many posts.
UNSEEN_SHARE, UNSEEN_WEIGHT, UNSEEN_POSTS = 0.25, 20, 40


class _Findings(NamedTuple):
    """What is known of a rise before it is weighed as a new story or as an update."""

    second: int
    evidence: float
    needed: float  # By any message from these posts.
    surge: float
    busy: float
    company: float
    distinct: float  # The share of the word's uses that are different voices.
    resembles: bool  # It looks like an open story, but is another event.


@inline
def _surge(memory: Memory, start: int, second: int) -> float:
    """What to multiply evidence by. More traffic alone is no news, but a word that rises with it may be why."""
    clock, began = memory.clock[0], second_of(memory, start)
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
        if row.word != rise.word and 4 * row.parts < 3 * row.posts and not is_marker(memory, row.word):
            squares += row.weight**2
            best, runner_up = max(best, score), max(runner_up, min(best, score))
    return best + runner_up, math.sqrt(squares)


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
    for number in range(max(rise.start, clock.oldest), clock.post):
        spoken += post_numbered(memory, number).language == language
    spoken = spoken * length // min(length, clock.post - clock.oldest)
    earlier = rise.pace * (clock.past - length)
    past = max(memory.languages[language] - spoken, 0)
    share = min(earlier / (past + 1) + UNSEEN_SHARE * (UNSEEN_POSTS / (UNSEEN_POSTS + past)) ** 2, UNSEEN_SHARE)
    if share * spoken <= 2 * rise.pace * length:
        return 1.0
    score = surprise(rise.voices, share * spoken, max(earlier, UNSEEN_WEIGHT)) * crowding(rise.voices / max(spoken, 1))
    return min(score / rise.score, 1.0)


@loop
def gather(memory: Memory, work: Workspace, rise: Any) -> tuple[int, int, float]:
    """Put a rise's posts in `work.found`, and their words in `work.shared`.

    Returns how many there are of each, and the share of the word's uses that are different voices.
    """
    size, turns = latest_posts(memory, rise.word, rise.start, work.found, work.seen)
    compared = work.found[: min(size, COMPARED_POSTS)]
    sharing = shared_words(memory, compared, work.shared, work.shared_rows) if size >= LEAST_VOICES else 0
    return size, sharing, size / max(turns, 1)


@inline
def _as_new_story(memory: Memory, stories: OpenStories, rise: Any, found: _Findings, bars: Bars) -> tuple[float, float]:
    """The evidence for a new story, and the evidence that it needs."""
    status, evidence = stories.status[0], found.evidence
    if status.busy_at >= second_of(memory, rise.start) - bars.same_surge:
        evidence /= found.surge  # The stream has sped up for what was just told, and these may be mere reactions.
    alone = max(1 - found.company / bars.company, 0.0)
    doubted = found.resembles or alone > bars.doubted_alone
    if rise.voices < max(min(LEAST_VOICES + found.busy - 1, bars.busy_voices), bars.doubted_voices * doubted):
        return evidence, math.inf
    return evidence, found.needed * (1 + (bars.lone - 1) * alone)


@inline
def _as_update(
    memory: Memory, stories: OpenStories, work: Workspace, rise: Any, seat: int, found: _Findings, bars: Bars
) -> tuple[float, float, bool]:
    """The evidence for an update, the evidence that it needs, and whether it may yet grow into one."""
    own, row = stories.seats[seat], row_in_centre(memory.words, stories.centres, seat, rise.word)
    if own.withdrawn or (row >= 0 and found.second - stories.centres[row].told_at <= bars.word_pause):
        return 0.0, math.inf, False
    # Words that a story has had from its start, or since they were last told, are no news until they rise further.
    known_from = max(own.first_post, stories.centres[row].told_post if row >= 0 else 0)
    jump, start = sharpest(memory, rise, min(rise.start, own.told_post), known_from, work.marks, work.marked_uses)
    share, began = jump * found.distinct / rise.score, second_of(memory, start)
    stale, slowness = began < own.told_at, min((found.second - began) / bars.slow_seconds, 1.0)
    needed = found.needed * bars.update * (bars.stale if stale else 1.0)
    needed *= 1 + bars.tired * tired_at(own, found.second) * slowness  # In slow talk, new words are mostly rewording.
    surge = min(found.surge, 1 + (memory.clock[0].post - start) / bars.surge_posts)
    growing = not stale and share >= bars.growing and rise.voices < bars.growing_voices
    evidence = found.evidence / found.surge * surge * share
    return evidence, needed if found.second - own.told_at >= bars.pause else math.inf, growing


@loop
def appraise(memory: Memory, stories: OpenStories, work: Workspace, row: int, second: int, bars: Bars) -> bool:
    """Whether the rise in a row of `stories.rises` is worth a message. If so, `work.proposal` says which."""
    rise, words = stories.rises[row], memory.words
    if words[rise.word].explained > rise.start or memory.keys[rise.word] & KIND_BITS:
        return False
    surge = _surge(memory, rise.start, second)
    busy, took = busy_at(stories.status[0], second), second - second_of(memory, rise.start)
    if 2 * rise.score * surge < bars.evidence * busy_bar(busy, took, bars):
        return False
    size, sharing, distinct = gather(memory, work, rise)
    if size < LEAST_VOICES:
        return False
    if distinct < 1:  # Someone used the word more than once.
        voices = rise.voices * distinct
        rise.score, rise.voices = score_of(voices, rise.length, rise.pace, rise.earlier), round(voices)
    members, shared = work.found[: min(size, COMPARED_POSTS)], work.shared[:sharing]
    companions, company = _companions(memory, stories.rises, rise, shared)
    evidence = (rise.score + companions / 2) * surge
    if not has_word(shared, rise.word) or evidence < bars.evidence:
        return False
    for word in shared:
        words[word.word].followed |= 2 * word.posts >= len(members)
    if is_bridge(memory, rise.word, members, shared):
        return False

    needed = common_bar(memory, members, shared, busy, took, bars)
    seat, resembles = story_of(memory, stories, members, shared, second, work.sums)
    found = _Findings(second, evidence, needed, surge, busy, company, distinct, resembles)
    if seat < 0:
        evidence, needed = _as_new_story(memory, stories, rise, found, bars)
    else:
        evidence, needed, growing = _as_update(memory, stories, work, rise, seat, found, bars)
        if evidence < needed and not growing:
            absorb(memory, stories, work, seat, work.found[:size], shared, second, False)
    if evidence >= needed:
        evidence *= _beyond_language(memory, rise, members)
    proposal = work.proposal[0]
    proposal.rise, proposal.seat, proposal.evidence, proposal.second = row, seat, evidence, second
    return evidence >= needed
