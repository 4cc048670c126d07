"""Counts each keyword once for each voice that uses it in a window."""

import numpy as np
import polars as pl
import pyarrow as pa

from upwell.compiled import Array, frozen, kernel, values
from upwell.compiled.hashing import add_if_new, slots_for
from upwell.scoring.score import Arrivals
from upwell.text.keywords import LONGEST_PHRASE, is_phrase, keyword_of, post_keywords, scratch_for
from upwell.text.tokenised_span import TokenisedPosts
from upwell.text.tokens import Tokens

# What one account can add to a window's total.
MOST_WORDS_A_VOICE = 200
_NOTHING = frozen(np.zeros(0, np.uint64))


class VoiceCounter:
    """Counts one span, batch by batch. It remembers what each voice has said in the window that is still open."""

    def __init__(self) -> None:
        self._window: int | None = None
        self._said: list[pl.DataFrame] = []  # A frame a batch, and in it a row a voice, with the list of its entries.

    def __call__(self, batch: TokenisedPosts, more_follow: bool) -> Arrivals:
        columns = values(batch.posts["language"]), values(batch.posts["voice"]), values(batch.posts["copy"])
        entries, firsts, weights, voices, bounds = _count(batch.tokens, batch.firsts, *columns, *self._earlier(batch))
        if more_follow and len(batch.windows):
            if batch.windows[-1] != self._window:
                self._window, self._said = batch.windows[-1], []
            lists = pa.LargeListArray.from_arrays(bounds - firsts[-2], entries[firsts[-2] :].copy())
            self._said.append(pl.DataFrame({"voice": voices.copy(), "entry": pl.Series(lists)}))
        return Arrivals(entries, firsts, weights)

    def _earlier(self, batch: TokenisedPosts) -> tuple[Array, Array]:
        """What the batch's voices said before in its first window: pairs of a voice and an entry, sorted by voice."""
        if not len(batch.windows) or batch.windows[0] != self._window:
            return _NOTHING, _NOTHING
        again = pl.concat(self._said).join(batch.posts.select("voice"), "voice", "semi")
        pairs = again.filter(pl.col("entry").list.len() > 0).sort("voice").explode("entry")
        return values(pairs["voice"]), values(pairs["entry"])


@kernel
def _chains(voices: Array, copies: Array, start: int, end: int, later: Array) -> Array:
    """Returns the first post of each voice among the posts `start` up to `end`, leaving out copies.

    Sets `later[post]` to the same voice's next post, or to -1.
    """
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
def _count(
    tokens: Tokens,
    post_firsts: Array,
    languages: Array,
    voices: Array,
    copies: Array,
    earlier_voices: Array,
    earlier_entries: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """One entry for each keyword of each voice, in the language of the voice's first use of it.

    `post_firsts` has each window's first post. `languages`, `voices` and `copies` have a value a post. The `earlier`
    pairs were counted before in the first window, and do not count again.

    Returns the fields of `Arrivals`, then the last window's voices and where the entries of each begin and end. A
    post's weight is its words that are new for its voice, so the total grows when the same people say more.
    """
    entries = np.empty(LONGEST_PHRASE * len(tokens.keys) + 1, np.uint64)
    firsts, weights = np.zeros(len(post_firsts), np.int64), np.zeros(len(languages), np.int64)
    later = np.empty(len(languages), np.int64)
    last_voices, bounds = np.empty(len(languages), np.uint64), np.zeros(len(languages) + 1, np.int64)
    # The set of one voice's keywords. Only the pages in use cost memory.
    used = np.empty(slots_for(2 * (len(entries) + len(languages) + len(earlier_entries))), np.uint64)
    keys, extents = scratch_for(tokens)
    size = heard = 0
    for window in range(len(post_firsts) - 1):
        heard, bounds[0] = 0, size
        for first_post in _chains(voices, copies, post_firsts[window], post_firsts[window + 1], later):
            start = end = np.searchsorted(earlier_voices, voices[first_post]) if len(earlier_voices) else 0
            while window == 0 and end < len(earlier_voices) and earlier_voices[end] == voices[first_post]:
                end += 1
            post, most = first_post, end - start
            while post >= 0:
                most += 1 + LONGEST_PHRASE * (tokens.firsts[post + 1] - tokens.firsts[post])
                post = later[post]
            slots = slots_for(2 * most if most < 1000 else most)
            used[:slots] = 0
            post, allowance = first_post, MOST_WORDS_A_VOICE
            for row in range(start, end):
                add_if_new(used, slots, keyword_of(earlier_entries[row]))
                allowance = max(allowance - (not is_phrase(earlier_entries[row])), 0)
            while post >= 0:
                words = 0
                for place in range(post_keywords(tokens, post, keys, extents)):
                    entries[size] = keys[place] | np.uint64(languages[post])
                    new = add_if_new(used, slots, keys[place])
                    size, words = size + new, words + (new & (not is_phrase(keys[place])))
                weights[post] = min(words, allowance)
                allowance -= weights[post]
                post = later[post]
            last_voices[heard], bounds[heard + 1], heard = voices[first_post], size, heard + 1
        firsts[window + 1] = size
    return entries[:size], firsts, weights, last_voices[:heard], bounds[: heard + 1]
