"""Writes records in order, and fails loudly if one cannot be delivered."""

from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from upwell.model import wire
from upwell.model.errors import UpwellError
from upwell_services.kafka.link import CONNECT_SECONDS, Link
from upwell_services.kafka.records import HEADER, Envelope, cut
from upwell_services.kafka.settings import LARGEST_MESSAGE_BYTES

_ADVICE = {
    KafkaError.MSG_SIZE_TOO_LARGE: "; raise the topic's limit with `upwell topics --upgrade --max-message-bytes N`",
    **dict.fromkeys(
        [KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC, KafkaError._UNKNOWN_PARTITION],
        "; the topic was deleted. Start the service again to learn whether it can go on",
    ),
}


class Sender:
    """Retries for as long as Kafka is away. Compressing pays only where a backlog of text can build up."""

    def __init__(self, link: Link, *, compress: bool = False, extra: dict[str, Any] | None = None) -> None:
        self.link = link
        self.failure: UpwellError | None = None
        settings = {
            "enable.idempotence": True,
            "message.timeout.ms": 0,
            "linger.ms": 1,
            "compression.type": "lz4" if compress else "none",
            "message.max.bytes": LARGEST_MESSAGE_BYTES,
            "queue.buffering.max.kbytes": LARGEST_MESSAGE_BYTES >> 10,
            "delivery.report.only.error": True,
            "on_delivery": self._on_failure,
        }
        self.producer = Producer(link.settings(settings | (extra or {})))
        # Connects now, so that the first window does not wait for it.
        link.patiently(lambda: self.producer.list_topics(link.kafka.named("dead"), CONNECT_SECONDS))

    def write(
        self,
        topic: str,
        value: bytes,
        partition: int = 0,
        *,
        header: bytes = b"",
        key: str | bytes = "",
        timestamp: float = 0,
    ) -> None:
        details: Any = {"headers": {HEADER: header} if header else {}, "timestamp": int(timestamp * 1000)}
        while True:
            try:
                return self.producer.produce(self.link.kafka.named(topic), value, key or None, partition, **details)
            except BufferError:
                self.producer.poll(0.01)
            except KafkaException as error:
                if error.args[0].code() in _ADVICE:
                    raise _not_taken(self.link.kafka.named(topic), error.args[0]) from None
                raise

    def send(self, envelope: Envelope, message: object, partition: int = 0) -> None:
        self.send_encoded(envelope, wire.encode(message), partition)

    def send_encoded(self, envelope: Envelope, payload: bytes, partition: int = 0) -> None:
        for header, value in cut(envelope, payload):
            self.write(envelope.topic, value, partition, header=header)

    def check(self) -> None:
        self.producer.poll(0)
        if self.failure:
            raise self.failure

    def flush(self) -> None:
        """Return once Kafka has everything."""
        # A flush notices successful deliveries only between its waits, so they are short.
        while self.producer.flush(0.002):
            self.check()
        self.check()

    def _on_failure(self, error: KafkaError | None, message: Message) -> None:
        if error and not self.failure:
            self.failure = _not_taken(message.topic(), error)


def _not_taken(topic: str | None, error: KafkaError) -> UpwellError:
    return UpwellError(f"Kafka did not take a record for {topic} ({error.str()}){_ADVICE.get(error.code(), '')}")
