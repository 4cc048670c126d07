"""The commands topic: every operator's command, in order, for the active listener to carry out."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from upwell.live.commands import Command
from upwell.model.rules import Rules
from upwell_services.kafka.link import Link, check
from upwell_services.kafka.records import Record

if TYPE_CHECKING:
    from upwell.model.spans import Piece
    from upwell_services.listener.journal import Journal

COMMANDS = "commands", 0
STALLED_SECONDS = 2  # An event waits this long for the stream to pass its second.


def adjusted_values(link: Link) -> dict[str, list[Any]]:
    """Every value that `upwell adjust` has given each setting, as JSON has it."""
    values: dict[str, list[Any]] = {}
    for record in link.scan(COMMANDS):
        with suppress(ValueError):
            adjustments = msgspec.json.decode(record.value, type=Command).adjustments
            for name, value in msgspec.json.decode(msgspec.json.encode(adjustments)).items():
                values.setdefault(name, []).extend([] if value is None else [value])
    return values


class CommandFollower:
    """Gives new commands to an active journal's sequencer. The journal's next commit must hold the pieces."""

    def __init__(self, journal: "Journal") -> None:
        self._journal, self._link = journal, journal.link
        # Those that are already stored come before the first post.
        self._unread = list(self._link.scan(COMMANDS, journal.checkpoint.commands))
        start = self._unread[-1].offset + 1 if self._unread else journal.checkpoint.commands
        self._consumer = self._link.consumer("commands", {"fetch.wait.max.ms": 5000})
        self._consumer.assign([self._link.at(COMMANDS, start)])
        self._undecided: tuple[int, float] | None = None  # The second of some events, and since when they wait.

    def close(self) -> None:
        self._consumer.close()

    def obey(self, rules: Rules) -> list["Piece"]:
        """Carry out the commands that have come. Never waits."""
        journal, pieces = self._journal, []

        def carry_out(record: Record) -> None:
            command = msgspec.json.decode(record.value, type=Command)
            pieces.extend(journal.sequencer.obey(command, record.offset, rules))

        for record in self._arrived():
            journal.dead.offer(record, carry_out)
            journal.checkpoint.commands = record.offset + 1
        if pieces:
            since = self._undecided[1] if self._waiting() and self._undecided else time.monotonic()
            self._undecided = journal.sequencer.reached or 0, since
        is_stalled = self._undecided and time.monotonic() - self._undecided[1] > STALLED_SECONDS
        return pieces + self.hasten(rules) if is_stalled else pieces

    def hasten(self, rules: Rules) -> list["Piece"]:
        """Let the events take effect although the stream stands still."""
        waiting, self._undecided = self._waiting(), None
        return self._journal.sequencer.decide_now(rules) if waiting else []

    def _waiting(self) -> bool:
        return self._undecided is not None and self._undecided[0] > (self._journal.sequencer.state.decided or 0)

    def _arrived(self) -> list[Record]:
        records, self._unread = self._unread, []
        for message in self._consumer.consume(1000, 0):
            if error := message.error():
                check(error)
            else:
                records.append(Record.of(message, COMMANDS[0]))
        return records
