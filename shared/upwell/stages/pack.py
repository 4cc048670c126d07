"""The packer: counts a span's keywords by window. The paper's score counts occurrences, and surprise counts voices."""

from itertools import pairwise

import numpy as np

from upwell.compiled import Array, kernel, values
from upwell.compiled.hashing import add_if_new, slots_for
from upwell.model.language_codes import ANY_LANGUAGE, LANGUAGE_COUNT
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag
from upwell.text.keywords import LONGEST_PHRASE, is_phrase, post_keywords, scratch_for
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import Tokens

# What one account can add to a window's total.
MOST_WORDS_A_VOICE = 200


def pack(tokenised: TokenisedSpan, ranking: Ranking) -> Bag:
    languages = values(tokenised.posts["language"])
    if ranking.score == "paper":
        entries, firsts, weights = _occurrences(tokenised.tokens, tokenised.firsts, languages, ranking.per_language)
    else:
        voices, copies = values(tokenised.posts["voice"]), values(tokenised.posts["copy"])
        entries, firsts, weights = _voices(tokenised.tokens, tokenised.firsts, languages, voices, copies)
    for start, end in pairwise(firsts.tolist()):
        entries[start:end].sort()  # NumPy's vectorised sort beats a hash table that outgrows the cache.
    return Bag(tokenised.span, tokenised.windows, *_tally(entries, firsts, tokenised.firsts, languages, weights))


@kernel
def _occurrences(tokens: Tokens, post_firsts: Array, languages: Array, by_language: bool) -> tuple[Array, Array, Array]:
    """An entry for each occurrence, where each window's entries begin, and what each post adds to the total."""
    entries = np.empty(LONGEST_PHRASE * len(tokens.keys) * (1 + by_language), np.uint64)
    firsts, weights = np.zeros(len(post_firsts), np.int64), np.zeros(len(languages), np.int64)
    keys, extents = scratch_for(tokens)
    size = 0
    for window in range(len(post_firsts) - 1):
        for post in range(post_firsts[window], post_firsts[window + 1]):
            weights[post] = post_keywords(tokens, post, keys, extents)
            for place in range(weights[post]):
                entries[size] = keys[place] | np.uint64(ANY_LANGUAGE)
                size += 1
                if by_language:
                    entries[size] = keys[place] | np.uint64(languages[post])
                    size += 1
        firsts[window + 1] = size
    return entries[:size], firsts, weights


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


@kernel
def _tally(
    entries: Array, firsts: Array, post_firsts: Array, languages: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Each window's totals by language and over all, then the length of each run of equal entries."""
    room = len(entries) + 2 * len(languages) + 1
    distinct, counts = np.empty(room, np.uint64), np.empty(room, np.uint32)
    new_firsts, totals = np.zeros(len(firsts), np.int64), np.zeros(LANGUAGE_COUNT, np.int64)
    size = 0
    for window in range(len(firsts) - 1):
        for post in range(post_firsts[window], post_firsts[window + 1]):
            totals[languages[post]] += weights[post]
            totals[ANY_LANGUAGE] += weights[post]
        for language in range(LANGUAGE_COUNT):
            if totals[language]:
                distinct[size], counts[size], totals[language] = language, totals[language], 0
                size += 1
        run, previous = 0, np.uint64(0)
        for row in range(firsts[window], firsts[window + 1]):
            new = entries[row] != previous
            size, run, previous = size + new, run * (not new) + 1, entries[row]
            distinct[size - 1], counts[size - 1] = previous, run
        new_firsts[window + 1] = size
    return new_firsts, distinct[:size], counts[:size]
