"""The loop over posts: remember each, let it join a story, notice which words rise, and appraise those each second."""

from typing import Any, NamedTuple

import numpy as np

from upwell.compiled import Array, inline, loop, prefetch
from upwell.stories.appraisal import appraise
from upwell.stories.bars import MANY_TAGS, Bars, busy_at, busy_bar
from upwell.stories.centres import FITS, best_fit, drop_from_centre
from upwell.stories.memory import (
    ERA_BITS,
    MOST_WORDS_A_POST,
    USES,
    WAYS,
    Memory,
    first_way,
    forget_old_posts,
    likely_slot,
    post_numbered,
    second_of,
    slot_for,
    uses_now,
)
from upwell.stories.rises import LEAST_RISE, LEAST_VOICES, is_worth_a_look, look_back
from upwell.stories.seats import LOGGED, MOST_RISES, OpenStories, Workspace, join
from upwell.stories.trails import extend_trail
from upwell.stories.words import Words

# Why `advance` returned.
DONE, LOG_FULL, PROPOSED = range(3)
_PREFETCHED = 12


class Arrivals(NamedTuple):
    """The columns of a piece's posts. Those that are `passed_over` play no part in stories."""

    words: Words
    passed_over: Array
    seconds: Array
    windows: Array
    places: Array
    voices: Array
    languages: Array
    is_reply: Array
    text_bytes: Array


@inline
def _look(memory: Memory, stories: OpenStories, work: Workspace, slot: int, second: int) -> None:
    """Look back over a word's uses, and keep its best stretch of this second in `stories.rises`."""
    status, word, rises = stories.status[0], memory.words[slot], stories.rises
    rise = rises[status.rises]
    look_back(memory, slot, rise, work.marks, work.marked_uses)
    if word.rise and rise.score > rises[word.rise - 1].score:
        rises[word.rise - 1] = rise
    elif not word.rise and rise.score >= LEAST_RISE and status.rises < MOST_RISES:
        word.rise = status.rises = status.rises + 1
    _follow_run(memory, work, slot, second)


@inline
def _follow_run(memory: Memory, work: Workspace, slot: int, second: int) -> None:
    """Report the word's earlier run, and keep this one if it is well above the word's past."""
    clock, word, trail = memory.clock[0], memory.words[slot], memory.trails[slot]
    if not word.followed:
        trail.voices = 0  # It may be that of a word that was pushed out.
        return
    began = second_of(memory, word.run_from)
    if trail.voices and trail.began != began and word.run_from >= clock.oldest:
        run = work.runs[work.logged[1]]
        run.key, run.began, run.until = memory.keys[slot], trail.began, trail.began + trail.lasted
        run.voices, trail.voices = trail.voices, 0
        work.logged[1] += 1
    if word.run >= LEAST_VOICES and word.run * clock.past > 2.5 * word.uses * (clock.post - word.run_from):
        trail.began, trail.lasted, trail.voices = began, min(second - began, (1 << 31) - 1), word.run


@inline
def _enter(memory: Memory, arrivals: Arrivals, row: int) -> Any:
    """Give a post its place in the ring, as yet with no words."""
    clock = memory.clock[0]
    forget_old_posts(clock, memory.posts, arrivals.seconds[row])
    post = post_numbered(memory, clock.post)
    post.first_use, post.bytes_before, post.story, post.words = clock.use, clock.bytes, 0, 0
    post.second, post.window, post.place = arrivals.seconds[row], arrivals.windows[row], arrivals.places[row]
    post.voice, post.language, post.is_reply = arrivals.voices[row], arrivals.languages[row], arrivals.is_reply[row]
    post.has_many_tags = arrivals.words.tags[row] >= MANY_TAGS
    if clock.post & ((1 << ERA_BITS) - 1) == 0:
        clock.past /= 2
        for language in range(len(memory.languages)):
            memory.languages[language] /= 2
    clock.post, clock.past, clock.bytes = clock.post + 1, clock.past + 1, clock.bytes + arrivals.text_bytes[row]
    memory.languages[post.language] += 1
    return post


