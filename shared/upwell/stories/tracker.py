"""The engine's arrays, and the calls into its compiled loops. Nothing here knows of text or messages."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from upwell.compiled import Array
from upwell.stories.appraisal import gather
from upwell.stories.bars import Bars
from upwell.stories.centres import CENTRE_WORDS, COMPARED_POSTS
from upwell.stories.memory import POSTS, empty_memory, second_of
from upwell.stories.rises import LEAST_VOICES
from upwell.stories.scan import DONE, PROPOSED, Arrivals, advance
from upwell.stories.seats import (
    JOINING,
    LEAST_QUIET,
    absorb,
    disown,
    new_workspace,
    next_ending,
    no_open_stories,
    note_told,
    vacate,
)

NEVER = 1 << 62

Run = tuple[int, int, int, int]  # A word's key, and the first second, last second and voices of its run of uses.


@dataclass(frozen=True)
class Rows:
    """An array, as the bytes of its rows that are not all zero."""

    numbers: np.ndarray
    data: np.ndarray


class Proposal(NamedTuple):
    """A rise that is worth a message. `seat` is that of its story, or -1 if it would begin one."""

    seat: int
    second: int
    evidence: float
    members: Array  # The numbers of its posts, newest first.
    shared: Array  # Rows of `SHARED_WORD`.
    main: Array  # The slots of the words that most of its posts have.
    lead: int  # The slot of its leading word.
    lead_score: float  # The evidence of its leading word alone.


class Tracker:
    def __init__(self, stored: list[Rows]) -> None:
        self.memory, self.stories, self._work = empty_memory(), no_open_stories(), new_workspace()
        self._joinings: list[Array] = []
        self.runs: list[Run] = []  # Those reported since this was last emptied.
        self.row = 0  # The first of the arrivals that is not taken yet.
        for array, rows in zip([*self.memory, *self.stories], stored, strict=False):
            array[rows.numbers] = rows.data.view(array.dtype)

    def to_store(self) -> list[Rows]:
        stored = []
        for array in [*self.memory, *self.stories]:
            cells = array.view(f"u{8 if array.itemsize % 8 == 0 else 4}").reshape(len(array), -1)
            numbers = np.flatnonzero(np.bitwise_or.reduce(cells, axis=1)).astype(np.int32)
            stored.append(Rows(numbers, cells.take(numbers, axis=0).ravel().view(np.uint8)))
        return stored

    def next_proposal(self, arrivals: Arrivals, seconds: tuple[int, int, int], bars: Bars) -> Proposal | None:
        """Go on through the arrivals, as far as `scan.advance` may with these `seconds`."""
        while True:
            self.row, why = advance(self.memory, self.stories, self._work, arrivals, self.row, seconds, bars)
            self._empty_logs()
            if why == DONE:
                return None
            if why == PROPOSED:
                return self._proposal()

    def seat_new_story(self, proposal: Proposal, seat: int, number: int, began: int) -> None:
        second, first_post = proposal.second, proposal.members[-1]
        self.stories.seats[seat] = (number, 0, began, first_post, second + LEAST_QUIET, second, 0, second, 0, 0, 0.0)

    def accept(self, proposal: Proposal, seat: int) -> None:
        """Make a rise that is told part of its story, and raise the bar for the next message."""
        memory, stories, second = self.memory, self.stories, proposal.second
        absorb(memory, stories, self._work, seat, proposal.members, proposal.shared, second, True)
        note_told(memory, stories, seat, proposal.main, second)
        self._empty_logs()

    def disown(self, proposal: Proposal) -> None:
        """Take a rise's words out of its story, whose posts then no longer join it."""
        disown(self.memory.words, self.stories, proposal.seat, proposal.main)

    def run_of(self, slot: int, second: int) -> Run:
        word = self.memory.words[slot]
        return int(self.memory.keys[slot]), second_of(self.memory, word["run_from"]), second, int(word["run"])

    def vacate(self, seat: int) -> None:
        vacate(self.memory.words, self.stories, seat)

    def free_seat(self) -> int | None:
        seat = int(self.stories.seats["story"].argmin())
        return None if self.stories.seats["story"][seat] else seat

    def next_ending(self) -> tuple[int, int]:
        """The second at which the next story ends, and its seat."""
        return next_ending(self.stories.seats, NEVER)

    def centre(self, seat: int) -> Array:
        return self.stories.centres[seat * CENTRE_WORDS : (seat + 1) * CENTRE_WORDS]

    def weights(self, rows: Array) -> dict[int, float]:
        """The `weight` of each row's `word`, by the word's key."""
        rows = rows[rows["weight"] > 0]
        return dict(zip(self.memory.keys[rows["word"]].tolist(), rows["weight"].tolist(), strict=True))

    def held(self) -> Array:
        """The posts that are still held, oldest first."""
        return self.memory.posts[np.arange(self.memory.clock["oldest"][0], self.memory.clock["post"][0]) % POSTS]

    def oldest_place(self) -> int:
        return int(self.memory.posts["place"][self.memory.clock["oldest"][0] % POSTS])

    def places(self, proposal: Proposal) -> Array:
        """Those of its posts, oldest first. An update leaves out what its story's last message knew, if it can."""
        members = proposal.members
        if proposal.seat >= 0:
            members = members[: max((members >= self.stories.seats["told_post"][proposal.seat]).sum(), LEAST_VOICES)]
        return self.memory.posts["place"][members[::-1] % POSTS]

    def take_joinings(self) -> Array:
        joinings, self._joinings = self._joinings, []
        return np.frombuffer(b"".join(each.tobytes() for each in joinings), JOINING)

    def _proposal(self) -> Proposal:
        memory, work = self.memory, self._work
        row, seat, evidence, second = work.proposal[0].item()
        size, sharing, _ = gather(memory, work, self.stories.rises[row])
        if size == len(work.found):  # It has more voices than an appraisal needs, and the story must count them all.
            work = work._replace(found=np.zeros(POSTS, np.int64), seen=np.zeros(2 * POSTS, np.uint32))
            size, sharing, _ = gather(memory, work, self.stories.rises[row])
        shared, rise = work.shared[:sharing].copy(), self.stories.rises[row]
        main = shared["word"][2 * shared["posts"] >= min(size, COMPARED_POSTS)]
        return Proposal(seat, second, evidence, work.found[:size].copy(), shared, main, rise["word"], rise["score"])

    def _empty_logs(self) -> None:
        joined, ran = self._work.logged.tolist()
        self._joinings += [self._work.joinings[:joined].copy()] if joined else []
        self.runs += self._work.runs[:ran].tolist()
        self._work.logged[:] = 0
