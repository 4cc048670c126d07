"""The connection to one pipeline's topics: client settings, and the few requests that are not reads or writes."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from upwell.model.errors import UpwellError
from upwell_services.kafka import oauth
from upwell_services.kafka.records import Record
from upwell_services.kafka.settings import Kafka
from upwell_services.runtime.lifecycle import Stopped

CONNECT_SECONDS = 5
SESSION_SECONDS = 6  # The least that brokers allow by default. A killed replica's work moves after this long.
REFUSALS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_CONFIG,
    KafkaError.TOPIC_EXCEPTION,
}

Place = tuple[str, int]  # A topic without its prefix, and a partition.
T = TypeVar("T")
log = logging.getLogger("upwell")


def check(error: KafkaError) -> None:
    """Raise unless the error is one that passes by itself."""
    if error.fatal() or error.code() in REFUSALS:
        raise UpwellError(f"Kafka refused: {error.str()}")


def start_afresh(link: "Link") -> str:
    return f"start afresh with another --topic-prefix, or delete every topic named {link.kafka.named('*')}"


def deleted_too_soon(topic: str | None) -> UpwellError:
    return UpwellError(
        f"records of {topic} were deleted before they were counted; its retention must be unlimited. "
        "Start afresh with another --topic-prefix"
    )


def _login(kafka: Kafka) -> dict[str, Any]:
    if not kafka.uses_oauth:
        mechanism = kafka.kafka_username and kafka.kafka_sasl.upper()
        return {
            "sasl.mechanism": mechanism,
            "sasl.username": kafka.kafka_username,
            "sasl.password": kafka.kafka_password,
        }

    def renew(_: object) -> tuple[str, float, str, dict[str, str]]:
        return *oauth.token(kafka), kafka.kafka_username or "upwell", dict(kafka.kafka_oauth_extensions)

    return {"sasl.mechanism": "OAUTHBEARER", "oauth_cb": renew}


def client_settings(kafka: Kafka) -> dict[str, Any]:
    protocols = ("SASL_PLAINTEXT", "SASL_SSL") if kafka.logs_in else ("PLAINTEXT", "SSL")
    files = {"ca": kafka.kafka_ca, "certificate": kafka.kafka_cert, "key": kafka.kafka_key}
    optional = {f"ssl.{name}.location": file and str(file) for name, file in files.items()} | _login(kafka)
    return {name: value for name, value in optional.items() if value} | {
        "bootstrap.servers": ",".join(kafka.kafka_brokers),
        "client.id": kafka.topic_prefix,
        "security.protocol": protocols[kafka.uses_tls],
        "log_level": 0,
        "reconnect.backoff.max.ms": 1000,
        "socket.keepalive.enable": True,
        "socket.nagle.disable": True,
        "enable.metrics.push": False,
        "allow.auto.create.topics": False,
    }


class Link:
    """Fails at once if no broker answers. After that, requests wait for Kafka until `stopping` is set."""

    def __init__(self, kafka: Kafka, stopping: threading.Event | None = None) -> None:
        self.kafka = kafka
        self.stopping = stopping or threading.Event()
        self._warned_at = 0.0
        if kafka.uses_oauth:
            oauth.token(kafka)  # The client would wait ten seconds for one, and not say why none came.
        errors: deque[KafkaError] = deque(maxlen=10)
        try:
            self.admin = AdminClient(self.settings({"error_cb": errors.append}))
        except KafkaException as error:
            raise UpwellError(f"cannot use these Kafka settings: {error.args[0].str()}") from None
        try:
            self.replicas = min(3, len(self.admin.list_topics(kafka.named("settings"), CONNECT_SECONDS).brokers))
        except KafkaException:
            self.admin.poll(0)
            causes = [error.str() for error in errors if error.code() != KafkaError._ALL_BROKERS_DOWN]
            cause = causes[-1].split(": ", 1)[-1].split(" (after ")[0] if causes else "no answer"
            raise UpwellError(
                f"cannot reach Kafka at {','.join(kafka.kafka_brokers)} ({cause}); check the --kafka-* settings"
            ) from None
        self._surveyor = self.consumer("scan", {"isolation.level": "read_uncommitted"})

    def settings(self, extra: dict[str, Any]) -> dict[str, Any]:
        return client_settings(self.kafka) | {"error_cb": self._on_error} | extra

    def consumer(self, group: str, extra: dict[str, Any] | None = None) -> Consumer:
        settings = {
            "group.id": self.kafka.named(group),
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "session.timeout.ms": SESSION_SECONDS * 1000,
            "heartbeat.interval.ms": 1000,
            # A partition that is resumed waits for the fetch in flight, so fetches are short.
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "fetch.error.backoff.ms": 100,
            "max.partition.fetch.bytes": 4 << 20,
            "queued.max.messages.kbytes": 16 << 10,
        }
        return Consumer(self.settings(settings | (extra or {})))

    def at(self, place: Place, offset: int = OFFSET_BEGINNING) -> TopicPartition:
        return TopicPartition(self.kafka.named(place[0]), place[1], offset)

    def patiently(self, request: Callable[[], T]) -> T:
        while True:
            try:
                return request()
            except KafkaException as error:
                check(error.args[0])
                self._warn(f"waiting for Kafka: {error.args[0].str()}")
                if self.stopping.wait(0.1):
                    raise Stopped from None

    def bounds(self, place: Place) -> tuple[int, int]:
        """A partition's first and next offsets. Raises KafkaException if its broker is away."""
        # The admin client's own request for these fails for good once a partition has changed its leader.
        try:
            return self._surveyor.get_watermark_offsets(self.at(place), CONNECT_SECONDS)
        except KafkaException:
            # Left alone, a client that reads nothing goes on asking a lost leader for minutes.
            self._surveyor.list_topics(self.kafka.named(place[0]), CONNECT_SECONDS)
            raise

    def end(self, place: Place) -> int:
        return self.patiently(lambda: self.bounds(place))[1]

    def scan(self, place: Place, start: int = OFFSET_BEGINNING, *, wait: bool = True) -> Iterator[Record]:
        """Every committed record that a partition holds now. Without `wait`, an open transaction ends the scan."""
        # The end is asked for, since a new leader's fetches can report an older one.
        end = self.end(place)
        if not end:
            return
        consumer = self.consumer("scan", {"enable.partition.eof": True, "fetch.wait.max.ms": 10})
        try:
            consumer.assign([self.at(place, start)])
            position = 0
            while position < end:
                if self.stopping.is_set():
                    raise Stopped
                if (message := consumer.poll(0.1)) is None:
                    continue
                if (error := message.error()) is None:
                    record = Record.of(message, place[0])
                    position = record.offset + 1
                    yield record
                elif error.code() == KafkaError._PARTITION_EOF:
                    position = (message.offset() or 0) if wait else end
                else:
                    check(error)
        finally:
            consumer.close()

    def trim(self, before: dict[Place, int]) -> None:
        """Delete records that nothing will read again. What fails now is deleted the next time."""
        partitions = [self.at(place, offset) for place, offset in before.items() if offset > 0]
        answers = self.admin.delete_records(partitions, request_timeout=5, operation_timeout=4) if partitions else {}
        for answer in answers.values():
            if error := answer.exception():
                self._warn(f"could not delete finished records: {error.args[0].str()}")

    def _on_error(self, error: KafkaError) -> None:
        if error.code() in (KafkaError._ALL_BROKERS_DOWN, KafkaError._AUTHENTICATION, KafkaError._SSL):
            self._warn(f"waiting for Kafka: {error.str()}")

    def _warn(self, message: str) -> None:
        if time.monotonic() - self._warned_at > 30:
            self._warned_at = time.monotonic()
            log.warning(message)
