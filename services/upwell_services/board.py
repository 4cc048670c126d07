"""The board service: feeds the page from the two output topics, and stores nothing."""

import logging
from collections.abc import Iterator
from typing import Any

from upwell.board.model import Board
from upwell.board.server import serving
from upwell.settings.board import BoardSettings
from upwell_services.kafka.outputs import OutputReader
from upwell_services.kafka.settings import Kafka
from upwell_services.runtime.lifecycle import Lifecycle

log = logging.getLogger("upwell")

# Enough to reach back to the best pair of the newest day, with up to 10,000 terms.
RELATIONS_READ = 100_000
MESSAGES_A_TURN = 1000


def _waiting(reader: OutputReader) -> Iterator[Any]:
    for _ in range(MESSAGES_A_TURN):
        if (message := reader.next(timeout=0.1)) is None:
            return
        yield message


def run(kafka: Kafka, board_settings: BoardSettings, lifecycle: Lifecycle) -> None:
    board = Board(board_settings)
    with (
        OutputReader(kafka, "bursts", last=board_settings.board_windows) as bursts,
        OutputReader(kafka, "relations", last=RELATIONS_READ) as relations,
        serving(board, board_settings) as url,
    ):
        log.info("the board is at %s", url)
        while not lifecycle.stopping.is_set():
            lifecycle.beat("board")
            for window in _waiting(bursts):
                board.add_window(window)
            board.add_relations(list(_waiting(relations)))
            if bursts.caught_up and relations.caught_up:
                lifecycle.ready("board")
