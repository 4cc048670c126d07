"""The settings that all services of a pipeline must share. The first service to state one fixes it."""

from dataclasses import fields
from typing import Any

import msgspec
import orjson

from upwell.model.errors import UpwellError
from upwell.model.windows import format_window
from upwell.settings.detection import Filtering, Ranking
from upwell_services.kafka import topics
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Serving

SCHEMA = 1
LAYOUT = {"partitions", "shards"}
RANKING = {field.name for field in fields(Ranking)}
FILTERING = {field.name for field in fields(Filtering)}
USES = {
    "listener": LAYOUT | {"window"},
    "filter": LAYOUT | FILTERING,
    "packer": LAYOUT | {"window", "score", "per_language"},
    "ranker": LAYOUT | RANKING,
    "all": LAYOUT | RANKING | FILTERING,
}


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


def join(link: Link, service: str, serving: Serving, filtering: Filtering, ranking: Ranking) -> None:
    """Refuse to start if the pipeline runs on other settings; else record this service's and make the topics."""
    claim = claim_of(service, serving, filtering, ranking)
    topics.create(link, {"settings": 1, "dead": 1})
    sender = Sender(link)
    dead = DeadLetters(sender, service, serving.poison_limit)
    # Two services can claim at once, so each reads the topic again to learn who was first.
    while not (mine := _flat(claim)).keys() <= (found := agreed(link, dead)).keys() and not _disputed(mine, found):
        sender.write("settings", msgspec.json.encode(claim))
        sender.flush()
    sender.flush()
    if name := _disputed(mine, found):
        raise UpwellError(_refusal(link.kafka.topic_prefix, name, found[name], mine[name]))
    topics.create(link, topics.all_topics(serving) if service in USES else topics.UNDIVIDED)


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
            return ",".join(value) or "(all)"
        return format_window(value) if name == "window" else {"True": "on", "False": "off"}.get(str(value), str(value))

    flag = f"--{name.replace('_', '-')}"
    return (
        f"the pipeline {prefix!r} runs with {flag} {shown(agreed)}, and this service has {shown(mine)}; "
        "give every service the same, or start afresh with another --topic-prefix"
    )
