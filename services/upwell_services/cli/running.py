"""What `stories` and `detect` share: one pipeline run in this process, with its report, board and saved state."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from upwell.model.errors import UpwellError
from upwell.model.rules import Adjustments, Rules
from upwell.model.windows import format_window
from upwell.settings.board import BoardSettings
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.cli.options import Command, option
from upwell_services.runtime.reading_meter import ReadingMeter, by_reason, say
from upwell_services.runtime.tuning import LARGE_WINDOW, return_free_memory

if TYPE_CHECKING:
    from upwell.model.spans import Piece
    from upwell.stages.pipeline import Results
    from upwell.stages.saving import Saved

SAVE_SECONDS = 60


def run_options(command: Command) -> Command:
    path = click.Path(path_type=Path, dir_okay=False)
    for decorate in (
        option("state", type=path, metavar="FILE", help="Go on from this file if it exists, and save to it."),
        option("board", is_flag=True, help="Also serve the live board, until Ctrl-C."),
        option("report", type=path, metavar="FILE.html", help="Also write the run as one web page."),
        option("format", type=click.Choice(["table", "jsonl", "csv"]), default="table", help="How to print."),
        click.argument("files", nargs=-1),
    ):
        command = decorate(command)
    return command


@dataclass(frozen=True)
class Given:
    files: tuple[str, ...]
    report: Path | None
    board: bool
    state: Path | None
    filtering: Filtering
    word_lists: WordLists
    reading: Reading
    live: Live
    board_settings: BoardSettings


class Run:
    """Use it in a `with` statement, at whose end the report is finished and the board stays up."""

    def __init__(self, given: Given, ranking: Ranking, windows: bool) -> None:
        from upwell.live.input import Input, InputState

        if given.board_settings.reviewed and (given.board or given.report):
            raise UpwellError("--reviewed needs a pipeline on Kafka, which holds the approvals; use `upwell serve`")
        logging.basicConfig(format="%(message)s")
        logging.getLogger("upwell").setLevel(logging.INFO)
        saved = _load(given.state) if given.state else None
        if saved:
            if not windows and saved.ranking.score != ranking.score:
                raise UpwellError(f"{given.state} was saved with --score {saved.ranking.score}, which has no stories")
            if not windows:  # `stories` has no flags for the keyword lists.
                ranking = replace(_in_force(saved)[0], sensitivity=ranking.sensitivity)
            _check_fits(saved, given, ranking)
        inputs = saved.inputs if saved else InputState() if given.state else None
        self.input = Input(given.files, given.live, given.reading, given.word_lists, inputs)

        from upwell.stages.pipeline import Pipeline  # Only now, so that the files are read while this loads.

        windows = windows or bool(given.report or given.board or given.state)
        self._started_with = (saved.ranking, saved.filtering) if saved else (ranking, given.filtering)
        state = saved.pipeline if saved else None
        self.pipeline = Pipeline(*self._started_with, state, self.input.synthetic, windows)
        if saved and _in_force(saved) != (ranking, given.filtering):
            self._adjust(vars(ranking) | vars(given.filtering))
        self._given, self._meter = given, ReadingMeter()
        self._running, self._staying = ExitStack(), ExitStack()
        self._pages: list[Any] = []
        self.resumed, self.stopped, self._all_saved = bool(saved), False, False

    def __enter__(self) -> "Run":
        if self._given.state or self._given.live.source:  # What has been read is then still counted.
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, self._stop)
        else:
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the report is finished.
        if self._given.report:
            from upwell.board.report import reporting

            self._pages.append(self._running.enter_context(reporting(self._given.report)))
        if self._given.board:
            from upwell.board.model import Board
            from upwell.board.server import serving

            self._pages.append(board := Board(self._given.board_settings))
            say(f"The board is at {self._staying.enter_context(serving(board, self._given.board_settings))}")
        return self

    def __exit__(self, *error: Any) -> None:
        with self._staying:
            if self.stopped and not error[0]:
                self._running.__exit__(KeyboardInterrupt, KeyboardInterrupt(), None)  # A report says that it is cut.
                if self._all_saved and self._given.live.source:  # That is how a live run ends well.
                    return
                raise KeyboardInterrupt
            self._running.__exit__(*error)
            if self._given.board and not error[0]:
                with suppress(KeyboardInterrupt):
                    say("The board stays up until Ctrl-C.")
                    while True:
                        time.sleep(0.2)

    def results(self, counted: Callable[[], str], until: int | None = None) -> Iterator["Results"]:
        """Each step's results, fit for showing, until the input ends or the run is `stopped` by a signal.

        `counted` gives the words that end the summary on standard error, such as "told 3 stories".
        """
        try:
            for results in self._steps(until):
                shown = type(results)(*(list(map(self.input.shown, messages)) for messages in results))
                for page in self._pages:
                    for message in shown.stories:
                        page.add_story(message)
                    for window in shown.windows:
                        page.add_window(window)
                yield shown
                if any(window["posts"] > LARGE_WINDOW for window in shown.windows):
                    return_free_memory()
        except (KeyboardInterrupt, SystemError) as error:
            if not _is_interrupt(error):
                raise
            self.stopped = True
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, signal.default_int_handler)
        if self.stopped and not self._all_saved:
            say("Stopped; the open window was not counted.")
        self._summarise(counted())

    def write(self, output: bytes) -> None:
        """If nobody reads the output any longer, a report or a board is still finished. A state is not saved."""
        try:
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
        except BrokenPipeError:
            if not self._pages:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def _steps(self, until: int | None) -> Iterator["Results"]:
        from upwell.stages.streaming import up_to

        steps = self.input.pieces(self.pipeline.sequencer, self._meter.add)
        if not self._given.state:
            yield from self.pipeline.run(up_to(chain.from_iterable(steps), until))
            return
        ended = False

        def for_a_while() -> Iterator["Piece"]:
            nonlocal ended
            started = time.monotonic()
            for step in steps:
                yield from step
                if time.monotonic() - started > SAVE_SECONDS:
                    return
            ended = True

        while not ended:
            yield from self.pipeline.run(for_a_while())
            self._save(self._given.state)  # After the results are out, so that a crash can repeat one but lose none.
        self._all_saved = True
        saved = "Stopped, and saved" if self.stopped else "Saved"
        say(f"{saved} to {self._given.state}. The last window and second stay open for the next run.")

    def _adjust(self, wanted: dict[str, Any]) -> None:
        """As `upwell adjust` does, since the open window must end under the settings that it began with."""
        from upwell.live import commands

        adjustments = Adjustments(**{field.name: wanted[field.name] for field in fields(Adjustments)})
        self.pipeline.sequencer.obey(commands.Command(commands.ADJUST, adjustments=adjustments), 0, Rules())
        say("The settings differ from the last run's. They apply from the next window.")

    def _stop(self, number: int, _: object) -> None:
        self.stopped = True
        self.input.stop()
        signal.signal(number, signal.default_int_handler)  # A second signal does not wait.

    def _save(self, path: Path) -> None:
        from upwell.stages import saving

        saving.save(path, saving.Saved(*self._started_with, {}, self.pipeline.state, self.input.state))

    def _summarise(self, counted: str) -> None:
        meter = self._meter
        dropped = meter.dropped + self.pipeline.sequencer.dropped + self.pipeline.filter.dropped
        say(f"Read {meter.posts + meter.dropped.total():,} records, dropped {by_reason(dropped)}, {counted}.")
        meter.say_notes()


def _is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C during a call into compiled code can come out as the cause of a SystemError."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__cause__))


def _load(path: Path) -> "Saved | None":
    from upwell.stages import saving

    if not os.access(path.parent, os.W_OK):
        raise UpwellError(f"--state cannot be saved: the folder {path.parent} is missing or read-only")
    return saving.load(path) if path.exists() else None


def _in_force(saved: "Saved") -> tuple[Ranking, Filtering]:
    """The settings of the last run."""
    adjustments = saved.pipeline.sequence.decisions.applied_to(Rules(), sys.maxsize).adjustments
    return adjustments.applied_to(saved.ranking), adjustments.applied_to(saved.filtering)


def _check_fits(saved: "Saved", given: Given, ranking: Ranking) -> None:
    """Refuses the settings that change what the saved counts mean."""
    for flag, before, now in (
        ("--window", format_window(saved.ranking.window), format_window(ranking.window)),
        ("--score", saved.ranking.score, ranking.score),
        ("--detector", saved.filtering.detector, given.filtering.detector),
    ):
        if before != now:
            remedy = "give the same, or start afresh with another --state"
            raise UpwellError(f"{given.state} was saved with {flag} {before}; {remedy}")
