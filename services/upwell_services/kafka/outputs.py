"""Reads an output topic as a subscriber should: each message once, in order."""

import logging
from typing import Any

import msgspec
import orjson
from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition

from upwell.model.messages import Window
from upwell.relations.messages import Relation
from upwell_services.kafka.link import CONNECT_SECONDS, Link, check
from upwell_services.kafka.settings import Kafka

log = logging.getLogger("upwell")


class OutputReader:
    """Starts at the beginning, or `last` records before the end, or after the last `commit` made as `resume_as`.

    A message first appears only after all earlier ones have, so one that is not past the last is a repeat.
    """

    def __init__(self, kafka: Kafka, topic: str, resume_as: str | None = None, last: int | None = None) -> None:
        self.caught_up = False
        self.resumed = False
        self._link = Link(kafka)
        self._place = topic, 0
        self._resume_as, self._last = resume_as, last
        self._decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(Window if topic == "bursts" else Relation)
        self._consumer = self._link.consumer(resume_as or "reader", {"enable.partition.eof": True})
        self._assigned = False
        self._position: int | None = None
        self._order: list[Any] = ["", 0]

    def __enter__(self) -> "OutputReader":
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
                return None
            self._position = (record.offset() or 0) + 1
            try:
                self._decoder.decode(value := record.value() or b"")
                message = orjson.loads(value)
            except ValueError as problem:
                log.warning("skipped the record at offset %d of %s: %.200s", record.offset(), record.topic(), problem)
                continue
            order = [message["window_start"], 0] if self._place[0] == "bursts" else [message["day"], message["rank"]]
            if order > self._order:
                self._order = order
                return message
        return None

    def commit(self) -> None:
        """Record that everything returned so far is done with."""
        if self._position is not None:
            name = self._link.kafka.named(self._place[0])
            done = TopicPartition(name, 0, self._position, orjson.dumps(self._order).decode())
            self._link.patiently(lambda: self._consumer.commit(offsets=[done], asynchronous=False))

    def _assign(self) -> bool:
        if not self.exists:
            self._last = None  # Whatever comes is new.
            return False
        link, start = self._link, OFFSET_BEGINNING
        if self._last is not None:
            end = link.end(self._place)
            start = max(0, end - self._last)
        if self._resume_as:
            [done] = link.patiently(lambda: self._consumer.committed([link.at(self._place)], CONNECT_SECONDS))
            if done.offset >= 0:
                self.resumed, start = True, done.offset
                self._order = orjson.loads(done.metadata) if done.metadata else self._order
        self._consumer.assign([link.at(self._place, start)])
        self._assigned = True
        return True
