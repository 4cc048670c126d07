"""The listener's decisions: each post's window and place, and when windows close."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from upwell.model.posts import SCHEMA
from upwell.model.rules import Rules
from upwell.model.spans import Piece, Span, split
from upwell.text.copies import bare_texts

NO_POSTS = pl.DataFrame(schema={**SCHEMA, "window": pl.Int64, "place": pl.Int64})


@dataclass(frozen=True)
class SequenceState:
    span: int = 0
    first: int | None = None  # The open window.
    posts: int = 0
    rules: Rules | None = None  # Fixed by the open window's first post; None while it has no posts.
    day_is_open: bool = False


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
        places = np.arange(self.state.posts, self.state.posts + len(posts))
        posts = posts.hstack([pl.Series("window", windows), pl.Series("place", places)])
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
        self.state = replace(self.state, rules=self.state.rules or rules)
        return [*pieces, Piece(self.state.span, self._allowed(posts, rules))]

    def close_before(self, seconds: float, rules: Rules) -> list[Piece]:
        """Close the windows that had ended by a Unix time. Before any post, that time starts the stream."""
        current = int(seconds // self._size)
        if self.state.first is None:
            self.state = replace(self.state, first=current)
        elif current > self.state.first:
            return [self._close(NO_POSTS, current - 1, rules)]
        return []

    def finish(self, rules: Rules) -> list[Piece]:
        """Close the last window and the last day."""
        if self.state.first is None or not self.state.day_is_open:
            return []
        last = self.state.first - (self.state.rules is None)
        self.state = replace(self.state, day_is_open=False)
        return [self._close(NO_POSTS, last, rules, ends_day=True)]

    def _close(self, posts: pl.DataFrame, last: int, rules: Rules, ends_day: bool = False) -> Piece:
        state = self.state
        assert state.first is not None
        span = Span(state.span, state.first, last, state.rules or rules, ends_day, self._synthetic)
        piece = Piece(state.span, self._allowed(posts, rules), span)
        self.state = replace(state, span=state.span + 1, first=last + 1, rules=None)
        return piece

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
