"""The listener's decisions: each post's second, window and place, when they close, and when a command takes effect."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from upwell.live.commands import ADJUST, RESTORE_AUTHOR, Change, Command, Decisions
from upwell.model.posts import SCHEMA, WITHDRAW_AUTHOR
from upwell.model.rules import Rules
from upwell.model.spans import EVENTS, Piece, Span, split
from upwell.text.blocking import dropped_by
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
    undecided: bool = False  # Whether the second after it has posts or events.
    input_ended: int | None = None  # The last second of an input, if its end closed the window before the open one.
    silent_until: int | None = None  # Up to this second the stream only teaches what is usual.
    decisions: Decisions = field(default_factory=Decisions)


class Sequencer:
    def __init__(self, window_seconds: int, state: SequenceState | None = None, synthetic: bool = False) -> None:
        self.window_seconds = window_seconds
        self._synthetic = synthetic
        self.state = state or SequenceState()
        self.dropped: Counter[str] = Counter()

    @property
    def open_from(self) -> int | None:
        """Unix seconds. Windows before this are closed for good."""
        return None if self.state.first is None else self.state.first * self.window_seconds

    @property
    def reached(self) -> int | None:
        """The Unix second that the stream has come to. The end of an input closes a window before its time is up."""
        state = self.state
        if state.decided is not None:
            return state.decided + state.undecided
        ended_early = state.posts and not state.day_is_open
        return None if state.first is None else (state.first - bool(ended_early)) * self.window_seconds

    def add(self, posts: pl.DataFrame, rules: Rules, times: pl.Series | None = None) -> list[Piece]:
        """Take posts in stream order. A late post goes to the open window; a post in a later window closes it."""
        if posts.is_empty():
            return []
        state, size = self.state, self.window_seconds
        microseconds = np.maximum.accumulate(
            (posts["created_at"] if times is None else times).dt.epoch("us").to_numpy()
        )
        first = int(microseconds[0] // (size * 1_000_000)) if state.first is None else state.first
        windows = np.maximum(microseconds // (size * 1_000_000), first)
        earliest = first * size if state.decided is None else state.decided + 1
        seconds = np.maximum(-(-microseconds // 1_000_000), earliest)
        places = np.arange(state.posts, state.posts + len(posts))
        posts = posts.hstack([pl.Series("window", windows), pl.Series("place", places), pl.Series("second", seconds)])
        self.state = replace(state, first=first, posts=state.posts + len(posts), day_is_open=True)

        pieces, rest = self._open(int(windows[-1]), posts, rules)
        self.state = replace(self.state, rules=self._in_force(rules), decided=int(seconds[-1]) - 1, undecided=True)
        return [*pieces, self._piece(rest, rules)]

    def close_before(self, seconds: float, rules: Rules) -> list[Piece]:
        """Close the seconds and windows that had ended by a Unix time. Before any post, that time starts the stream."""
        current, before = int(seconds // self.window_seconds), self.state
        if before.first is None:
            self.state = replace(before, first=current)
            return []
        if before.decided is not None and int(seconds) - before.decided >= (1 if before.undecided else IDLE_SECONDS):
            self.state = replace(before, decided=int(seconds), undecided=False)
        closing = self._open(current, NO_POSTS, rules)[0]
        return closing or ([] if self.state is before else [self._piece(NO_POSTS, rules)])

    def decide_now(self, rules: Rules) -> list[Piece]:
        """Decide the second in hand without waiting for time to pass it. Its further posts count in the next one."""
        if not self.state.undecided:
            return []
        self.state = replace(self.state, decided=self.reached, undecided=False)
        return [self._piece(NO_POSTS, rules)]

    def finish(self, rules: Rules) -> list[Piece]:
        """Decide the last second, and close the last window and the last day."""
        state = self.state
        if state.first is None or not state.day_is_open:
            return []
        if state.input_ended is not None and (self.reached or 0) < state.first * self.window_seconds:
            # Closing a window that has not begun would let a run of short inputs carry the windows into the future.
            return self.decide_now(rules)
        decided = None if state.decided is None else self.reached
        self.state = replace(state, day_is_open=False, decided=decided, undecided=False, input_ended=decided)
        return [self._close(NO_POSTS, state.first - (state.rules is None), rules, ends_day=True)]

    def stay_silent_until(self, second: int) -> None:
        self.state = replace(self.state, silent_until=second)

    def obey(self, command: Command, number: int, rules: Rules) -> list[Piece]:
        """Carry out the command with this number. Its events fall in the first second that is not yet decided."""
        state, decisions = self.state, self.state.decisions
        if command.action == ADJUST:
            wanted = None if command.start is None else -(-command.start // self.window_seconds)
            soonest = None if state.first is None else state.first + (state.rules is not None)
            window = max((each for each in (wanted, soonest) if each is not None), default=None)
            decisions = decisions.with_change(Change(number, window, command.adjustments), state.first)
        elif command.action in (WITHDRAW_AUTHOR, RESTORE_AUTHOR):
            decisions = decisions.with_authors(command)
        self.state = state = replace(state, decisions=decisions)
        if command.action in (ADJUST, RESTORE_AUTHOR) or self.reached is None:
            return []
        decided = self.reached - 1 if state.decided is None else state.decided
        self.state = replace(state, decided=decided, undecided=True)
        event = {"action": command.action, "window": state.first, "second": decided + 1}
        events = [event | {"author" if command.action == WITHDRAW_AUTHOR else "id": name} for name in command.names]
        return [replace(self._piece(NO_POSTS, rules), events=pl.DataFrame(events, EVENTS))]

    def _in_force(self, rules: Rules) -> Rules:
        """The rules of the open window."""
        return self.state.rules or self.state.decisions.applied_to(rules, self.state.first)

    def _open(self, window: int, posts: pl.DataFrame, rules: Rules) -> tuple[list[Piece], pl.DataFrame]:
        """Close the windows before this one, in one span for each set of rules. Also returns the posts that remain."""
        pieces = []
        while (first := self.state.first) is not None and first < window:
            decisions = self.state.decisions
            outdated = self._in_force(rules) != decisions.applied_to(rules, first)
            end = first + 1 if outdated else decisions.next_change(first, window)
            cut = int(np.searchsorted(posts["window"].to_numpy(), end))
            pieces.append(self._close(posts[:cut], end - 1, rules))
            posts = posts[cut:]
        return pieces, posts

    def _close(self, posts: pl.DataFrame, last: int, rules: Rules, ends_day: bool = False) -> Piece:
        state = self.state
        assert state.first is not None
        if not ends_day:  # Time has passed the window's end. The end of the input says no such thing.
            last_second = (last + 1) * self.window_seconds - 1
            decided = last_second if state.decided is None else max(last_second, state.decided)
            self.state = replace(state, decided=decided, input_ended=None)
        span = Span(state.span, state.first, last, self._in_force(rules), ends_day, self._synthetic)
        piece = self._piece(posts, rules, span)
        self.state = replace(self.state, span=state.span + 1, first=last + 1, rules=None)
        return piece

    def _piece(self, rows: pl.DataFrame, rules: Rules, closes: Span | None = None) -> Piece:
        events = EVENTS.to_frame()
        if "action" in rows.columns:
            if (is_event := rows["action"].is_not_null()).any():
                events, rows = rows.filter(is_event).select(EVENTS.names()), rows.filter(~is_event)
            rows = rows.drop("action")
        state, rules = self.state, self._in_force(rules)
        posts = self._allowed(rows, rules)
        return Piece(state.span, posts, closes, state.decided, rules, events, state.silent_until, self._synthetic)

    def _allowed(self, posts: pl.DataFrame, rules: Rules) -> pl.DataFrame:
        rules = replace(rules, blocked_authors=rules.blocked_authors + self.state.decisions.authors)
        if posts.is_empty() or not (dropped := dropped_by(posts, rules)).any():
            return posts
        allowed = posts.filter(~dropped)
        self.dropped += Counter({"blocked author": len(posts) - len(allowed)})
        return allowed


def split_by_text(piece: Piece, partitions: int) -> list[Piece]:
    """One piece for each partition. Copies of a text share a partition."""
    if piece.posts.is_empty() or partitions == 1:  # No fingerprint is needed, nor the compiled code that makes them.
        return split(piece, np.zeros(len(piece.posts), np.uint64), partitions)
    fingerprints = bare_texts(piece.posts["text"]).fingerprints
    places = piece.posts["place"].to_numpy().astype(np.uint64)
    return split(piece, np.where(fingerprints == 0, places, fingerprints), partitions)
