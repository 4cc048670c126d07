"""Cuts the stream into UTC days, and has each day's terms counted."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model.days import FLOOR, TERMS, WITHDRAWN, Day
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.model.windows import DAY, iso
from upwell.stages.day_tally import TALLIED, Tally, with_round
from upwell.stages.withdrawals import withdrawals_in
from upwell.text.token_sets import joined_tokens, posts_of
from upwell.text.tokenised_span import tokens_of_posts
from upwell.text.tokens import Tokens

# Posts wait, and are counted together once they reach this many or this much text, or when their day ends.
ROUND, ROUND_BYTES = 100_000, 8 << 20
_MOST_WAITING_FRAMES = 256
_WITHDRAWALS = pl.Schema({**WITHDRAWN, "second": pl.Int64()})
_FIRST_RELEASE_TERM = np.dtype([("key", "u8"), ("count", "u4"), ("round", "u2"), ("vote", "u2")])


@dataclass(frozen=True)
class DayState:
    day: int = 0
    posts: int = 0
    sent: int = 0  # `posts` when the day was last sent.
    tally: Tally = field(default_factory=Tally)
    waiting: pl.DataFrame = field(default_factory=pl.DataFrame)
    rules: Rules = field(default_factory=Rules)  # Those of the last post.
    withdrawals: pl.DataFrame = field(default_factory=_WITHDRAWALS.to_frame)
    # What the first release stored in place of a tally, and a day that it had ended early and forgotten.
    counted: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    spellings: pl.DataFrame = field(default_factory=pl.DataFrame)
    last_ended: int | None = None


class DayCounter:
    """With `keeps_text`, the days' samples hold the text of their posts."""

    def __init__(self, window_seconds: int, state: DayState | None = None, keeps_text: bool = False) -> None:
        self._windows_a_day, self._keeps_text = DAY // window_seconds, keeps_text
        self._state = _migrated(state or DayState())
        waiting = self._state.waiting
        self._waiting, self._withdrawals = [waiting], [self._state.withdrawals]
        self._waiting_posts, self._waiting_bytes = len(waiting), int(_sizes(waiting).sum()) if len(waiting) else 0
        self._waiting_tokens: list[Tokens] | None = None if len(waiting) else []  # None if some are lacking.

    @property
    def state(self) -> DayState:
        return replace(self._state, waiting=_joined(self._waiting), withdrawals=_joined(self._withdrawals))

    def take(self, piece: Piece, tokens: Tokens | None = None) -> list[Day]:
        """Takes the next clean piece, whose posts are in stream order, and returns the days that ended.

        A day with no posts is left out. At the end of an input the day so far is returned, and it is returned again
        if a later input adds to it. Giving the piece's `tokens` saves making them again.
        """
        if len(piece.events):
            _append(self._withdrawals, withdrawals_in(piece.events, "second"))
        ended, posts = [], piece.posts
        if len(posts):
            days = posts["window"].to_numpy() // self._windows_a_day
            if not posts["second"].has_nulls():  # The end of an earlier input may have closed a post's own window.
                days = np.minimum(days, posts["second"].to_numpy() // DAY)
            for start, end in pairwise([0, *(np.flatnonzero(np.diff(days)) + 1).tolist(), len(posts)]):
                ended += self._move_to(int(days[start]))
                if self._state.day != self._state.last_ended:
                    if self._waiting_posts and piece.rules != self._state.rules:
                        self._waiting_tokens = None  # A whole round is read by the rules of its last post.
                    self._state = replace(self._state, posts=self._state.posts + end - start, rules=piece.rules)
                    self._hold(posts, tokens, start, end)
        if piece.closes and piece.closes.ends_day:
            return ended + self._day_so_far()
        return ended + (self._move_to((piece.closes.last + 1) // self._windows_a_day) if piece.closes else [])

    def _hold(self, posts: pl.DataFrame, tokens: Tokens | None, start: int, end: int) -> None:
        while start < end:
            sizes = self._waiting_bytes + np.cumsum(_sizes(posts[start:end]))
            taken = min(end - start, ROUND - self._waiting_posts, int(sizes.searchsorted(ROUND_BYTES)) + 1)
            _append(self._waiting, posts[start : start + taken])
            if tokens is None or self._waiting_tokens is None or len(self._waiting_tokens) == _MOST_WAITING_FRAMES:
                self._waiting_tokens = None
            else:
                self._waiting_tokens.append(posts_of(tokens, start, start + taken))
            self._waiting_posts, self._waiting_bytes = self._waiting_posts + taken, int(sizes[taken - 1])
            if self._waiting_posts == ROUND or self._waiting_bytes >= ROUND_BYTES:
                self._state = replace(self._state, tally=self._tally_so_far())
                self._empty_waiting()
            start += taken

    def _empty_waiting(self) -> None:
        self._waiting, self._waiting_posts, self._waiting_bytes = [pl.DataFrame()], 0, 0
        self._waiting_tokens = []

    def _tally_so_far(self) -> Tally:
        if not self._waiting_posts:
            return self._state.tally
        posts, rules = _joined(self._waiting), self._state.rules
        tokens = joined_tokens(self._waiting_tokens) if self._waiting_tokens else tokens_of_posts(posts, rules)
        return with_round(self._state.tally, posts, tokens, rules, self._keeps_text)

    def _move_to(self, day: int) -> list[Day]:
        if day <= self._state.day and self._state.posts:
            return []
        ended = self._day_so_far()
        if ended:
            self._withdrawals = [_joined(self._withdrawals).filter(pl.col("second") >= (self._state.day + 1) * DAY)]
        self._state = DayState(day, last_ended=self._state.last_ended)
        self._empty_waiting()
        return ended

    def _day_so_far(self) -> list[Day]:
        state = self._state
        if state.posts == state.sent:
            return []
        self._state, tally = replace(state, sent=state.posts), self._tally_so_far()
        terms = tally.terms.filter(pl.col("count") >= FLOOR).select(TERMS.names())
        withdrawn = _joined(self._withdrawals).filter(pl.col("second") < (state.day + 1) * DAY).drop("second")
        return [Day(iso(state.day * DAY)[:10], tally.posts, terms, tally.sample, withdrawn, state.rules)]


def _sizes(posts: pl.DataFrame) -> Array:
    return posts["text"].str.len_bytes().to_numpy().astype(np.int64)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal", rechunk=True)


def _append(frames: list[pl.DataFrame], frame: pl.DataFrame) -> None:
    """A live stream brings a few posts at a time, and a frame for each would take more room than the posts."""
    frames.append(frame)
    if len(frames) > _MOST_WAITING_FRAMES:
        frames[:] = [_joined(frames)]


def _migrated(state: DayState) -> DayState:
    if not len(state.counted):
        return state
    counted = state.counted.view(_FIRST_RELEASE_TERM)
    counts = pl.DataFrame({name: counted[name] for name in ("key", "count", "round")})
    terms = counts.join(state.spellings, on="key", how="left", maintain_order="left").select(TALLIED.names())
    return DayState(state.day, state.posts, tally=Tally(state.posts // ROUND, state.posts, terms))
