"""Writes records in order, and fails loudly if one cannot be delivered."""

from typing import Any

from confluent_kafka import KafkaError, Producer

from upwell.model import wire
from upwell.model.errors import UpwellError
from upwell_services.kafka.link import CONNECT_SECONDS, Link
from upwell_services.kafka.records import HEADER, Envelope, cut
from upwell_services.kafka.topics import LARGEST_WINDOW_BYTES


class Sender:
    """Retries for as long as Kafka is away. Compressing pays only where a backlog of text can build up."""

    def __init__(self, link: Link, *, compress: bool = False, extra: dict[str, Any] | None = None) -> None:
        self.link = link
        self.failure: KafkaError | None = None
        settings = {
            "enable.idempotence": True,
            "message.timeout.ms": 0,
            "linger.ms": 1,
            "compression.type": "lz4" if compress else "none",
            "message.max.bytes": LARGEST_WINDOW_BYTES,
            "queue.buffering.max.kbytes": LARGEST_WINDOW_BYTES >> 10,
            "delivery.report.only.error": True,
            "on_delivery": self._on_failure,
        }
        self.producer = Producer(link.settings(settings | (extra or {})))
        # Connects now, so that the first window does not wait for it.
        link.patiently(lambda: self.producer.list_topics(link.kafka.named("dead"), CONNECT_SECONDS))

    def write(
        self, topic: str, value: bytes, partition: int = 0, *, header: bytes = b"", key: str = "", timestamp: float = 0
    ) -> None:
        details: Any = {"headers": {HEADER: header} if header else {}, "timestamp": int(timestamp * 1000)}
        while True:
            try:
                return self.producer.produce(self.link.kafka.named(topic), value, key or None, partition, **details)
            except BufferError:
                self.producer.poll(0.01)

    def send(self, envelope: Envelope, message: object, partition: int = 0) -> None:
        self.send_encoded(envelope, wire.encode(message), partition)

    def send_encoded(self, envelope: Envelope, payload: bytes, partition: int = 0) -> None:
        for header, value in cut(envelope, payload):
            self.write(envelope.topic, value, partition, header=header)

    def check(self) -> None:
        self.producer.poll(0)
        if self.failure:
            raise UpwellError(f"Kafka did not take a record: {self.failure.str()}")

    def flush(self) -> None:
        """Return once Kafka has everything."""
        # A flush notices successful deliveries only between its waits, so they are short.
        while self.producer.flush(0.002):
            self.check()
        self.check()

    def _on_failure(self, error: KafkaError | None, _: object) -> None:
        self.failure = self.failure or error
