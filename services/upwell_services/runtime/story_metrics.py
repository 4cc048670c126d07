"""The stories' Prometheus metrics. Only the process that publishes stories imports this, and so exports them."""

import time
from dataclasses import dataclass

from prometheus_client import Counter, Gauge, Histogram

from upwell.model.messages import Story, StoryMessage, Window
from upwell.model.windows import seconds_of
from upwell.output.display import printable
from upwell.output.revisions import number_of, revision_of

MOST_SHOWN = 10
LONGEST_HEADLINE = 140

VOICES = Gauge("upwell_story_voices", "Voices of the ten open stories with the latest news", ["story", "headline"])
ALERTS = Counter("upwell_story_alerts", "New and update messages published", ["state"])
DELAY = Histogram(
    "upwell_story_delay_seconds",
    "Stream time from a story's first post to its new message",
    buckets=(2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600),
)
LATENCY = Histogram(
    "upwell_story_latency_seconds",
    "Time from the end of the deciding second to the publishing of a new or update message",
    buckets=(0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800),
)


@dataclass
class _Open:
    number: int  # Of the message that the headline is from.
    headline: str
    voices: int

    @classmethod
    def of(cls, told: StoryMessage | Story, number: int) -> "_Open":
        return cls(number, printable(told.get("headline") or told["title"])[:LONGEST_HEADLINE], told["authors"])


class StoryMetrics:
    """Make a new one whenever the merge starts from its snapshot."""

    def __init__(self) -> None:
        self._open: dict[str, _Open] = {}  # The story with the latest news comes last.
        self._has_seen_window = False
        for state in ("new", "update"):
            ALERTS.labels(state)  # So that the first increase shows as one.
        self._show()

    def published(self, message: StoryMessage) -> None:
        self.replayed(message)
        if message["state"] in ("new", "update") and not revision_of(message):
            ALERTS.labels(message["state"]).inc()
            LATENCY.observe(max(0, time.time() - seconds_of(message["at"]) - 1))
            if message["state"] == "new":
                DELAY.observe(seconds_of(message["at"]) - seconds_of(message["began"]))

    def replayed(self, message: StoryMessage) -> None:
        """For a message that an earlier process has published and counted."""
        story_id, number = message["story"], number_of(message)
        if message["state"] in ("ended", "withdrawn"):
            self._open.pop(story_id, None)
        elif not revision_of(message):
            self._open.pop(story_id, None)
            self._open[story_id] = _Open.of(message, number)
        elif story_id in self._open and number >= self._open[story_id].number:
            self._open[story_id] = _Open.of(message, number)
        self._show()

    def show_window(self, window: Window) -> None:
        """Windows raise the voices between messages. The first also names the stories that were open at the start."""
        for listed in window["stories"]:
            if listed["state"] == "ended":
                self._open.pop(listed["id"], None)
            elif story := self._open.get(listed["id"]):
                story.voices = max(story.voices, listed["authors"])
            elif not self._has_seen_window:
                self._open = {listed["id"]: _Open.of(listed, 0), **self._open}
        self._has_seen_window = True
        self._show()

    def _show(self) -> None:
        VOICES.clear()
        for story_id, story in list(self._open.items())[-MOST_SHOWN:]:
            VOICES.labels(story_id, story.headline).set(story.voices)
