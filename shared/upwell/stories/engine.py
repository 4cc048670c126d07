"""The story engine: clean pieces in, in stream order; story messages out."""

import re
from collections import deque
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, values
from upwell.model.rules import Adjustments, Rules
from upwell.model.spans import Piece
from upwell.scoring.habits import Habits, HabitsState
from upwell.settings.detection import StorySettings
from upwell.stories.archive import Archive, Told
from upwell.stories.bars import Bars
from upwell.stories.recent_posts import RecentPosts, Withdrawals
from upwell.stories.scan import Arrivals
from upwell.stories.tracker import NEVER, Proposal, Rows, Tracker
from upwell.stories.words import Words
from upwell.stories.writer import MessageWriter, Thread
from upwell.text.tokenised_span import TokenisedPosts

BARS = Bars()
_HAS_A_LETTER = re.compile(r"[^\W\d_]")

Event = tuple[int, str, str | None, str | None]  # Its second, action, id and author.


@dataclass(frozen=True)
class EngineState:
    arrays: list[Rows] = field(default_factory=list)
    posts: pl.DataFrame = field(default_factory=pl.DataFrame)
    withdrawals: Withdrawals = field(default_factory=Withdrawals)
    archive: list[Told] = field(default_factory=list)
    threads: list[tuple[int, Thread]] = field(default_factory=list)
    habits: HabitsState = field(default_factory=HabitsState)
    events: list[Event] = field(default_factory=list)  # Those whose second is not over yet.
    rules: Rules = field(default_factory=Rules)
    stories: int = 0  # How many there have been.
    decided: int = -NEVER


class News(NamedTuple):
    """What a piece gave: messages with the second at which each was sent, and rows of `JOINING`."""

    told: list[tuple[int, Told]]
    joinings: Array


class StoryEngine:
    """Its messages do not depend on where the stream is cut into pieces, or on the size of the windows."""

    def __init__(self, settings: StorySettings, state: EngineState | None = None) -> None:
        state = state or EngineState()
        self._settings, self._stories, self._decided = settings, state.stories, state.decided
        self._tracker, self._habits = Tracker(state.arrays), Habits(state.habits)
        self._recent, self._archive = RecentPosts(state.posts, deepcopy(state.withdrawals)), Archive(state.archive)
        self._writer = MessageWriter(self._tracker, self._recent, self._archive, deepcopy(dict(state.threads)))
        self._writer.rules, self._events = state.rules, deque(state.events)

    @property
    def state(self) -> EngineState:
        withdrawals = self._recent.withdrawals
        return EngineState(
            self._tracker.to_store(),
            self._recent.to_store(self._tracker.held()["place"]),
            Withdrawals(withdrawals.posts.copy(), withdrawals.authors.copy()),
            list(self._archive),
            deepcopy(list(self._writer.threads.items())),
            self._habits.state,
            list(self._events),
            self._writer.rules,
            self._stories,
            self._decided,
        )

    def voices_so_far(self) -> dict[str, int]:
        """Those of each open story."""
        voices = self._tracker.stories.seats["voices"].tolist()
        return {thread.first["story"]: voices[seat] for seat, thread in self._writer.threads.items()}

    def take(self, piece: Piece, tokenised: TokenisedPosts, discounted: Array, words: Words) -> News:
        """Take a piece's posts and events, and decide every second that is over."""
        self._follow_rules(piece.rules)
        self._writer.synthetic = piece.synthetic
        arrivals = self._arrivals(piece.posts, discounted, words)
        self._recent.add(piece.posts, tokenised.tokens, words, arrivals.passed_over)
        for second, action, name, author in piece.events.select("second", "action", "id", "author").iter_rows():
            self._events.append((max(second, self._decided + 1), action, name, author))
        known = [self._decided, -NEVER if piece.decided is None else piece.decided, *(arrivals.seconds[-1:] - 1)]
        self._decided = int(max(known))
        self._run(arrivals, -NEVER if piece.silent_until is None else piece.silent_until)
        self._recent.forget_before(self._tracker.oldest_place())
        told, self._writer.sent = self._writer.sent, []
        return News(told, self._tracker.take_joinings())

    def _follow_rules(self, rules: Rules) -> None:
        before, self._writer.rules = self._writer.rules, rules
        if rules != before:
            self._recent.forget_tokens()
            if _block_list(rules) != _block_list(before):
                self._writer.apply_block_list(self._decided + 1)

    def _arrivals(self, posts: pl.DataFrame, discounted: Array, words: Words) -> Arrivals:
        return Arrivals(
            words,
            discounted | words.blocked,  # Or a blocked story would come back under its other words.
            frozen(np.maximum(np.maximum.accumulate(posts["second"].to_numpy()), self._decided + 1)),
            values(posts["window"]),
            values(posts["place"]),
            values(posts["voice"]),
            values(posts["language"]),
            values(posts["text"].str.starts_with("@")),
            values(posts["text"].str.len_bytes()),
        )

    def _run(self, arrivals: Arrivals, silent_until: int) -> None:
        """In each second the posts come first, then the events, then the endings, and last what is told."""
        tracker, events = self._tracker, self._events
        sensitivity = self._writer.rules.adjustments.applied_to(self._settings).sensitivity
        bars, tracker.row = BARS._replace(evidence=BARS.evidence / sensitivity), 0
        while True:
            pause = min(events[0][0] if events else NEVER, tracker.next_ending()[0])
            proposal = tracker.next_proposal(arrivals, (silent_until, min(pause - 1, self._decided), pause), bars)
            for run in tracker.runs:
                self._habits.note(*run)
            tracker.runs.clear()
            if proposal:
                self._consider(proposal)
            elif pause > self._decided:
                return
            else:
                while events and events[0][0] == pause:
                    self._writer.act(*events.popleft()[1:], pause)
                while (ending := tracker.next_ending())[0] <= pause:
                    self._writer.end(ending[1], pause)

    def _consider(self, proposal: Proposal) -> None:
        """Tell a proposal, unless it is a habit or cannot be shown. Then it comes again when its word is used again."""
        tracker, writer, is_new = self._tracker, self._writer, proposal.seat < 0
        if self._is_habit(proposal.lead, proposal.second):
            if not is_new:
                tracker.disown(proposal)
            return
        # Among a habit's posts some word will rise by chance, and the habit's own words must not vouch for it.
        if proposal.lead_score < BARS.evidence and any(self._is_habit(slot, proposal.second) for slot in proposal.main):
            return
        wording = writer.wording(tracker.places(proposal), tracker.weights(proposal.shared))
        known = {} if is_new else tracker.weights((centre := tracker.centre(proposal.seat))[centre["told_at"] > -NEVER])
        if not wording or not (keywords := wording.keywords(known)):
            return
        if not is_new:
            writer.update(proposal, wording, keywords)
        elif (twin := writer.seat_of_twin(keywords)) is not None:
            tracker.accept(proposal, twin)
        elif any(map(_HAS_A_LETTER.search, keywords)):
            if (seat := tracker.free_seat()) is None:
                writer.end(seat := tracker.next_ending()[1], proposal.second)
            self._stories += 1
            writer.begin(proposal, seat, self._stories, wording, keywords)

    def _is_habit(self, slot: int, second: int) -> bool:
        return self._habits.is_usual(*self._tracker.run_of(slot, second))


def _block_list(rules: Rules) -> Rules:
    return replace(rules, stopwords=(), adjustments=Adjustments())
