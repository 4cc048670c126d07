"""The listener's decisions: each post's window and place, and when windows close."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from upwell.model.posts import SCHEMA
from upwell.model.rules import Rules
from upwell.model.spans import EVENTS, Piece, Span, split
from upwell.text.copies import bare_texts

NO_POSTS = pl.DataFrame(schema={**SCHEMA, "window": pl.Int64, "place": pl.Int64, "second": pl.Int64})
# How often a quiet live stream says that time has passed, so that stories end.
IDLE_SECONDS = 30


@dataclass(frozen=True)
class SequenceState:
    span: int = 0
    first: int | None = None  # The open window.
    posts: int = 0
    rules: Rules | None = None  # Fixed by the open window's first post; None while it has no posts.
    day_is_open: bool = False
    decided: int | None = None  # The last Unix second that can get no more posts.
    undecided: bool = False  # Whether the second after it has posts.


class Sequencer:
    def __init__(self, window_seconds: int, state: SequenceState | None = None, synthetic: bool = False) -> None:
        self._size = window_seconds
        self._synthetic = synthetic
        self.state = state or SequenceState()
        self.dropped: Counter[str] = Counter()

    @property
    def open_from(self) -> int | None:
        """Unix seconds. Windows before this are closed for good."""
        return None if self.state.first is None else self.state.first * self._size

    def add(self, posts: pl.DataFrame, rules: Rules, times: pl.Series | None = None) -> list[Piece]:
        """Take posts in stream order. A late post goes to the open window; a post in a later window closes it."""
        if posts.is_empty():
            return []
        microseconds = (posts["created_at"] if times is None else times).dt.epoch("us").to_numpy()
        windows = np.maximum.accumulate(microseconds // (self._size * 1_000_000))
        first = int(windows[0]) if self.state.first is None else self.state.first
        windows = np.maximum(windows, first)
        earliest = first * self._size if self.state.decided is None else max(first * self._size, self.state.decided + 1)
        seconds = np.maximum(np.maximum.accumulate(-(-microseconds // 1_000_000)), earliest)
        places = np.arange(self.state.posts, self.state.posts + len(posts))
        posts = posts.hstack([pl.Series("window", windows), pl.Series("place", places), pl.Series("second", seconds)])
        self.state = replace(self.state, first=first, posts=self.state.posts + len(posts), day_is_open=True)

        pieces = []
        if self.state.rules not in (None, rules) and windows[-1] > first:
            # New rules apply from the very next window, so the open one closes in a span of its own.
            cut = int(np.searchsorted(windows, first, "right"))
            pieces.append(self._close(posts[:cut], first, rules))
            posts, windows = posts[cut:], windows[cut:]
        last = int(windows[-1])
        if last != self.state.first:
            cut = int(np.searchsorted(windows, last))
            pieces.append(self._close(posts[:cut], last - 1, rules))
            posts = posts[cut:]
        latest = int(seconds[-1])
        self.state = replace(self.state, rules=self.state.rules or rules, decided=latest - 1, undecided=True)
        return [*pieces, self._piece(posts, rules)]

    def close_before(self, seconds: float, rules: Rules) -> list[Piece]:
        """Close the seconds and windows that had ended by a Unix time. Before any post, that time starts the stream."""
        current, before = int(seconds // self._size), self.state
        if before.first is None:
            self.state = replace(before, first=current)
            return []
        closes = current > before.first
        if before.decided is not None and int(seconds) - before.decided >= (1 if before.undecided else IDLE_SECONDS):
            self.state = replace(before, decided=int(seconds), undecided=False)
        elif not closes:
            return []
        return [self._close(NO_POSTS, current - 1, rules) if closes else self._piece(NO_POSTS, rules)]

    def finish(self, rules: Rules) -> list[Piece]:
        """Decide the last second, and close the last window and the last day."""
        state = self.state
        if state.first is None or not state.day_is_open:
            return []
        decided = None if state.decided is None else state.decided + state.undecided
        self.state = replace(state, day_is_open=False, decided=decided, undecided=False)
        return [self._close(NO_POSTS, state.first - (state.rules is None), rules, ends_day=True)]

    def _close(self, posts: pl.DataFrame, last: int, rules: Rules, ends_day: bool = False) -> Piece:
        state = self.state
        assert state.first is not None
        if not ends_day:  # Time has passed the window's end. The end of the input says no such thing.
            last_second = (last + 1) * self._size - 1
            self.state = replace(state, decided=max(last_second, state.decided or last_second))
        span = Span(state.span, state.first, last, state.rules or rules, ends_day, self._synthetic)
        piece = self._piece(posts, rules, span)
        self.state = replace(self.state, span=state.span + 1, first=last + 1, rules=None)
        return piece

    def _piece(self, rows: pl.DataFrame, rules: Rules, closes: Span | None = None) -> Piece:
        events = EVENTS.to_frame()
        if "action" in rows.columns:
            if (is_event := rows["action"].is_not_null()).any():
                events, rows = rows.filter(is_event).select(EVENTS.names()), rows.filter(~is_event)
            rows = rows.drop("action")
        state = self.state
        return Piece(state.span, self._allowed(rows, rules), closes, state.decided, state.rules or rules, events)

    def _allowed(self, posts: pl.DataFrame, rules: Rules) -> pl.DataFrame:
        blocked = (self.state.rules or rules).blocked_authors
        if not blocked:
            return posts
        names = pl.col("author").str.strip_prefix("@"), pl.col("text").str.extract(r"^RT @([^\s:]+)")
        allowed = posts.remove(pl.any_horizontal(name.str.to_lowercase().is_in(blocked) for name in names))
        self.dropped += Counter({"blocked author": len(posts) - len(allowed)})
        return allowed


def split_by_text(piece: Piece, lanes: int) -> list[Piece]:
    """Copies of a text share a lane."""
    fingerprints = bare_texts(piece.posts["text"]).fingerprints
    places = piece.posts["place"].to_numpy().astype(np.uint64)
    return split(piece, np.where(fingerprints == 0, places, fingerprints), lanes)
