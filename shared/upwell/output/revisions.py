"""Shows story messages and windows as they stand now, without the text that has been withdrawn since."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from upwell.model.messages import Example, Story, StoryMessage, Window

Told = TypeVar("Told", StoryMessage, Story)

# Far more than are told while a window stays in its topic.
MOST_STORIES = 200_000


def number_of(message: StoryMessage) -> int:
    """The message's place in its story, from 1."""
    return int(message["id"].rpartition("/")[2])


def revision_of(message: StoryMessage) -> int:
    return message.get("revision", 0)


def edition_of(relation: Mapping[str, Any]) -> tuple[str, int]:
    """A pair's day and revision. The pairs of a later revision replace all earlier ones of that day."""
    return relation["day"], relation.get("revision", 0)


def without_text(told: Told) -> Told:
    bare = told.copy()
    bare.pop("headline_author", None)
    bare["headline"], bare["title"], bare["keywords"], bare["examples"] = "", "", [], []
    return bare


def _fingerprint(example: Example) -> int:
    return hash((example["id"], example["created_at"], example["text"]))


def _headline_fingerprint(told: StoryMessage | Story) -> int:
    return hash((told.get("headline"), told.get("headline_author")))


@dataclass(slots=True)
class _Record:
    """What is known of one story. Both dictionaries are by message number."""

    fingerprints: dict[int, tuple[int, ...]] = field(default_factory=dict)  # Of the text that may still be shown.
    revised: dict[int, StoryMessage] = field(default_factory=dict)
    withdrawn: bool = False


class Revisions:
    """Give it every message of the stories topic, in any order. Of a message never revised it keeps no text."""

    def __init__(self) -> None:
        self._records: OrderedDict[str, _Record] = OrderedDict()

    def add(self, message: StoryMessage) -> None:
        record = self._records.setdefault(message["story"], _Record())
        self._records.move_to_end(message["story"])
        if len(self._records) > MOST_STORIES:
            self._records.popitem(last=False)
        record.withdrawn |= message["state"] == "withdrawn"
        number = number_of(message)
        if number in record.revised and revision_of(record.revised[number]) >= revision_of(message):
            return
        record.fingerprints[number] = (_headline_fingerprint(message), *map(_fingerprint, message["examples"]))
        if revision_of(message):
            record.revised[number] = message

    def has(self, message: StoryMessage) -> bool:
        """Whether any version of the message has been added."""
        return number_of(message) in self._records.get(message["story"], _Record()).fingerprints

    def current_message(self, message: StoryMessage) -> StoryMessage:
        """The message's highest revision."""
        record = self._records.get(message["story"], _Record())
        latest = max(message, record.revised.get(number_of(message), message), key=revision_of)
        return without_text(latest) if record.withdrawn else latest

    def current_window(self, window: Window) -> Window:
        """The window with only the text that its stories' messages still have. Its counts stay."""
        return {**window, "stories": [self._current_story(story, window["window_end"]) for story in window["stories"]]}

    def _current_story(self, story: Story, window_end: str) -> Story:
        record = self._records.get(story["id"])
        if record is None or not (record.revised or record.withdrawn):
            return story
        if record.withdrawn:
            return without_text(story)
        standing = {fingerprint for message in record.fingerprints.values() for fingerprint in message}
        current = story.copy()
        current["examples"] = [example for example in story["examples"] if _fingerprint(example) in standing]
        if _headline_fingerprint(story) not in standing:
            earlier = [message for _, message in sorted(record.revised.items()) if message["at"] <= window_end]
            current["headline"] = earlier[-1]["headline"] if earlier else ""
            current.pop("headline_author", None)
            if earlier and "headline_author" in earlier[-1]:
                current["headline_author"] = earlier[-1]["headline_author"]
        if any(message.get("approved") for message in record.revised.values()):
            current["approved"] = True
        return current
