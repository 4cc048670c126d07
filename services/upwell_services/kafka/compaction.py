"""Sees that compaction removes replaced text from the stories topic, and only that. Readers expect repeats.

Compaction keeps the last record of each id. A paused merge that wakes can write a message after its revision, so the
revision is then sent again. And Kafka compacts only closed segments, which it closes only at a write, so when the
topic has been quiet for a while its last message is sent again.
"""

import time
from contextlib import suppress

import msgspec

from upwell_services.kafka.link import Link
from upwell_services.kafka.records import Record
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.topics import COMPACTION_LAG_MS

STORIES = "stories", 0
CLOSER = b"closes a segment"  # The header of a message that was sent again for that purpose.
LOOK_SECONDS = 60


class _Revised(msgspec.Struct):
    revision: int = 0


class Compaction:
    """Any number of these can run. If one's repeat overtakes a newer revision, the next look puts that right."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.last: Record | None = None
        self.highest: dict[bytes, tuple[int, int]] = {}  # By the id of a revised message: its revision and offset.

    def run(self) -> None:
        while not self.link.stopping.wait(LOOK_SECONDS):
            self.look()

    def look(self) -> None:
        overtaken = self._read_on()
        if not overtaken and not self._is_quiet():
            return
        sender = Sender(self.link)
        for key in overtaken:
            revision = next(self.link.scan(STORIES, self.highest[key][1]), None)
            if revision and revision.key == key:
                # With its first timestamp it closes no segment, and so is compacted along with the stale message.
                sender.write(STORIES[0], revision.value, key=key, timestamp=revision.timestamp_ms / 1000)
        if self.last and not overtaken:
            sender.write(STORIES[0], self.last.value, key=self.last.key, header=CLOSER)
        sender.flush()

    def _read_on(self) -> set[bytes]:
        """The ids whose last record is not their highest revision."""
        overtaken = set()
        start = self.last.offset + 1 if self.last else 0
        for record in self.link.scan(STORIES, start) if start < self.link.end(STORIES) else ():
            self.last, revision = record, 0
            with suppress(ValueError):
                revision = msgspec.json.decode(record.value, type=_Revised).revision
            if revision < self.highest.get(record.key, (0, 0))[0]:
                overtaken.add(record.key)
            elif revision:
                overtaken.discard(record.key)
                self.highest[record.key] = revision, record.offset
        return overtaken

    def _is_quiet(self) -> bool:
        last = self.last
        return bool(last and last.header != CLOSER and 1000 * time.time() - last.timestamp_ms > COMPACTION_LAG_MS)
