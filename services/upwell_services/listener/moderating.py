"""A moderator's decisions, checked and given to a pipeline as commands."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import msgspec

from upwell.live.commands import Action, Command
from upwell.live.profiles import Profiles
from upwell.model.errors import UpwellError
from upwell_services.kafka.link import Link
from upwell_services.kafka.settings import Kafka
from upwell_services.listener.commanding import NOT_YET, Commander
from upwell_services.listener.showing import announced_api

NAMES_A_COMMAND = 1000


class _Told(msgspec.Struct):
    id: str
    story: str


def moderate(kafka: Kafka, action: str, names: Sequence[str]) -> str:
    """Returns what to tell the moderator."""
    names = [name.strip() for name in names]
    if not all(name.removeprefix("@") for name in names):
        raise UpwellError("an id or a name is empty")
    commander = Commander(kafka)
    if action.endswith("story"):
        names = _stories(commander.link, names)
    elif action.endswith("author"):
        names = _authors(commander.link, names)
    for start in range(0, len(names), NAMES_A_COMMAND):
        outcome = commander.give(Command(cast(Action, action), tuple(names[start : start + NAMES_A_COMMAND])))
    return "Done." if outcome.state else NOT_YET


def _stories(link: Link, names: Sequence[str]) -> list[str]:
    """The stories that these ids of stories or of their messages stand for. A mistyped one must not pass as done."""
    stories: dict[str, str] = {}
    for record in link.scan(("stories", 0)):
        with suppress(ValueError):
            told = msgspec.json.decode(record.value, type=_Told)
            stories |= {told.id: told.story, told.story: told.story}
    if unknown := [name for name in names if name not in stories]:
        raise UpwellError(f"there is no story {unknown[0]!r}; `upwell tail stories` shows their ids")
    return list(dict.fromkeys(stories[name] for name in names))


def _authors(link: Link, names: Sequence[str]) -> list[str]:
    """Bluesky's authors are shown by handle, but the stream knows them by DID."""
    if not (url := announced_api(link)):
        return list(names)
    authors, is_whole = Profiles(url).with_dids(names)
    if not is_whole:
        raise UpwellError("cannot look up these handles now; try again, or give the DID from the address of a post")
    return sorted(authors)
