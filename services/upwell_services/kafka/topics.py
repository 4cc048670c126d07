"""A pipeline's topics, the settings that each asks for, and how they are made."""

import itertools
import logging
from collections.abc import Iterator

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import NewTopic

from upwell.model.errors import UpwellError
from upwell.model.windows import DAY
from upwell_services.kafka.link import CONNECT_SECONDS, Link
from upwell_services.kafka.settings import Serving, Storage

CHANGELOG = "ranker-counts-changelog"
HOUR_MS, DAY_MS = 3_600_000, 1000 * DAY
COMPACTION_LAG_MS = 6 * HOUR_MS  # A write closes a segment that is this old, and it is then compacted.

# No service needs these back, so Kafka may delete their old records.
OUTPUTS = ["stories", "bursts", "relations", "dead"]
# Of those, the ones that keep post text for `--retention`.
EXPIRING_TEXT = ["bursts", "dead"]
# The others hold state or unfinished work. Only the service that has finished with a record may delete it.
STATES = ["listener-state", "listener-ids", "inbox-cursors", "merge-state", "dtw-state", "progress"]
UNDIVIDED = dict.fromkeys([*OUTPUTS, *STATES, "settings", "commands", "inbox", "candidates", "daily"], 1)
BY_SHARD = ["bags", CHANGELOG, "shard-state"]

# A broker may refuse any other setting, and the topic is then made without it.
REQUIRED = {"cleanup.policy", "retention.ms"}
SETTING_REFUSED = {KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG, KafkaError.INVALID_REQUEST}

Config = dict[str, str]
log = logging.getLogger("upwell")


def all_topics(serving: Serving) -> dict[str, int]:
    """Each topic's number of partitions."""
    partitions, shards = serving.partitions, serving.shards
    return UNDIVIDED | {"posts": partitions, "clean": partitions, **dict.fromkeys(BY_SHARD, shards)}


def wanted_config(name: str, storage: Storage, replicas: int) -> Config:
    """Kafka frees disk a whole segment at a time, so small segments make deleted text leave it soon."""
    small_segments = {"segment.bytes": 64 << 20, "segment.ms": HOUR_MS}
    expiring = small_segments | {"retention.ms": 1000 * storage.retention_seconds}
    own: dict[str, dict[str, object]] = {
        "stories": {
            "cleanup.policy": "compact,delete",
            "retention.ms": 90 * DAY_MS,
            "max.compaction.lag.ms": COMPACTION_LAG_MS,
        },
        "bursts": expiring | {"max.message.bytes": storage.max_message_bytes},
        "relations": {"retention.ms": 90 * DAY_MS},
        "dead": expiring | {"retention.bytes": 1 << 30},
        "inbox-cursors": small_segments | {"cleanup.policy": "compact"},
    }
    common = {"cleanup.policy": "delete", "retention.ms": -1, "retention.bytes": -1}
    config = common | {"min.insync.replicas": max(1, replicas - 1)} | own.get(name, dict(small_segments))
    return {setting: str(value) for setting, value in config.items()}


def without_refused(config: Config) -> Iterator[Config]:
    """The settings to try in turn: all of them, then all but one that is not required, then all but two, and so on."""
    optional = [setting for setting in reversed(config) if setting not in REQUIRED]
    for count in range(len(optional) + 1):
        for left_out in itertools.combinations(optional, count):
            yield {setting: value for setting, value in config.items() if setting not in left_out}


def create(link: Link, topics: dict[str, int], storage: Storage | None = None) -> None:
    """Create those that are missing, with these numbers of partitions, and wait until all can be used."""

    def attempt() -> bool:
        found = link.admin.list_topics(timeout=CONNECT_SECONDS).topics
        partitions = {name: len(found[full].partitions) for name in topics if (full := link.kafka.named(name)) in found}
        for name, count in partitions.items():
            if count not in (0, topics[name]):
                raise UpwellError(
                    f"the topic {link.kafka.named(name)} has {count} partitions and needs {topics[name]}; "
                    "delete it, or choose another --topic-prefix"
                )
        _request(link, {name: count for name, count in topics.items() if name not in partitions}, storage or Storage())
        return partitions == topics

    while not link.patiently(attempt):
        link.stopping.wait(0.02)


def _request(link: Link, topics: dict[str, int], storage: Storage) -> None:
    """Ask for the topics, and again with fewer settings for each one that the broker refuses."""
    wanted = {name: wanted_config(name, storage, link.replicas) for name in topics}
    choices = {name: without_refused(config) for name, config in wanted.items()}
    asking = {name: next(choices[name]) for name in topics}
    left_out: set[str] = set()
    while asking:
        requests = [NewTopic(link.kafka.named(n), topics[n], link.replicas, config=asking[n]) for n in asking]
        answers = link.admin.create_topics(requests, operation_timeout=10)
        for name in list(asking):
            config, failure = asking.pop(name), answers[link.kafka.named(name)].exception()
            if failure is None:
                left_out |= wanted[name].keys() - config.keys()
            elif (error := failure.args[0]).code() in SETTING_REFUSED:
                if (fewer := next(choices[name], None)) is None:
                    raise _refused(link.kafka.named(name), config, error)
                asking[name] = fewer
            elif error.code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise KafkaException(error)
    if left_out:
        log.info("Kafka refused our %s for some topics, which have its own instead", ", ".join(sorted(left_out)))


def _refused(topic: str, required: Config, error: KafkaError) -> UpwellError:
    settings = " and ".join(f"{setting}={value}" for setting, value in required.items())
    return UpwellError(
        f"Kafka refused the topic {topic}, which needs {settings} ({error.str()}); ask its operator to allow that"
    )
