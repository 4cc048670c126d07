"""Notices that a topic was deleted, even if one of the same name was made since. Kafka gives each topic an id."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Mapping

from confluent_kafka import KafkaError, KafkaException, TopicCollection

from upwell.model.errors import UpwellError
from upwell_services.kafka import topics
from upwell_services.kafka.link import Link, start_afresh
from upwell_services.runtime.lifecycle import Lifecycle

WATCH_SECONDS = 3
ANSWER_SECONDS = 3


def topic_ids(link: Link, names: Iterable[str]) -> dict[str, str]:
    """The ids of those topics that exist. Raises KafkaException if Kafka is away."""
    named = {link.kafka.named(name): name for name in names}
    answers = link.admin.describe_topics(TopicCollection(list(named)), request_timeout=ANSWER_SECONDS) if named else {}
    return {
        named[full]: str(answer.result().topic_id)
        for full, answer in answers.items()
        if not ((failure := answer.exception()) and failure.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART)
    }


def refuse_deleted(link: Link, known: Mapping[str, str | None]) -> None:
    """Raise if one of these topics is gone, or has another id than the one known."""

    def deleted() -> list[str]:
        ids = topic_ids(link, known)
        return [name for name in known if name not in ids or known[name] not in (None, ids[name])]

    if deleted():
        time.sleep(1)  # The broker that answered may not yet have heard of a new topic.
        for name in deleted():
            raise error_for(link, name)


def error_for(link: Link, name: str) -> UpwellError:
    if name in topics.OUTPUTS:
        return UpwellError(f"the topic {link.kafka.named(name)} was deleted; start the services again to make it anew")
    return UpwellError(f"the topic {link.kafka.named(name)} was deleted, so posts would be lost; {start_afresh(link)}")


@contextlib.contextmanager
def watched(link: Link, lifecycle: Lifecycle, known: Mapping[str, str]) -> Iterator[None]:
    """Stop the service if one of these topics is deleted. Left alone, Kafka's clients would wait for it for ever."""

    def look() -> None:
        with contextlib.suppress(KafkaException):
            refuse_deleted(link, known)

    def watch() -> None:
        while not lifecycle.stopping.wait(WATCH_SECONDS):
            look()

    lifecycle.in_background(watch)
    try:
        yield
    except (UpwellError, KafkaException):
        look()  # A deleted topic explains the failure better than the client does.
        raise
