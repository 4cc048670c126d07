"""Explains a run in which nothing burst."""

from dataclasses import dataclass

from upwell.model.messages import Window
from upwell.model.windows import format_window, parse_window
from upwell.stages.merge import MOST_EMPTY_WINDOWS

# Fewer windows give no baseline to speak of, and in thinner ones no keyword gathers enough voices.
ENOUGH_WINDOWS, ENOUGH_POSTS = 10, 50
_SIZES = [parse_window(size) for size in ("1s", "5s", "10s", "30s", "1m", "5m", "15m", "1h", "6h", "1d")]


@dataclass
class Outcome:
    window_seconds: int
    windows: int = 0
    windows_with_posts: int = 0
    windows_with_bursts: int = 0
    posts: int = 0
    empty_run: int = 0
    windows_in_gaps: int = 0  # A stray date says nothing about how thin the stream is.

    def add(self, window: Window) -> None:
        self.windows += 1
        self.windows_with_posts += window["posts"] > 0
        self.windows_with_bursts += bool(window["bursts"])
        self.posts += window["posts"]
        self.empty_run = 0 if window["posts"] else self.empty_run + 1
        self.windows_in_gaps += MOST_EMPTY_WINDOWS * (self.empty_run == MOST_EMPTY_WINDOWS)

    def advice(self) -> str | None:
        if self.windows_with_bursts or not self.posts:
            return None
        windows = self.windows - self.windows_in_gaps
        seconds, size = windows * self.window_seconds, format_window(self.window_seconds)
        if self.windows_with_posts < ENOUGH_WINDOWS and self.posts >= ENOUGH_POSTS * windows:
            cause = f"the posts fill only {self.windows_with_posts} of the {size} windows, too few for a baseline"
            better = [each for each in _SIZES if each < self.window_seconds and seconds >= ENOUGH_WINDOWS * each][-1:]
        elif self.posts < ENOUGH_POSTS * windows:
            cause = f"the {size} windows are too thin, at {self.posts / windows:.1f} posts each"
            larger = [each for each in _SIZES if each > self.window_seconds]
            better = [each for each in larger if self.posts * each >= ENOUGH_POSTS * seconds][:1] or larger[-1:]
        else:
            return "Nothing burst: no keyword rose far enough above its past."
        remedy = f"Try --window {format_window(better[0])}" if better else "Try more posts"
        more = ", and more posts" if better and self.posts < ENOUGH_WINDOWS * ENOUGH_POSTS else ""
        return f"Nothing burst: {cause}. {remedy}{more}."
