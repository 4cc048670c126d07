"""The board service: feeds the page from the output topics, and stores nothing."""

import logging
from functools import partial

from upwell.board.keyword_counts import Count
from upwell.board.model import Board
from upwell.board.server import serving
from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings
from upwell_services.kafka.link import Link
from upwell_services.kafka.outputs import OutputReader
from upwell_services.kafka.settings import Kafka
from upwell_services.listener.showing import showing
from upwell_services.runtime.lifecycle import Lifecycle

log = logging.getLogger("upwell")

# Enough to reach back to the best pair of the newest day, with up to 10,000 terms.
RELATIONS_READ = 100_000
PAUSE_SECONDS = 0.2


def _history(link: Link, term: str) -> list[Count]:
    # It loads the tokeniser, whose memory a board on which nobody clicks need not spend.
    from upwell_services.ranker.history import HistoryReader

    try:
        counts = HistoryReader(link).counts(term)
    except UpwellError as error:
        log.warning("a keyword's chart has only the windows that list it: %s", error)
        return []
    return [(start, count.voices, count.expected) for start, count in counts.items() if count]


def run(kafka: Kafka, board_settings: BoardSettings, lifecycle: Lifecycle) -> None:
    board = Board(board_settings, showing(kafka), partial(_history, Link(kafka, lifecycle.stopping)))
    with (
        OutputReader(kafka, "stories") as stories,
        OutputReader(kafka, "bursts", last=board_settings.board_windows) as bursts,
        OutputReader(kafka, "relations", last=RELATIONS_READ) as relations,
    ):

        def catch_up() -> None:
            lifecycle.beat("board")
            for reader, add in (stories, board.add_story), (bursts, board.add_window):
                for message in reader.arrived():
                    add(message)
                    lifecycle.beat("board")
            board.add_relations(list(relations.arrived()))

        # Until all is read, the page would show old stories as running, and text that has been withdrawn since.
        catch_up()
        with serving(board, board_settings) as url:
            log.info("the board is at %s", url)
            lifecycle.ready("board")
            while not lifecycle.stopping.wait(PAUSE_SECONDS):
                catch_up()
