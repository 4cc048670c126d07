"""Counts, for each UTC day, the posts that contain each term."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from upwell.compiled import Array, inline, kernel, prefetch
from upwell.compiled.hashing import HASH_SEED, absorb, add_if_new, next_slot, slot_of, slots_for
from upwell.model.days import FLOOR, TERMS, Day
from upwell.model.windows import DAY, iso
from upwell.text.keywords import LONGEST_PHRASE, post_keywords, scratch_for, spell
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import Tokens

# After each round of this many posts, a term is forgotten if it averages under FLOOR posts a round since it entered.
# That bounds the table on a busy day, and leaves a day of fewer posts exact.
ROUND = 100_000
_POSTS_AT_ONCE = 5_000
_PREFETCHED = 16  # The table is far larger than the processor's cache.

# `spelling` and `lead` hold a majority vote (Boyer and Moore) among the uses from the one that reached the floor.
_DECIDED = 10  # A lead that ends the vote.
_COUNTED = np.dtype([("key", "u8"), ("count", "u4"), ("round", "u2"), ("spelling", "u1"), ("lead", "u1")])
_SPELLINGS = pl.Schema({"key": pl.UInt64(), "term": pl.String()})


@dataclass(frozen=True)
class DayState:
    day: int = 0
    posts: int = 0
    counted: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    spellings: pl.DataFrame = field(default_factory=_SPELLINGS.to_frame)
    last_ended: int | None = None


class DayCounter:
    def __init__(self, window_seconds: int, state: DayState | None = None) -> None:
        self._windows_a_day = DAY // window_seconds
        self._day: int
        self._last_ended: int | None
        self._restore(state or DayState())

    @property
    def state(self) -> DayState:
        counted = self._table[self._table["key"] != 0]
        return DayState(self._day, self._posts, counted.view(np.uint8), self._latest_spellings(), self._last_ended)

    def add(self, tokenised: TokenisedSpan) -> list[Day]:
        """Returns the days that ended. A day with no posts is left out, and a day ends only once."""
        ended = []
        days, places = np.unique(tokenised.windows // self._windows_a_day, return_index=True)
        bounds = [*tokenised.firsts[places].tolist(), len(tokenised.posts)]
        for day, start, end in zip(days.tolist(), bounds, bounds[1:], strict=False):
            if day != self._day:
                ended += self._end_day()
            if day != self._last_ended:
                self._day = day
                self._count(tokenised.tokens, start, end)
        if tokenised.span.ends_day or (tokenised.span.last + 1) // self._windows_a_day > self._day:
            ended += self._end_day()
        return ended

    def _restore(self, state: DayState) -> None:
        self._day, self._posts, self._last_ended = state.day, state.posts, state.last_ended
        self._spellings = [state.spellings]
        self._table, self._used = _rebuilt(state.counted.copy().view(_COUNTED), 0, 0)

    def _count(self, tokens: Tokens, start: int, end: int) -> None:
        while start < end:
            rounds, into_round = divmod(self._posts, ROUND)
            stop = min(end, start + _POSTS_AT_ONCE, start + ROUND - into_round)
            most_new = LONGEST_PHRASE * int(tokens.firsts[stop] - tokens.firsts[start])
            if self._used + most_new > 0.7 * len(self._table):
                self._table, self._used = _rebuilt(self._table, most_new, 0)
            new, keys, extents = _count(self._table, tokens, start, stop, rounds)
            self._spellings.append(pl.DataFrame({"key": keys, "term": spell(tokens, extents)}))
            self._used, self._posts, start = self._used + new, self._posts + stop - start, stop
            if self._posts % ROUND == 0:
                self._table, self._used = _rebuilt(self._table, len(self._table) // 4, rounds + 1)
                kept = pl.Series(self._table["key"][self._table["key"] != 0]).implode()
                self._spellings = [self._latest_spellings().filter(pl.col("key").is_in(kept))]

    def _latest_spellings(self) -> pl.DataFrame:
        self._spellings = [pl.concat(self._spellings).unique("key", keep="last", maintain_order=True)]
        return self._spellings[0]

    def _end_day(self) -> list[Day]:
        if not self._posts:
            return []
        counted = self._table[self._table["count"] >= FLOOR]
        counts = pl.DataFrame({"key": counted["key"], "count": counted["count"]})
        terms = counts.join(self._latest_spellings(), on="key").select(TERMS.names()).sort("key")
        day = Day(iso(self._day * DAY)[:10], self._posts, terms)
        self._restore(DayState(last_ended=self._day))
        return [day]


@inline
def _slot(table: Array, key: np.uint64) -> int:
    slot = slot_of(key, len(table))
    while table[slot].key != 0 and table[slot].key != key:
        slot = next_slot(slot, len(table))
    return slot


@kernel
def _rebuilt(table: Array, room: int, rounds_done: int) -> tuple[Array, int]:
    """The table, or a new one, with room for more terms and without those too rare after `rounds_done` rounds."""
    kept = np.empty(len(table), np.bool_)
    for slot in range(len(table)):
        kept[slot] = (table[slot].key != 0) & (table[slot].count >= FLOOR * (rounds_done - np.int64(table[slot].round)))
    terms = table[kept]
    if slots_for(len(terms) + room) == len(table):
        table.view(np.uint64)[:] = 0  # Fresh pages cost far more.
    else:
        table = np.zeros(slots_for(len(terms) + room), _COUNTED)
    for term in terms:
        table[_slot(table, term.key)] = term
    return table, len(terms)


@kernel
def _count(table: Array, tokens: Tokens, start: int, stop: int, this_round: int) -> tuple[int, Array, Array]:
    """Returns the number of new terms, and the key and tokens of each spelling that took the lead."""
    keys, extents = scratch_for(tokens)
    room = LONGEST_PHRASE * (tokens.firsts[stop] - tokens.firsts[start]) + 1
    uses, used_at, in_post = (
        np.empty(room, np.uint64),
        np.empty((room, 2), np.int64),
        np.empty(slots_for(len(keys)), np.uint64),
    )
    size = 0
    for post in range(start, stop):
        found = post_keywords(tokens, post, keys, extents)
        slots = slots_for(found)
        in_post[:slots] = 0
        for row in range(found):
            uses[size], used_at[size, 0], used_at[size, 1] = keys[row], extents[row, 0], extents[row, 1]
            size += add_if_new(in_post, slots, keys[row])

    new = leaders = 0
    for row in range(size):
        prefetch(table, slot_of(uses[min(row + _PREFETCHED, size - 1)], len(table)))
        term = table[_slot(table, uses[row])]
        if term.key == 0:
            term.key, term.round, new = uses[row], min(this_round, 0xFFFF), new + 1
        term.count += 1
        if term.count < FLOOR or term.lead == _DECIDED:
            continue
        spelling, last = HASH_SEED, used_at[row, 1]
        for position in range(tokens.starts[used_at[row, 0]], tokens.starts[last] + tokens.sizes[last]):
            spelling = absorb(spelling, tokens.data[position])
        spelling = (spelling >> np.uint64(40)) & np.uint64(0xFF)
        if term.lead == 0 and (term.count == FLOOR or term.spelling != spelling):
            term.spelling = spelling
            uses[leaders], used_at[leaders, 0], used_at[leaders, 1] = uses[row], used_at[row, 0], last
            leaders += 1
        term.lead = term.lead + 1 if term.spelling == spelling else term.lead - 1
    return new, uses[:leaders].copy(), used_at[:leaders]
