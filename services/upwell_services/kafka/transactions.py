"""Writes groups of records that are seen whole or not at all, by one writer at a time."""

from collections.abc import Callable

from confluent_kafka import KafkaError, KafkaException

from upwell.model.errors import UpwellError
from upwell_services.kafka.link import CONNECT_SECONDS, REFUSALS, Link
from upwell_services.kafka.sender import Sender
from upwell_services.runtime.lifecycle import Stopped


class Fenced(UpwellError):
    """A later writer of the same name has started."""


class Transactions:
    """Making one fences the earlier writer of this name, and settles its open transaction."""

    def __init__(self, link: Link, name: str, timeout_seconds: int) -> None:
        self.link = link
        self.name = link.kafka.named(name)
        settings = {
            "transactional.id": self.name,
            "transaction.timeout.ms": 1000 * timeout_seconds,
            "retry.backoff.ms": 10,
        }
        self.sender = Sender(link, compress=True, extra=settings)
        self._until_done(self.sender.producer.init_transactions)

    def commit(self, write: Callable[[Sender], None]) -> None:
        """`write` is called again if its transaction is aborted."""
        producer = self.sender.producer
        while True:
            try:
                producer.begin_transaction()
                write(self.sender)
                while producer.flush(0.002):
                    pass
            except (KafkaException, SystemError):
                pass  # The commit reports the same failure, and says what to do about it.
            if self._until_done(producer.commit_transaction):
                return
            self._until_done(producer.abort_transaction)
            if self.link.stopping.wait(0.1):
                raise Stopped

    def _until_done(self, call: Callable[[float], object]) -> bool:
        """False if the transaction must be aborted."""
        while True:
            try:
                call(CONNECT_SECONDS)
                return True
            except KafkaException as exception:
                error = exception.args[0]
            if error.code() == KafkaError._FENCED or "fenced" in error.str():
                raise Fenced(
                    f"another listener has taken over as {self.name}, or Kafka was away for too long; "
                    "to add a source to a running listener, use --to-inbox"
                )
            if error.code() in REFUSALS or not (error.retriable() or error.txn_requires_abort()):
                raise UpwellError(f"Kafka refused: {error.str()}")
            if error.txn_requires_abort():
                return False
            if self.link.stopping.is_set():
                raise Stopped
