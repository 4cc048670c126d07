"""The dead-letter topic, and the halt when too much goes there."""

import logging
import time
from collections.abc import Callable

import orjson

from upwell.model.errors import UpwellError
from upwell.model.posts import Rejected
from upwell_services.kafka.records import Record
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics

KEPT_CHARACTERS = 100_000  # Escaped, this still fits in a record.
FLOOD_SECONDS = 60
FLOOD_SHARE = 0.1

log = logging.getLogger("upwell")


def letter(service: str, rejected: Rejected) -> bytes:
    """A message of the dead-letter topic. `line` is the offset, for a record from Kafka."""
    metrics.DEAD_LETTERS.labels(service, rejected.reason).inc()
    texts = {"source": rejected.source, "detail": rejected.detail[:1000], "record": rejected.record[:KEPT_CHARACTERS]}
    message = {"schema": 1, "service": service, "reason": rejected.reason, "line": rejected.line}
    return orjson.dumps(message | {name: text.encode(errors="replace").decode() for name, text in texts.items()})


class Flood:
    """Halts a service when, within a minute, bad records pass both a limit and a tenth of all that it read."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._since, self._read, self._bad = time.monotonic(), 0, 0

    def count(self, topic: str, read: int, bad: int) -> None:
        if time.monotonic() - self._since > FLOOD_SECONDS:
            self._since, self._read, self._bad = time.monotonic(), 0, 0
        self._read += read
        self._bad += bad
        if bad and self._bad > max(self.limit, FLOOD_SHARE * self._read):
            raise UpwellError(
                f"halted: {self._bad} malformed records within a minute, the last in {topic}; "
                "stop what writes them, then start with a higher --poison-limit to get past them"
            )


class DeadLetters:
    def __init__(self, sender: Sender, service: str, limit: int) -> None:
        self.sender = sender
        self.service = service
        self._flood = Flood(limit)

    def offer(self, record: Record, to: Callable[[Record], object]) -> None:
        """Hand a record to its reader, and set it aside if that raises ValueError."""
        bad = False
        try:
            to(record)
        except ValueError as error:
            bad = True
            self.report(record, error)
        self._flood.count(self.sender.link.kafka.named(record.topic), 1, bad)

    def report(self, record: Record, error: ValueError) -> None:
        source = f"{self.sender.link.kafka.named(record.topic)}/{record.partition}"
        text = record.value[:KEPT_CHARACTERS].decode(errors="backslashreplace")
        rejected = Rejected(source, record.offset, "malformed", str(error), text)
        log.warning("set aside the record at offset %d of %s: %.200s", record.offset, source, error)
        self.sender.write("dead", letter(self.service, rejected), key=f"{source}/{record.offset}")
        self.sender.flush()
