"""The benchmark's own use of its broker: making topics, and waiting for a system's output."""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.speed.measure import Running
from benchmarks.speed.plan import UPWELL

LONGEST_SILENCE = 900
SERVICES = 6


def unique_name() -> str:
    return f"bench-{uuid.uuid4().hex[:8]}"


def new_topic(brokers: str, partitions: int) -> str:
    admin, name = AdminClient({"bootstrap.servers": brokers, "log_level": 4}), unique_name()
    admin.create_topics([NewTopic(name, partitions)])[name].result()
    return name


def send(producer: Producer, topic: str, value: bytes, **details: Any) -> None:
    while True:
        try:
            return producer.produce(topic, value, **details)
        except BufferError:
            producer.poll(0.02)


def messages(brokers: str, topic: str, writer: Running) -> Iterator[dict[str, Any]]:
    """A topic's messages as they come, while their writer lives."""
    settings = {"bootstrap.servers": brokers, "group.id": unique_name(), "enable.auto.commit": False}
    with closing(Consumer(settings)) as consumer:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        heard = time.monotonic()
        while writer.process.poll() is None and time.monotonic() - heard < LONGEST_SILENCE:
            if (message := consumer.poll(0.5)) and not message.error():
                yield json.loads(message.value())
                heard = time.monotonic()
    raise writer.failure("stopped publishing")


def serve_all(brokers: str, prefix: str, *arguments: object, program: Sequence[str] = UPWELL) -> Running:
    return Running([*program, "serve", "all", "--kafka-brokers", brokers, "--topic-prefix", prefix, *arguments])


def await_ready(upwell: Running) -> None:
    deadline = time.monotonic() + LONGEST_SILENCE
    while upwell.log.count(": ready\n") < SERVICES:
        if upwell.process.poll() is not None or time.monotonic() > deadline:
            raise upwell.failure("did not start")
        time.sleep(0.2)
