"""One row for each story of a period, the biggest first."""

from collections.abc import Mapping
from typing import TypedDict

from upwell.model.messages import Example, StoryMessage


class StorySummary(TypedDict):
    rank: int
    story: str
    began: str
    at: str  # When it was first told.
    ended: str | None
    headline: str
    title: str
    keywords: list[str]
    authors: int
    updates: int
    examples: list[Example]


class Summary:
    """Takes story messages in order. The period starts at the ISO time `since`, and ends with the last message."""

    def __init__(self, since: str = "") -> None:
        self._since = since
        self._stories: dict[str, dict[str, StoryMessage]] = {}

    def add(self, message: StoryMessage) -> None:
        self._stories.setdefault(message["story"], {})[message["id"]] = message

    def rows(self, voices_so_far: Mapping[str, int]) -> list[StorySummary]:
        """The stories that were told or updated in the period, and not withdrawn."""
        rows = []
        for name, by_id in self._stories.items():
            messages = list(by_id.values())
            told = [each for each in messages if each["state"] in ("new", "update") and each["at"] >= self._since]
            if told and messages[-1]["state"] != "withdrawn":
                rows.append(_row(messages, told, voices_so_far.get(name, messages[-1]["authors"])))
        rows.sort(key=lambda row: -row["authors"])
        for rank, row in enumerate(rows, 1):
            row["rank"] = rank
        return rows


def _row(messages: list[StoryMessage], told: list[StoryMessage], voices: int) -> StorySummary:
    first, last = next((each for each in told if each["headline"]), told[0]), messages[-1]
    return StorySummary(
        rank=0,
        story=first["story"],
        began=first["began"],
        at=told[0]["at"],
        ended=last["at"] if last["state"] == "ended" else None,
        headline=first["headline"],
        title=first["title"],
        keywords=first["keywords"],
        authors=voices,
        updates=sum(each["state"] == "update" for each in told),
        examples=first["examples"],
    )
