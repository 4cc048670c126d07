"""Gives a command to a pipeline, and waits to see it carried out."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass

import msgspec

from upwell.live.commands import Command
from upwell.model.errors import UpwellError
from upwell.stages.sequence import SequenceState
from upwell_services.kafka import agreement, topics
from upwell_services.kafka.link import CONNECT_SECONDS, Link
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Kafka, Serving
from upwell_services.kafka.transactions import Fenced
from upwell_services.listener.commands import COMMANDS, CommandFollower
from upwell_services.listener.journal import Journal, last_checkpoint

PATIENCE_SECONDS = 5
NOT_YET = "Stored. No listener has taken it yet; it takes effect when one does."


@dataclass(frozen=True)
class Outcome:
    number: int  # The command's offset.
    state: SequenceState | None  # The listener's, once it has carried the command out.


class Commander:
    def __init__(self, kafka: Kafka) -> None:
        self.link = link = Link(kafka)
        existing = link.patiently(lambda: link.admin.list_topics(timeout=CONNECT_SECONDS)).topics
        self.settings = agreement.agreed(link) if kafka.named("settings") in existing else {}
        if not {"window", "partitions"} <= self.settings.keys():
            raise UpwellError(
                f"no pipeline has been started under the prefix {kafka.topic_prefix!r}; check --topic-prefix"
            )

    def give(self, command: Command) -> Outcome:
        link, value = self.link, msgspec.json.encode(command)
        topics.create(link, {COMMANDS[0]: 1})
        # 1. Store the command. From here on it will be carried out, whatever becomes of this process.
        start, sender = link.end(COMMANDS), Sender(link)
        sender.write(COMMANDS[0], value)
        sender.flush()
        number = next(record.offset for record in link.scan(COMMANDS, start) if record.value == value)
        # 2. Wait for the listener's checkpoint to pass it.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (checkpoint := last_checkpoint(link)).commands <= number:
            if not checkpoint.awaits_listener:
                with suppress(Fenced):  # By a listener or another command, which then carries this one out.
                    self._stand_in()
                deadline = time.monotonic() + PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                return Outcome(number, None)
            time.sleep(0.1)
        return Outcome(number, checkpoint.sequence)

    def _stand_in(self) -> None:
        """Be the listener for one transaction, since the last one came to the end of its input and left."""
        journal = Journal(self.link, Serving(partitions=self.settings["partitions"]), self.settings["window"])
        if journal.checkpoint.awaits_listener:
            return
        rules = journal.checkpoint.rules
        journal.take_over()
        with closing(CommandFollower(journal)) as commands:
            journal.commit_last(commands.obey(rules) + commands.hasten(rules), rules)
        journal.trimming({})()
