"""The stories that a board or a report holds."""

from collections import OrderedDict
from collections.abc import Iterator
from math import inf
from typing import Any

from upwell.board.held_story import HeldStory
from upwell.model.messages import StoryMessage, Window
from upwell.model.windows import seconds_of
from upwell.output.revisions import revision_of


class Shelf:
    """The newest `keep` stories, or all. With `reviewed` it shows only those that have been approved."""

    def __init__(self, keep: int | None = None, reviewed: bool = False) -> None:
        self.version = 0
        self._keep, self._reviewed = keep, reviewed
        self._stories: OrderedDict[str, HeldStory] = OrderedDict()
        self._next_serial = 0
        self._forgotten_until = -inf
        self._synthetic = False
        self._revised_at = 0
        self._retold: set[str] | None = None  # Stories whose text has changed or gone since `take_retold`.

    def add_message(self, message: StoryMessage) -> None:
        # A late revision must not bring back part of a story that has been forgotten.
        is_late = revision_of(message) and seconds_of(message["at"]) <= self._forgotten_until
        if is_late and message["story"] not in self._stories:
            return
        story = self._held(message["story"])
        if story.add_message(message):
            self._synthetic |= message.get("synthetic", False)
            self._note_retold(story.id)
            self._changed(story)
            if revision_of(message) or story.withdrawn:
                self._revised_at = self.version

    def add_window(self, window: Window) -> None:
        for listed in window["stories"]:
            if listed["state"] != "ended":
                story = self._held(listed["id"])
                story.add_window(listed, window)
                if "headline" not in listed:
                    self._note_retold(story.id)
                self._changed(story)

    def get(self, story_id: str) -> HeldStory | None:
        story = self._stories.get(story_id)
        return story if story and self._is_shown(story) else None

    def __iter__(self) -> Iterator[HeldStory]:
        return filter(self._is_shown, self._stories.values())

    def catalogue(self, since: int = 0) -> dict[str, Any]:
        """The entries that changed after the version `since`. Those with a serial under `oldest` are forgotten."""
        changed = (story for story in self._stories.values() if story.version > since)
        return {
            "version": self.version,
            "revised_at": self._revised_at,
            "oldest": self._next_serial - len(self._stories),
            "entries": [story.entry() for story in changed if self._is_shown(story)],
            "synthetic": self._synthetic,
            "reviewed": self._reviewed,
        }

    @property
    def retold_count(self) -> int:
        return len(self._stories if self._retold is None else self._retold)

    def take_retold(self, most: int) -> dict[str, list[StoryMessage]]:
        """The messages of up to `most` stories whose text has changed since they were last taken, or none if gone."""
        if self._retold is None:
            self._retold = set(self._stories)
        taken = [self._retold.pop() for _ in range(min(most, len(self._retold)))]
        return {story_id: story.messages() if (story := self.get(story_id)) else [] for story_id in taken}

    def _note_retold(self, story_id: str) -> None:
        if self._retold is not None:
            self._retold.add(story_id)

    def _is_shown(self, story: HeldStory) -> bool:
        return story.is_told and (story.approved or not self._reviewed)

    def _changed(self, story: HeldStory) -> None:
        self.version += 1
        story.version = self.version

    def _held(self, story_id: str) -> HeldStory:
        if story_id not in self._stories:
            if len(self._stories) == self._keep:
                _, forgotten = self._stories.popitem(last=False)
                self._note_retold(forgotten.id)
                self._forgotten_until = max([self._forgotten_until, *forgotten.news, forgotten.ended or -inf])
            self._stories[story_id] = HeldStory(story_id, self._next_serial)
            self._next_serial += 1
        return self._stories[story_id]
