"""What the page needs at once. It loads the windows themselves only as they are shown."""

from dataclasses import dataclass, field
from datetime import datetime

from upwell.model.messages import Window

MOST_LISTED = 50


def start_of(window: Window) -> int:
    return int(datetime.fromisoformat(window["window_start"]).timestamp())


def abridged(window: Window) -> Window:
    """A full ranking can hold a million keywords; the page shows the first few."""
    short = window.copy()
    short["bursts"] = window["bursts"][:MOST_LISTED]
    short["stories"] = window["stories"][:MOST_LISTED]
    if "languages" in window:
        short["languages"] = {
            language: {**ranking, "bursts": ranking["bursts"][:MOST_LISTED]}
            for language, ranking in window["languages"].items()
        }
    return short


@dataclass
class Trace:
    """A story's voices in each window that listed it."""

    title: str
    keywords: list[str]
    starts: list[int] = field(default_factory=list)
    authors: list[int] = field(default_factory=list)


@dataclass
class Outline:
    """One entry a window in each list, oldest first. Starts are Unix seconds."""

    starts: list[int] = field(default_factory=list)
    posts: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    stories: dict[str, Trace] = field(default_factory=dict)

    def add(self, window: Window) -> None:
        start = start_of(window)
        self.starts.append(start)
        self.posts.append(window["posts"])
        self.scores.append(max((burst["score"] for burst in window["bursts"]), default=0))
        for story in window["stories"]:
            if story["state"] == "ended":
                continue
            trace = self.stories.setdefault(story["id"], Trace(story["title"], story["keywords"]))
            if story["authors"] > max(trace.authors, default=0):
                trace.title, trace.keywords = story["title"], story["keywords"]
            trace.starts.append(start)
            trace.authors.append(story["authors"])
