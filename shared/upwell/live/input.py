"""The input of one process: files, live sources, or the files first and then the sources.

Its imports are light, so that the files are read and ordered while the caller loads the compiled code.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from upwell.live import starting
from upwell.live.feed import Feed, log
from upwell.live.fingerprints import fingerprint
from upwell.live.memory import Seen
from upwell.model import wire
from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA, Batch
from upwell.model.rules import Rules
from upwell.reading import read_in_order
from upwell.settings.detection import WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.stages.background import in_background
from upwell.text.rule_files import RuleFiles

if TYPE_CHECKING:
    from upwell.model.spans import Piece
    from upwell.stages.sequence import Sequencer

Item = TypeVar("Item")
Report = Callable[[Batch], object]

AFRESH = "start afresh with another --state"


@wire.tagged("InputState")
@dataclass(frozen=True)
class InputState:
    """How far the inputs of a stream have been read."""

    cursors: dict[str, str] = field(default_factory=dict)  # By live source.
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # By fingerprint: rows and bad records taken.
    seen: list[Seen] = field(default_factory=list)
    # The posts that files have put in the open window, which an overlapping export repeats.
    in_open_window: pl.DataFrame = field(default_factory=lambda: SCHEMA.to_frame().select("id", "created_at", "author"))


class Input:
    """With a `state` the stream goes on from it, and its last window stays open for the next input."""

    def __init__(
        self,
        files: Sequence[str],
        live: Live,
        reading: Reading,
        word_lists: WordLists,
        state: InputState | None = None,
    ) -> None:
        self.synthetic = "demo" in live.source
        if not (files or live.source):
            raise UpwellError("give files of posts, a --source or both; try `upwell stories --source demo`")
        if self.synthetic and state:
            raise UpwellError("the demo's generated posts cannot be kept in a --state")
        starting.check_sources(files, live)
        self.state = state or InputState()
        self._files, self._live, self._reading = files, live, reading
        self._keep_open = bool(state)
        self._outlasts_files = bool(state or live.source)
        self._stopped = threading.Event()
        self._rules: Callable[[], Rules] = RuleFiles(word_lists).current
        self._fingerprint = fingerprint(files, reading) if state else ""
        self._batches: Iterator[Batch] = iter(())
        if files:
            self._batches = in_background(read_in_order(files, reading, growth=2, keyed=self._outlasts_files))
        # Rewrites a story message or a window for showing.
        self.shown: Callable[[Any], Any] = lambda message: message
        if "bluesky" in live.source:
            from upwell.live.profiles import BlockedByHandle, Profiles

            profiles = Profiles(live.bluesky_api_url)
            self.shown, self._rules = profiles.shown, BlockedByHandle(self._rules, profiles)

    def pieces(self, sequencer: "Sequencer", report: Report = lambda _: None) -> Iterator[list["Piece"]]:
        """The pieces of each step. Between steps, `state` and the sequencer's state match all that has been given."""
        yield from self._steps(sequencer, report)
        if not (self._keep_open or self._stopped.is_set()):
            yield sequencer.finish(self._rules())

    def stop(self) -> None:
        """End `pieces` after the step in hand, with the window left open. A signal handler may call this."""
        self._stopped.set()

    def _steps(self, sequencer: "Sequencer", report: Report) -> Iterator[list["Piece"]]:
        if self.synthetic:
            from upwell.live.demo_stream import demo_batches

            log.info("The demo stream is synthetic: its posts, authors and events are made up.")
            yield from self._whole(demo_batches(), sequencer, report)
            return
        feeds = self._feeds(sequencer) if self._live.source else []  # Their settings are checked before files are read.
        if self._files and self._outlasts_files:
            yield from self._history(sequencer, report)
        else:
            yield from self._whole(self._batches, sequencer, report)
        if feeds and not self._stopped.is_set():
            yield from self._listen(feeds, sequencer, report)

    def _feeds(self, sequencer: "Sequencer") -> list[Feed]:
        from upwell.live.sources import make_feeds

        starting.check_not_ahead(self._live, sequencer, AFRESH)
        return make_feeds(self._live, history_start=lambda: starting.history_start(self._live, sequencer))

    def _until_stopped(self, items: Iterable[Item]) -> Iterator[Item]:
        return takewhile(lambda _: not self._stopped.is_set(), items)

    def _whole(self, batches: Iterable[Batch], sequencer: "Sequencer", report: Report) -> Iterator[list["Piece"]]:
        for batch in self._until_stopped(batches):
            report(batch)
            yield sequencer.add(batch.posts, self._rules())

    def _history(self, sequencer: "Sequencer", report: Report) -> Iterator[list["Piece"]]:
        from upwell.live.files import FileIntake

        intake = FileIntake(self._files, self._fingerprint, sequencer, self._live)
        intake.recall(self.state.seen)
        if self.state.files.keys() - {self._fingerprint}:
            intake.in_open_window = self.state.in_open_window
        for whole in self._until_stopped(self._batches):
            taken, span = dict(self.state.files), sequencer.state.span
            report(batch := intake.sift(whole, taken))
            pieces = sequencer.add(batch.posts, self._rules())
            held = self.state.in_open_window if sequencer.state.span == span else self.state.in_open_window.clear()
            held = pl.concat([held, *(piece.posts[held.columns] for piece in pieces[-1:])])
            # An input that is refused whole is not remembered, so that it is refused again.
            files = taken if intake.reaches_open_window else self.state.files
            self.state = replace(self.state, files=files, in_open_window=held)
            yield pieces
        if self._stopped.is_set():
            return
        intake.conclude("were left out", AFRESH, must_count=not self._live.source)
        seen = [each for each in self.state.seen if not intake.is_outdated(each)] + intake.last_ids()
        self.state = replace(self.state, cursors=intake.cursors_after(self.state.cursors), seen=seen)

    def _listen(self, feeds: list[Feed], sequencer: "Sequencer", report: Report) -> Iterator[list["Piece"]]:
        from upwell.live.intake import Intake
        from upwell.live.merge import merged

        starting.learn_first(self._live, sequencer)
        intake = Intake(self._live, self._reading, sequencer, self.state.seen)
        with merged(feeds, self.state.cursors, stopping=self._stopped) as stream:
            for arrivals in stream:
                step = intake.step(arrivals, self._rules())
                if arrivals.deliveries:
                    report(step.report)
                self.state = replace(self.state, cursors=self.state.cursors | arrivals.cursors, seen=intake.remembered)
                yield step.pieces
                step.acknowledge()
