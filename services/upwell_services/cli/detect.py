"""`upwell detect`."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.cli.options import option, settings
from upwell_services.runtime.reading_meter import ReadingMeter, by_reason, say
from upwell_services.runtime.tuning import return_free_memory

if TYPE_CHECKING:
    from upwell.model.messages import Window
    from upwell.model.posts import Batch
    from upwell.model.spans import Piece
    from upwell.stages.sequence import Sequencer

Output = Callable[["Window"], object]

LARGE_WINDOW = 150_000  # Posts.


@click.command()
@click.argument("files", nargs=-1)
@option("format", type=click.Choice(["table", "jsonl"]), default="table", show_default=True, help="How to print.")
@option("report", type=click.Path(path_type=Path), metavar="FILE.html", help="Also write the run as one web page.")
@option("board", is_flag=True, help="Also serve the live board, until Ctrl-C.")
@settings(Ranking, Filtering, WordLists, Reading, Live, BoardSettings)
def detect(
    files: tuple[str, ...],
    format: str,
    report: Path | None,
    board: bool,
    ranking: Ranking,
    filtering: Filtering,
    word_lists: WordLists,
    reading: Reading,
    live: Live,
    board_settings: BoardSettings,
) -> None:
    """Find bursts in FILES (- is standard input) or a --source, with no broker."""
    if bool(files) == bool(live.source):
        raise UpwellError("give either files of posts or a --source; try `upwell detect --source demo`")

    batches = _start_reading(files, reading) if files else None

    from upwell.output.advice import Outcome
    from upwell.stages.filter import Filter
    from upwell.stages.pipeline import closed_spans, ranked
    from upwell.stages.sequence import Sequencer

    logging.basicConfig(format="%(message)s")
    logging.getLogger("upwell").setLevel(logging.INFO)
    sequencer, post_filter = Sequencer(ranking.window, synthetic="demo" in live.source), Filter(filtering)
    meter, outcome = ReadingMeter(), Outcome(ranking.window)
    pieces = _pieces(batches, live, reading, word_lists, sequencer, meter)

    def summarise() -> None:
        dropped = meter.dropped + sequencer.dropped + post_filter.dropped
        say(
            f"Read {meter.posts + meter.dropped.total():,} records, dropped {by_reason(dropped)}, "
            f"counted {outcome.posts:,} posts in {outcome.windows:,} windows."
        )

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the report is finished.
    with ExitStack() as staying:
        with ExitStack() as running:
            outputs = [outcome.add, _printer(format)]
            outputs += [_report(running, report)] if report else []
            outputs += [_board(staying, board_settings)] if board else []
            try:
                _write(ranked(closed_spans(pieces, post_filter), ranking), outputs)
            except KeyboardInterrupt:
                say("Stopped; the open window was not counted.")
                summarise()
                raise
        summarise()
        if advice := outcome.advice():
            say(advice)
        if board:
            say("The board stays up until Ctrl-C.")
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(0.2)


def _write(spans: Iterable[list["Window"]], outputs: list[Output]) -> None:
    for windows in spans:
        for window in windows:
            for output in outputs:
                output(window)
        sys.stdout.flush()
        if any(window["posts"] > LARGE_WINDOW for window in windows):
            return_free_memory()


def _start_reading(files: tuple[str, ...], reading: Reading) -> Iterator["Batch"]:
    """Files are read and ordered while the compiled code loads."""
    from upwell.reading import read_in_order
    from upwell.stages.background import in_background

    return in_background(read_in_order(files, reading, growth=2))


def _pieces(
    batches: Iterator["Batch"] | None,
    live: Live,
    reading: Reading,
    word_lists: WordLists,
    sequencer: "Sequencer",
    meter: ReadingMeter,
) -> Iterator["Piece"]:
    from upwell.stages.pipeline import sequenced
    from upwell.text.rule_files import RuleFiles

    rule_files = RuleFiles(word_lists)
    if batches:
        return sequenced(meter.watch(batches), sequencer, rule_files)
    if "demo" in live.source:
        say("The demo stream is synthetic: its posts, authors and events are made up.")
    if live.source == ("demo",):
        from upwell.live.demo_stream import demo_batches

        return sequenced(meter.watch(demo_batches()), sequencer, rule_files)

    from upwell.live.intake import live_pieces

    return live_pieces(live, reading, sequencer, rule_files, meter.add)


def _printer(format: str) -> Output:
    import orjson

    from upwell.output.window_table import window_table

    if format == "jsonl":
        return lambda window: sys.stdout.buffer.write(orjson.dumps(window, option=orjson.OPT_APPEND_NEWLINE))
    return lambda window: sys.stdout.buffer.write(f"{window_table(window)}\n".encode())


def _report(stack: ExitStack, path: Path) -> Output:
    from upwell.board.report import reporting

    return stack.enter_context(reporting(path)).add_window


def _board(stack: ExitStack, board_settings: BoardSettings) -> Output:
    from upwell.board.model import Board
    from upwell.board.server import serving

    board = Board(keep=board_settings.board_windows)
    say(f"The board is at {stack.enter_context(serving(board, board_settings))}")
    return board.add_window
