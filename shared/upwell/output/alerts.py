"""Chooses the story messages that are sent as alerts."""

from collections import OrderedDict
from dataclasses import dataclass

from upwell.model.errors import UpwellError
from upwell.model.messages import StoryMessage, Window
from upwell.output.revisions import number_of
from upwell.output.tag_signs import without_tag_signs
from upwell.settings.board import Alerting

MOST_STORIES = 20_000  # Those heard of last. Each takes a few kilobytes.


@dataclass(frozen=True)
class Alert:
    message: StoryMessage
    is_first: bool  # Whether this is the story's first alert, which a filter can put off until an update.
    voices: int


@dataclass(slots=True)
class _Story:
    latest: StoryMessage | None = None  # Its last `new` or `update` message.
    announced: int = 0  # The number of the last message sent.
    voices: int = 0
    window_voices: int = 0
    is_watched: bool = False
    is_approved: bool = False
    is_withdrawn: bool = False


def _spaced(text: str) -> str:
    """Words between spaces, so that `in` finds only whole ones. A tag counts as its word."""
    from upwell.text.words import words

    return f" {' '.join(words(without_tag_signs(text)))} "


class Alerts:
    """A story is announced as soon as it passes every filter, and then again at each update."""

    def __init__(self, alerting: Alerting) -> None:
        self._alerting = alerting
        self._watched = [_spaced(term) for term in alerting.watch]
        for term, spaced in zip(alerting.watch, self._watched, strict=True):
            if not spaced.strip():
                raise UpwellError(f"--watch: {term!r} has no word to look for")
        self._stories: OrderedDict[str, _Story] = OrderedDict()

    def add_message(self, message: StoryMessage) -> list[Alert]:
        story = self._story(message["story"])
        story.voices = max(story.voices, message["authors"])
        story.is_approved |= message.get("approved", False)
        story.is_withdrawn |= message["state"] == "withdrawn"
        is_latest = story.latest is None or number_of(message) > number_of(story.latest)
        if is_latest and message["state"] in ("new", "update"):
            story.latest = message
            story.is_watched = story.is_watched or self._has_watched_term(message)
        return self._due(story)

    def add_window(self, window: Window) -> list[Alert]:
        """A story that grows steadily sends no update, so only its windows tell when it has enough voices."""
        due = []
        for listed in window["stories"]:
            story = self._story(listed["id"])
            story.window_voices += listed["authors"]
            due += self._due(story)
        return due

    def _has_watched_term(self, message: StoryMessage) -> bool:
        if not self._watched:
            return True
        texts = [message["headline"], *message["keywords"], *(example["text"] for example in message["examples"])]
        return any(term in text for text in map(_spaced, texts) for term in self._watched)

    def _due(self, story: _Story) -> list[Alert]:
        if story.latest is None or number_of(story.latest) <= story.announced or story.is_withdrawn:
            return []
        is_big = max(story.voices, story.window_voices) >= self._alerting.min_voices
        if not (is_big and story.is_watched and (story.is_approved or not self._alerting.reviewed)):
            return []
        voices = story.voices if story.voices >= self._alerting.min_voices else story.window_voices
        alert = Alert(story.latest, is_first=not story.announced, voices=voices)
        story.announced = number_of(story.latest)
        return [alert]

    def _story(self, story_id: str) -> _Story:
        story = self._stories.setdefault(story_id, _Story())
        self._stories.move_to_end(story_id)
        if len(self._stories) > MOST_STORIES:
            self._stories.popitem(last=False)
        return story
