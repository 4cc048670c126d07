"""Reads an output topic as a subscriber should: each message once, in order."""

import logging
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, Self

import msgspec
import orjson
from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition

from upwell.model.messages import StoryMessage, Window
from upwell.output.revisions import edition_of, revision_of
from upwell.relations.messages import Relation
from upwell_services.kafka.link import CONNECT_SECONDS, Link, check
from upwell_services.kafka.settings import Kafka

log = logging.getLogger("upwell")

MESSAGE_TYPES = {"stories": StoryMessage, "bursts": Window, "relations": Relation}
# A restarted service repeats only its last messages, so a repeat is never this far from what it repeats.
REMEMBERED_MESSAGES = 100_000


class _Repeats:
    """Recognises a message that has been read before. Windows and pairs first appear in order, so the last suffices."""

    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._last: tuple[Any, ...] = ()
        self._revisions: OrderedDict[str, int] = OrderedDict()

    def is_first(self, message: Any) -> bool:
        if self._topic == "stories":
            if self._revisions.get(message["id"], -1) >= revision_of(message):
                return False
            self._revisions[message["id"]] = revision_of(message)
            self._revisions.move_to_end(message["id"])
            if len(self._revisions) > REMEMBERED_MESSAGES:
                self._revisions.popitem(last=False)
            return True
        order = (message["window_start"],) if self._topic == "bursts" else (*edition_of(message), message["rank"])
        is_later, self._last = order > self._last, max(order, self._last)
        return is_later


class OutputReader:
    """Starts at the beginning, or `last` records before the end. Each revision of a story's message counts as one."""

    def __init__(self, kafka: Kafka, topic: str, last: int | None = None, group: str = "reader") -> None:
        self.caught_up = False  # Whether it has ever been at the end.
        self.position = 0  # The offset after the last record read.
        self._link = Link(kafka)
        self._place = topic, 0
        self._last = last
        self._decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(MESSAGE_TYPES[topic])
        self._consumer = self._link.consumer(group, {"enable.partition.eof": True})
        self._assigned = False
        self._repeats = _Repeats(topic)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    @property
    def exists(self) -> bool:
        """Whether the topic has been made."""
        name = self._link.kafka.named(self._place[0])
        topic = self._link.patiently(lambda: self._link.admin.list_topics(name, CONNECT_SECONDS)).topics[name]
        if topic.error:
            check(topic.error)
        return bool(topic.partitions)

    def next(self, timeout: float = 0.2) -> Any:
        """The next message, or None if there is none yet."""
        if not self._assigned and not self._assign():
            self.caught_up = True
            self._link.stopping.wait(timeout)
            return None
        while (record := self._consumer.poll(timeout)) is not None:
            if error := record.error():
                check(error)
                self.caught_up |= error.code() == KafkaError._PARTITION_EOF
                timeout = 0  # Later records may already wait behind this notice.
                continue
            self.position = (record.offset() or 0) + 1
            try:
                self._decoder.decode(value := record.value() or b"")
                message = orjson.loads(value)
            except ValueError as problem:
                log.warning("skipped the record at offset %d of %s: %.200s", record.offset(), record.topic(), problem)
                continue
            if self._repeats.is_first(message):
                return message
        return None

    def arrived(self) -> Iterator[Any]:
        """All unread messages: the first time up to the topic's end, and then those that have come since."""
        while (message := self.next(0 if self.caught_up else 0.2)) or not self.caught_up:
            if message:
                yield message

    def _assign(self) -> bool:
        if not self.exists:
            self._last = None  # Whatever comes is new.
            return False
        start = OFFSET_BEGINNING if self._last is None else max(0, self._link.end(self._place) - self._last)
        self._consumer.assign([self._link.at(self._place, start)])
        self._assigned = True
        return True


class Subscription(OutputReader):
    """A reader whose position Kafka keeps under `name`. A new one is at the topic's end, unless `from_start`.

    Read `past` first, for the messages before that position, and then `next`.
    """

    def __init__(self, kafka: Kafka, topic: str, name: str, from_start: bool = False) -> None:
        super().__init__(kafka, topic, group=name)
        self.is_new, self.note = True, ""  # The note is that of the last commit.
        self._start = 0
        self._first_unread = None
        if self.exists:
            place = [self._link.at(self._place)]
            [done] = self._link.patiently(lambda: self._consumer.committed(place, CONNECT_SECONDS))
            self.is_new, self.note = done.offset < 0, done.metadata or ""
            self._start = done.offset if not self.is_new else 0 if from_start else self._link.end(self._place)

    def past(self) -> Iterator[Any]:
        for message in self.arrived():
            if self.position > self._start:
                self._first_unread = message
                return
            yield message

    def next(self, timeout: float = 0.2) -> Any:
        message, self._first_unread = self._first_unread, None
        return message or super().next(timeout)

    def commit(self, note: str = "") -> None:
        """Record that everything returned so far is done with."""
        if self._assigned:
            offset = self._start if self._first_unread else max(self._start, self.position)
            done = TopicPartition(self._link.kafka.named(self._place[0]), 0, offset, note)
            self._link.patiently(lambda: self._consumer.commit(offsets=[done], asynchronous=False))

    def _assign(self) -> bool:
        assigned = super()._assign()
        if self.is_new:
            self.commit()  # A first run that stops at once must not make the next a first run too.
        return assigned
