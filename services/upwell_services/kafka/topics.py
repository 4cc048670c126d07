"""The topics, and how they are made."""

from typing import Any

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import NewTopic

from upwell.model.errors import UpwellError
from upwell_services.kafka.link import CONNECT_SECONDS, Link
from upwell_services.kafka.settings import Serving

LARGEST_WINDOW_BYTES = 64 << 20  # A window is one message, and `--top 0` lists every keyword.
CHANGELOG = "ranker-counts-changelog"
DAY_MS = 86_400_000

# Kafka never deletes these by age or size. The service that has finished with a record does.
UNTIL_FINISHED = {"retention.ms": -1, "segment.bytes": 64 << 20, "segment.ms": DAY_MS // 24}
RETENTION: dict[str, dict[str, Any]] = {
    "bursts": {"retention.ms": 90 * DAY_MS, "max.message.bytes": LARGEST_WINDOW_BYTES},
    "stories": {
        "cleanup.policy": "compact,delete",
        "retention.ms": 90 * DAY_MS,
        # A segment is closed after this long, and compacted once its first record is this old.
        "max.compaction.lag.ms": DAY_MS // 4,
        "max.message.bytes": 8 << 20,
    },
    "relations": {"retention.ms": 90 * DAY_MS},
    "dead": {"retention.ms": 30 * DAY_MS, "retention.bytes": 1 << 30, "segment.bytes": 64 << 20},
    "inbox-cursors": {"cleanup.policy": "compact", "segment.bytes": 4 << 20},
}
STATES = ["listener-state", "listener-ids", "merge-state", "dtw-state", "progress"]
UNDIVIDED = dict.fromkeys([*RETENTION, *STATES, "commands", "inbox", "candidates", "daily"], 1)


def all_topics(serving: Serving) -> dict[str, int]:
    """Each topic's number of partitions."""
    lanes, shards = serving.partitions, serving.shards
    return UNDIVIDED | {"posts": lanes, "clean": lanes, "bags": shards, CHANGELOG: shards}


def create(link: Link, topics: dict[str, int]) -> None:
    """Create those that are missing, and wait until all can be used."""
    wanted = {link.kafka.named(name): name for name in topics}
    copies = min(3, link.brokers)
    common = {"cleanup.policy": "delete", "retention.bytes": -1, "min.insync.replicas": max(1, copies - 1)}

    def attempt() -> bool:
        found = link.admin.list_topics(timeout=CONNECT_SECONDS).topics
        missing = []
        for full, name in wanted.items():
            if full not in found:
                config = {key: str(value) for key, value in (common | RETENTION.get(name, UNTIL_FINISHED)).items()}
                missing.append(NewTopic(full, topics[name], copies, config=config))
            elif found[full].partitions and len(found[full].partitions) != topics[name]:
                raise UpwellError(
                    f"the topic {full} has {len(found[full].partitions)} partitions and needs {topics[name]}; "
                    "delete it, or choose another --topic-prefix"
                )
        for answer in link.admin.create_topics(missing, operation_timeout=10).values() if missing else ():
            error = answer.exception()
            if isinstance(error, KafkaException) and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise error
        return not missing and all(found[full].partitions for full in wanted)

    while not link.patiently(attempt):
        link.stopping.wait(0.02)
