"""What all services of a pipeline must share: settings, and the very same topics. The first to state one fixes it."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import msgspec
import orjson

from upwell.model.errors import UpwellError
from upwell.model.rules import Adjustments
from upwell.model.windows import format_window
from upwell.settings.detection import Filtering, Ranking
from upwell_services.kafka import deletion, retention, topics
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Serving, Storage

SCHEMA = 1
LAYOUT = {"partitions", "shards"}
RANKING = {field.name for field in fields(Ranking)}
FILTERING = {field.name for field in fields(Filtering)}
ADJUSTABLE = {field.name for field in fields(Adjustments)}
USES = {
    "listener": LAYOUT | {"window"},
    "filter": LAYOUT | FILTERING,
    "packer": LAYOUT | {"window", "score", "per_language"},
    "ranker": LAYOUT | RANKING,
    "all": LAYOUT | RANKING | FILTERING,
}
TOPIC_ID = "id of "  # Before a topic's name, among the settings.
# The first release recorded no ids, so of its topics it can only be asked whether they exist.
FIRST_RELEASE_TOPICS = [
    *["posts", "clean", "bags", "candidates", "daily", "inbox", "progress", topics.CHANGELOG],
    *["listener-state", "listener-ids", "inbox-cursors", "merge-state", "dtw-state"],
]

Group = TypeVar("Group", Filtering, Ranking)
log = logging.getLogger("upwell")


class Claim(msgspec.Struct):
    """One record of the settings topic."""

    schema: int
    settings: dict[str, Any]


def claim_of(service: str, *groups: Any) -> Claim:
    """The shared settings that a service uses, and any others that it was given."""
    settings = {
        field.name: value
        for group in groups
        for field in fields(group)
        if field.name in LAYOUT | RANKING | FILTERING
        and ((value := getattr(group, field.name)) != field.default or field.name in USES.get(service, ()))
    }
    return Claim(SCHEMA, orjson.loads(orjson.dumps(settings)))


def join(link: Link, service: str, serving: Serving, storage: Storage, *groups: Any) -> dict[str, str]:
    """Check that a service can run on this pipeline, record its settings, and make the topics that are missing.

    Raises UpwellError if the pipeline runs on other settings, has lost a topic, or has one that could lose records.
    Returns the ids of the service's topics.
    """
    topics.create(link, {"settings": 1, "dead": 1}, storage)
    retention.refuse_unsafe(link, retention.configs(link, ["settings"]))
    sender = Sender(link)
    dead = DeadLetters(sender, service, serving.poison_limit)
    _refuse_if_incomplete(link, dead)
    _record(dead, claim_of(service, serving, *groups))

    own = topics.all_topics(serving) if service in USES else topics.UNDIVIDED
    topics.create(link, own, storage)
    configs = retention.configs(link, own)
    retention.refuse_unsafe(link, configs)
    if service == "listener":
        if len(configs) < len(own):
            log.warning("cannot check that the topics keep their records; grant this user DescribeConfigs")
        retention.review_text(link, configs, storage)
    while len(ids := link.patiently(lambda: deletion.topic_ids(link, own))) < len(own):
        topics.create(link, own, storage)
    _record(dead, Claim(SCHEMA, {TOPIC_ID + name: ids[name] for name in own if name not in topics.OUTPUTS}))
    return ids


def as_started(link: Link, group: Group, adjusted_values: Callable[[Link], Mapping[str, list[Any]]]) -> Group:
    """A service may be given a value that `upwell adjust` has set. Replays need the starting value in its place."""
    needed = ["settings", "commands"]
    if len(link.patiently(lambda: deletion.topic_ids(link, needed))) < len(needed):
        return group
    given, started = orjson.loads(orjson.dumps(group)), agreed(link)
    differing = {name for name in given.keys() & ADJUSTABLE if started.get(name, given[name]) != given[name]}
    adjusted = adjusted_values(link) if differing else {}
    starting = {name: started[name] for name in differing if given[name] in adjusted.get(name, [])}
    return msgspec.convert(given | starting, type(group)) if starting else group


def _refuse_if_incomplete(link: Link, dead: DeadLetters) -> None:
    # Asked first: settings are recorded before any work, so if work has begun they must then be found.
    witnesses = link.patiently(lambda: deletion.topic_ids(link, ["listener-state", "progress"]))
    begun = any(link.end((name, 0)) for name in witnesses)
    found = agreed(link, dead)
    if begun and not found:
        raise deletion.error_for(link, "settings")
    known: dict[str, str | None] = dict.fromkeys(FIRST_RELEASE_TOPICS if begun else [])
    known |= {name.removeprefix(TOPIC_ID): value for name, value in found.items() if name.startswith(TOPIC_ID)}
    link.patiently(lambda: deletion.refuse_deleted(link, known))


def _record(dead: DeadLetters, claim: Claim) -> None:
    sender, link, mine = dead.sender, dead.sender.link, _flat(claim)
    # Two services can claim at once, so each reads the topic again to learn who was first.
    while not mine.keys() <= (found := agreed(link)).keys() and not _disputed(mine, found):
        sender.write("settings", msgspec.json.encode(claim))
        sender.flush()
    if name := _disputed(mine, found):
        if name.startswith(TOPIC_ID):
            raise deletion.error_for(link, name.removeprefix(TOPIC_ID))
        raise UpwellError(_refusal(link.kafka.topic_prefix, name, found[name], mine[name]))


def _flat(claim: Claim) -> dict[str, Any]:
    return {"schema": claim.schema} | claim.settings


def _disputed(mine: dict[str, Any], agreed: dict[str, Any]) -> str | None:
    return next((name for name, value in mine.items() if agreed.get(name, value) != value), None)


def agreed(link: Link, dead: DeadLetters | None = None) -> dict[str, Any]:
    """The settings that the pipeline was started with, by name."""
    agreed: dict[str, Any] = {}
    for record in link.scan(("settings", 0)):
        try:
            claimed = _flat(msgspec.json.decode(record.value, type=Claim))
        except ValueError as error:
            # This topic is read at every start and never trimmed, so its bad records must not halt a service.
            if dead:
                dead.report(record, error)
        else:
            agreed |= {} if _disputed(claimed, agreed) else claimed
    return agreed


def _refusal(prefix: str, name: str, agreed: Any, mine: Any) -> str:
    if name == "schema":
        return (
            f"the topics {prefix}.* are in schema {agreed} and this release writes {mine}; "
            "run the release that made them, or start afresh with another --topic-prefix"
        )

    def shown(value: Any) -> str:
        if isinstance(value, list):
            return ",".join(value) or "all"
        return format_window(value) if name == "window" else {"True": "on", "False": "off"}.get(str(value), str(value))

    flag = f"--{name.replace('_', '-')}"
    change = {"on": flag, "off": f"--no{flag[1:]}"}.get(shown(mine), f"{flag} {shown(mine)}")
    remedy = f"first run `upwell adjust {change}`" if name in ADJUSTABLE else "start afresh with another --topic-prefix"
    return (
        f"the pipeline {prefix!r} runs with {flag} {shown(agreed)}, and this service has {shown(mine)}; "
        f"give every service the same, or {remedy}"
    )
