"""The board's windows: how one is cut short, and the outline of all that the page draws as its timeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from upwell.model.messages import Burst, Window
from upwell.model.windows import seconds_of

MOST_LISTED = 50


def start_of(window: Window) -> int:
    return seconds_of(window["window_start"])


def _with_bursts(window: Window, allowed: set[str] | None) -> Window:
    def listed(bursts: list[Burst]) -> list[Burst]:
        return [burst for burst in bursts[:MOST_LISTED] if allowed is None or burst["keyword"].casefold() in allowed]

    short = window.copy()
    short["bursts"] = listed(window["bursts"])
    if "languages" in window:
        short["languages"] = {
            language: {**ranking, "bursts": listed(ranking["bursts"])}
            for language, ranking in window["languages"].items()
        }
    return short


def abridged(window: Window) -> Window:
    """A full ranking can hold a million keywords; the page shows the first few."""
    return _with_bursts({**window, "stories": window["stories"][:MOST_LISTED]}, allowed=None)


def only_approved(window: Window) -> Window:
    """The window with its approved stories, and with no keyword but theirs."""
    stories = [story for story in window["stories"] if story.get("approved")]
    keywords = {keyword.casefold() for story in stories for keyword in story["keywords"]}
    return _with_bursts({**window, "stories": stories}, allowed=keywords)


@dataclass
class Outline:
    """One entry a window in each list, oldest first. Starts are Unix seconds, and a score is the best burst's."""

    starts: list[int] = field(default_factory=list)
    posts: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    window_seconds: int = 0

    @classmethod
    def of(cls, windows: Iterable[Window]) -> "Outline":
        outline = cls()
        for window in windows:
            outline.add(window)
        return outline

    def add(self, window: Window) -> None:
        self.starts.append(start_of(window))
        self.posts.append(window["posts"])
        self.scores.append(max((burst["score"] for burst in window["bursts"]), default=0))
        self.window_seconds = seconds_of(window["window_end"]) - self.starts[-1]
