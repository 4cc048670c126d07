"""Compares what existing topics keep with what they should keep. Only `upwell topics --upgrade` changes one in use."""

import logging
from collections.abc import Iterable

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType

from upwell.model.errors import UpwellError
from upwell.model.windows import DAY, format_window
from upwell_services.kafka import topics
from upwell_services.kafka.link import CONNECT_SECONDS, Link
from upwell_services.kafka.settings import Storage
from upwell_services.kafka.topics import Config

UNLIMITED = {"retention.ms": 100 * 365 * topics.DAY_MS, "retention.bytes": 1 << 60}  # So is any negative value.

log = logging.getLogger("upwell")


def configs(link: Link, names: Iterable[str]) -> dict[str, Config]:
    """The settings in force for these topics, less any topic whose settings this user may not read."""
    resources = {name: ConfigResource(ResourceType.TOPIC, link.kafka.named(name)) for name in names}

    def ask() -> dict[str, Config]:
        answers = link.admin.describe_configs(list(resources.values()), request_timeout=CONNECT_SECONDS)
        found = {}
        for name, resource in resources.items():
            failure = answers[resource].exception()
            if not (failure and failure.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED):
                found[name] = {key: entry.value for key, entry in answers[resource].result().items() if entry.value}
        return found

    return link.patiently(ask)


def unsafe(name: str, config: Config, replicas: int) -> Config:
    """The right values of those settings under which a topic could lose records, or keep withdrawn text."""
    wanted = topics.wanted_config(name, Storage(), replicas)
    config = wanted | config  # Some brokers do not have every setting.
    wrong = []
    # Records without a key cannot be compacted. The changelog's have keys, and may be.
    if ("compact" in config["cleanup.policy"]) != ("compact" in wanted["cleanup.policy"]) and name != topics.CHANGELOG:
        wrong.append("cleanup.policy")
    if name not in topics.OUTPUTS:
        expires = "delete" in (wanted if wrong else config)["cleanup.policy"]
        wrong += [setting for setting in UNLIMITED if expires and _amount(config, setting) < UNLIMITED[setting]]
        if int(config["min.insync.replicas"]) < int(wanted["min.insync.replicas"]):
            wrong.append("min.insync.replicas")
    return {setting: wanted[setting] for setting in wrong}


def outdated(name: str, config: Config, storage: Storage, replicas: int) -> Config:
    """All that the upgrade would change. It lets text be kept longer only if `--retention` is given."""
    wanted = topics.wanted_config(name, storage, replicas)
    config, wrong = wanted | config, []
    if name in topics.EXPIRING_TEXT:
        excess = _amount(config, "retention.ms") - int(wanted["retention.ms"])
        wrong += ["retention.ms", "segment.ms"] if excess > 0 or (excess and storage.retention) else []
    if name == "bursts" and int(config["max.message.bytes"]) < storage.max_message_bytes:
        wrong.append("max.message.bytes")
    if name == "stories" and int(config["max.compaction.lag.ms"]) > topics.DAY_MS // 2:
        wrong.append("max.compaction.lag.ms")
    changes = {setting: wanted[setting] for setting in wrong if wanted[setting] != config[setting]}
    return unsafe(name, config, replicas) | changes


def _amount(config: Config, setting: str) -> int:
    return UNLIMITED[setting] if int(config[setting]) < 0 else int(config[setting])


def refuse_unsafe(link: Link, found: dict[str, Config]) -> None:
    for name, config in found.items():
        for setting, value in unsafe(name, config, link.replicas).items():
            harm = "keep withdrawn text" if name == "stories" else "lose records"
            raise UpwellError(
                f"the topic {link.kafka.named(name)} has {setting}={config[setting]} and would {harm}; "
                f"set it to {value}, or run `{_upgrade_command(link)}`"
            )


def review_text(link: Link, found: dict[str, Config], storage: Storage) -> None:
    """Warn of topics that do not keep post text for `--retention`."""
    for name in topics.EXPIRING_TEXT:
        wanted = outdated(name, found.get(name, {}), storage, link.replicas).get("retention.ms")
        if wanted is None:
            continue
        # Another service, which does not know the source, may have made the topic a moment ago.
        just_made = int(found[name]["retention.ms"]) == 1000 * Storage().retention_seconds and not link.end((name, 0))
        if not (just_made and alter(link, name, {"retention.ms": wanted}) is None):
            command = f"{_upgrade_command(link)} --retention {format_window(storage.retention_seconds)}"
            log.warning(
                "%s keeps post text %s; to change that, run `%s`", link.kafka.named(name), kept(found[name]), command
            )


def kept(config: Config) -> str:
    """How long Kafka keeps a topic's records, in words."""
    milliseconds = _amount({"retention.ms": "-1"} | config, "retention.ms")
    if milliseconds >= UNLIMITED["retention.ms"] or config.get("cleanup.policy") == "compact":
        return "without a time limit"
    days = milliseconds / 1000 / DAY
    return f"for {days:.3g} day{'s' * (days != 1)}"


def alter(link: Link, name: str, changes: Config) -> str | None:
    """Change these settings of a topic, and leave the others. Returns Kafka's reason if it refuses."""
    entries = [ConfigEntry(*change, incremental_operation=AlterConfigOpType.SET) for change in changes.items()]
    resource = ConfigResource(ResourceType.TOPIC, link.kafka.named(name), incremental_configs=entries)
    try:
        link.admin.incremental_alter_configs([resource], request_timeout=2 * CONNECT_SECONDS)[resource].result()
    except KafkaException as error:
        return error.args[0].str()
    return None


def _upgrade_command(link: Link) -> str:
    return f"upwell topics --upgrade --topic-prefix {link.kafka.topic_prefix}"