@inline
def _take(memory: Memory, stories: OpenStories, work: Workspace, arrivals: Arrivals, row: int, least: float) -> None:
    post, clock, keys = _enter(memory, arrivals, row), memory.clock[0], arrivals.words.keys
    number, short_voice = clock.post - 1, np.uint32(post.voice >> np.uint64(32)) | np.uint32(1)
    for place in range(arrivals.words.firsts[row], arrivals.words.firsts[row + 1]):
        prefetch(memory.keys, first_way(keys[min(place + 2 * _PREFETCHED, len(keys) - 1)]))
        coming = keys[min(place + _PREFETCHED, len(keys) - 1)]
        soon = likely_slot(memory.keys, coming)
        prefetch(memory.words, soon)
        prefetch(memory.trails, soon)
        if memory.keys[soon] != coming:
            for way in range(1, WAYS):
                prefetch(memory.words, soon + way)
        slot = slot_for(memory.keys, memory.words, keys[place], number)
        word = memory.words[slot]
        while word.centres and not word.last_use:
            drop_from_centre(memory.words, stories.centres, word.centres - 1)
        word.capitals = min(max(word.capitals + arrivals.words.capitals[place], -4), 4)
        if word.last_use >= post.first_use or post.words == MOST_WORDS_A_POST:
            continue
        use = memory.uses[clock.use & (USES - 1)]
        use.word, use.post, use.voice = slot, number & 0xFFFF, short_voice
        use.is_part = arrivals.words.is_part[place]
        use.back, word.last_use = min(clock.use - word.last_use, USES), clock.use
        clock.use, post.words = clock.use + 1, post.words + 1
        if word.voice != post.voice:
            extend_trail(word, memory.trails[slot])
            silence = number - word.last_post
            word.uses, word.last_post, word.voice = uses_now(word, number) + 1, number, post.voice
            if is_worth_a_look(word, number, silence, clock.past, least):
                _look(memory, stories, work, slot, post.second)
    seat, fit = best_fit(memory, stories.centres, post, work.sums)
    if fit >= FITS:
        join(stories, work, seat, post, 0)


@inline
def _best_first(memory: Memory, rises: Array, done: int, size: int) -> None:
    """Swap the best of the rises from row `done` on into that row. The row after the last is free."""
    best = done
    for row in range(done, size):
        best = row if rises[row].score > rises[best].score else best
    rises[size] = rises[best]
    rises[best] = rises[done]
    rises[done] = rises[size]
    memory.words[rises[best].word].rise, memory.words[rises[done].word].rise = best + 1, done + 1


@loop
def advance(
    memory: Memory,
    stories: OpenStories,
    work: Workspace,
    arrivals: Arrivals,
    row: int,
    seconds: tuple[int, int, int],
    bars: Bars,
) -> tuple[int, int]:
    """Take posts from `row` on, and appraise each second's rises. Returns the first row not taken, and why it stopped.

    `seconds` are the last one in which to only learn, the last one to decide, and the last one to take posts of.
    """
    status, (silent_until, decide_until, take_until) = stories.status[0], seconds
    least, least_second = 0.0, 0
    while max(work.logged[0], work.logged[1]) < LOGGED:
        open_second = post_numbered(memory, memory.clock[0].post - 1).second
        waiting = row < len(arrivals.seconds) and arrivals.seconds[row] <= take_until
        if waiting and not (status.rises and arrivals.seconds[row] > open_second):
            if not least or arrivals.seconds[row] != least_second:
                # While the bar is high, weak rises could not be told, and are not worth the time.
                least_second = arrivals.seconds[row]
                least = LEAST_RISE * busy_bar(busy_at(status, least_second), 0, bars)
            if not arrivals.passed_over[row]:
                _take(memory, stories, work, arrivals, row, least)
            row += 1
        elif not status.rises or open_second > decide_until:
            return row, DONE
        elif status.appraised < status.rises and open_second > silent_until:
            _best_first(memory, stories.rises, status.appraised, status.rises)
            status.appraised += 1
            if appraise(memory, stories, work, status.appraised - 1, open_second, bars):
                return row, PROPOSED
        else:
            for rise in stories.rises[: status.rises]:
                memory.words[rise.word].rise = 0
            status.rises = status.appraised = 0
    return row, LOG_FULL
