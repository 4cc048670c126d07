from collections import Counter

import pytest

from upwell.live.intake import Intake
from upwell.model.rules import Rules
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.stages.sequence import Sequencer


class Listener:
    """Steps an intake, and keeps what a real listener would store."""

    def __init__(self, window=60, state=None, seen=()):
        self.window = window
        self.sequencer = Sequencer(window, state)
        self.intake = Intake(Live(), Reading(), self.sequencer, seen)
        self.counted = []  # (text, start of its window)
        self.events = []  # (action, id, author, second)
        self.pieces = []
        self.seen = list(seen)
        self.cursors = {}
        self.rejected = []
        self.dropped = Counter()

    @property
    def texts(self):
        return [text for text, _ in self.counted]

    def step(self, arrivals):
        step = self.intake.step(arrivals, Rules())
        for piece in step.pieces:
            self.counted += [(text, number * self.window) for text, number in piece.posts["text", "window"].rows()]
            self.events += piece.events["action", "id", "author", "second"].rows()
        self.pieces += step.pieces
        self.seen += filter(None, [step.seen])
        self.cursors |= arrivals.cursors
        self.rejected += step.report.rejected
        self.dropped += step.report.dropped
        return step

    def restarted(self):
        return Listener(self.window, self.sequencer.state, self.seen)


@pytest.fixture(autouse=True)
def _take_arrivals_at_every_turn(monkeypatch):
    monkeypatch.setattr("upwell.live.merge.FEW_RECORDS", 0)


@pytest.fixture
def listener():
    return Listener()
