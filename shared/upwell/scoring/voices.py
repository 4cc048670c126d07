"""Counts each keyword once for each voice that uses it in a window."""

import numpy as np

from upwell.compiled import Array, kernel, values
from upwell.compiled.hashing import add_if_new, slots_for
from upwell.scoring.score import Arrivals
from upwell.text.keywords import LONGEST_PHRASE, is_phrase, post_keywords, scratch_for
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import Tokens

# What one account can add to a window's total.
MOST_WORDS_A_VOICE = 200


def count_voices(tokenised: TokenisedSpan) -> Arrivals:
    columns = (values(tokenised.posts[name]) for name in ("language", "voice", "copy"))
    return Arrivals(*_voices(tokenised.tokens, tokenised.firsts, *columns))


@kernel
def _chains(voices: Array, copies: Array, start: int, end: int, later: Array) -> Array:
    """Link each post that is no copy to its voice's next one. Returns the first post of each voice."""
    slots = slots_for(end - start)
    earliest = np.full(slots, -1, np.int64)
    leads = np.zeros(end - start, np.bool_)
    for post in range(end - 1, start - 1, -1):
        if not copies[post]:
            slot = np.int64(voices[post] >> np.uint64(32)) & (slots - 1)
            while earliest[slot] >= 0 and voices[earliest[slot]] != voices[post]:
                slot = (slot + 1) & (slots - 1)
            if earliest[slot] >= 0:
                leads[earliest[slot] - start] = False
            later[post], earliest[slot], leads[post - start] = earliest[slot], post, True
    return np.flatnonzero(leads) + start


@kernel
def _voices(
    tokens: Tokens, post_firsts: Array, languages: Array, voices: Array, copies: Array
) -> tuple[Array, Array, Array]:
    """As `_occurrences`, with one entry for each keyword of a voice, in the language of its first use.

    The total is the voices' distinct words. Unlike their number, it grows when the same people say more.
    """
    entries = np.empty(LONGEST_PHRASE * len(tokens.keys) + 1, np.uint64)
    firsts, weights = np.zeros(len(post_firsts), np.int64), np.zeros(len(languages), np.int64)
    later = np.empty(len(languages), np.int64)
    used = np.empty(slots_for(2 * (len(entries) + len(languages))), np.uint64)  # Only the pages in use cost memory.
    keys, extents = scratch_for(tokens)
    size = 0
    for window in range(len(post_firsts) - 1):
        for first_post in _chains(voices, copies, post_firsts[window], post_firsts[window + 1], later):
            post, most = first_post, 0
            while post >= 0:
                most += 1 + LONGEST_PHRASE * (tokens.firsts[post + 1] - tokens.firsts[post])
                post = later[post]
            slots = slots_for(2 * most if most < 1000 else most)
            used[:slots] = 0
            post, allowance = first_post, MOST_WORDS_A_VOICE
            while post >= 0:
                words = 0
                for place in range(post_keywords(tokens, post, keys, extents)):
                    entries[size] = keys[place] | np.uint64(languages[post])
                    new = add_if_new(used, slots, keys[place])
                    size, words = size + new, words + (new & (not is_phrase(keys[place])))
                weights[post] = min(words, allowance)
                allowance -= weights[post]
                post = later[post]
        firsts[window + 1] = size
    return entries[:size], firsts, weights
