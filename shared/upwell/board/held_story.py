"""One story as the board holds it: its messages, and its voices in each window."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from upwell.board.outline import start_of
from upwell.model.messages import Story, StoryMessage, Window
from upwell.model.windows import iso, seconds_of
from upwell.output.revisions import number_of, revision_of, without_text

LONGEST_CURVE = 10_000  # Windows.


class Entry(NamedTuple):
    """A story's line in the catalogue, from which the page chooses what to load. Times are Unix seconds."""

    id: str
    serial: int  # Stories are numbered as they come, and forgotten in that order.
    version: int  # Rises with every change.
    began: int
    news: list[int]  # When its `new` and `update` messages were decided.
    ended: int | None
    voices: int
    peak: int  # When its loudest window began.
    lang: str | None
    withdrawn: bool


@dataclass(slots=True)
class HeldStory:
    id: str
    serial: int
    version: int = 0
    began: int = 0
    news: list[int] = field(default_factory=list)
    ended: int | None = None
    voices: int = 0
    lang: str | None = None
    approved: bool = False
    withdrawn: bool = False
    window_starts: list[int] = field(default_factory=list)
    window_voices: list[int] = field(default_factory=list)
    # By message number: the revision, and the message as JSON, which takes a third of a dictionary's memory.
    _messages: dict[int, tuple[int, bytes]] = field(default_factory=dict)

    @property
    def is_told(self) -> bool:
        """A window can list a story before its first message has been read."""
        return bool(self._messages)

    def add_message(self, message: StoryMessage) -> bool:
        """False for a repeat, or a message that a revision has replaced."""
        held = self._messages.get(number_of(message))
        if held and held[0] >= revision_of(message):
            return False
        self._store(message)
        at = seconds_of(message["at"])
        if message["state"] in ("ended", "withdrawn"):
            self.ended = at if self.ended is None else min(at, self.ended)
        elif not held:
            self.news = sorted([*self.news, at])
        self.began = seconds_of(message["began"])
        self.voices = max(self.voices, message["authors"])
        self.lang = self.lang or message.get("lang")
        self.approved |= message.get("approved", False)
        self.withdrawn |= message["state"] == "withdrawn"
        for earlier in self.messages() if self.withdrawn else []:
            self._store(without_text(earlier))
        return True

    def add_window(self, listed: Story, window: Window) -> None:
        if "headline" not in listed:
            self._add_from_window_alone(listed, window)
        self.voices = max(self.voices, listed["authors"])
        self.window_starts.append(start_of(window))
        self.window_voices.append(listed["authors"])
        del self.window_starts[:-LONGEST_CURVE], self.window_voices[:-LONGEST_CURVE]

    def messages(self) -> list[StoryMessage]:
        return [msgspec.json.decode(encoded) for _, (_, encoded) in sorted(self._messages.items())]

    def entry(self) -> Entry:
        voices = self.window_voices
        peak = self.window_starts[voices.index(max(voices))] if voices else self.began
        times = self.began, self.news, self.ended
        return Entry(self.id, self.serial, self.version, *times, self.voices, peak, self.lang, self.withdrawn)

    def details(self) -> dict[str, Any]:
        curve = {"starts": self.window_starts.copy(), "authors": self.window_voices.copy()}
        return {"id": self.id, "messages": self.messages(), **curve}

    def _store(self, message: StoryMessage) -> None:
        self._messages[number_of(message)] = revision_of(message), msgspec.json.encode(message)

    def _add_from_window_alone(self, listed: Story, window: Window) -> None:
        """Windows stored by Upwell 0.1 list stories that have no messages. Each is shown as it was at its loudest."""
        self.ended = seconds_of(window["window_end"]) - 1
        if not self.news:
            self.began, self.news = start_of(window), [self.ended]
        if listed["authors"] > self.voices:
            self._store(
                {
                    "schema": 1,
                    "id": f"{self.id}/1",
                    "story": self.id,
                    "state": "new",
                    "at": iso(self.news[0]),
                    "began": iso(self.began),
                    "headline": "",
                    "title": listed["title"],
                    "keywords": listed["keywords"],
                    "score": listed["score"],
                    "authors": listed["authors"],
                    "examples": listed["examples"],
                }
            )
