"""The stories as of each window's end, for the windows' messages."""

from collections import defaultdict, deque
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model.messages import Story
from upwell.model.posts import WITHDRAW_AUTHOR, WITHDRAW_POST, WITHDRAW_STORY
from upwell.output.revisions import number_of
from upwell.stories.archive import Told
from upwell.stories.engine import News
from upwell.stories.recent_posts import Withdrawals
from upwell.stories.seats import JOINING


@dataclass
class Listed:
    """A story that windows may show."""

    latest: Told  # Its last `new` or `update` message.
    shown: bool = False
    over: bool = False
    withdrawn: bool = False


@dataclass
class WindowsState:
    stories: list[Listed] = field(default_factory=list)
    # What belongs to windows that are not closed yet: messages, rows of `JOINING`, and the events of a last second.
    told: list[tuple[int, Told]] = field(default_factory=list)
    joinings: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    events: list[tuple[int, str, str | None, str | None]] = field(default_factory=list)


class StoriesByWindow:
    def __init__(self, window_seconds: int, state: WindowsState | None = None) -> None:
        state = state or WindowsState()
        self._size, self._told, self._events = window_seconds, deque(state.told), deque(state.events)
        self._stories = {_number(each.latest.bare["story"]): each for each in deepcopy(state.stories)}
        self._over = {number for number, story in self._stories.items() if story.over}
        self._as_shown: dict[int, Story] = {}
        self._joinings: list[Array] = [state.joinings.view(JOINING)]
        self._voices: dict[int, dict[int, int]] = {}

    @property
    def state(self) -> WindowsState:
        stories = deepcopy(list(self._stories.values()))
        return WindowsState(stories, list(self._told), self._all_joinings().view(np.uint8), list(self._events))

    def add(self, news: News, events: pl.DataFrame) -> None:
        self._told += news.told
        self._joinings.append(news.joinings)
        if len(events):
            # The engine acts on these only in the next window, since the second that they fall in ends with this one.
            last = events.filter(pl.col("second") >= (pl.col("window") + 1) * self._size)
            self._events += last.select("window", "action", "id", "author").iter_rows()

    def count_voices(self, last: int) -> None:
        """Call it before `stories_of` any of the windows up to `last`."""
        rows = self._all_joinings()
        self._joinings = [rows[rows["window"] > last]]
        rows = rows[(rows["window"] <= last) & (rows["second"] // self._size <= rows["window"])]
        self._voices = defaultdict(dict)
        if len(rows):
            counts = pl.DataFrame(rows).group_by("window", "story").agg(pl.col("voice").n_unique())
            for window, story, voices in counts.iter_rows():
                self._voices[window][story] = voices

    def stories_of(self, window: int, most: int, is_last: bool = False) -> list[Story]:
        """Call it for windows in order. At most `most` stories go on, those with the most voices (0 is all).

        The last window of an input also shows what was decided at its very end.
        """
        told_now = set()
        while self._told and (is_last or self._told[0][0] // self._size <= window):
            told_now |= self._note(self._told.popleft()[1])
        while self._events and self._events[0][0] <= window:
            self._act(*self._events.popleft()[1:])
        counted = self._voices.get(window, {})
        going_on = [
            number
            for number in sorted(self._stories.keys() & {*counted, *told_now})
            if not ((story := self._stories[number]).withdrawn or (story.over and story.shown))
        ]
        listed = []
        for number in sorted(going_on, key=lambda number: -counted.get(number, 0))[: most or None]:
            story = self._stories[number]
            listed.append(shown := self._shown(number).copy())
            shown["state"], shown["authors"] = "ongoing" if story.shown else "new", counted.get(number, 0)
            story.shown = True
        for number in sorted(self._over):
            if not (self._stories[number].shown and number in going_on):
                ended = self._forget(number)
                listed += [_as_story(ended, "ended")] if ended.shown else []
        return listed

    def _shown(self, number: int) -> Story:
        """Kept, since a story is in many windows for each time that it changes."""
        if number not in self._as_shown:
            self._as_shown[number] = _as_story(self._stories[number], "ongoing")
        return self._as_shown[number]

    def _forget(self, number: int) -> Listed:
        self._over.discard(number)
        self._as_shown.pop(number, None)
        return self._stories.pop(number)

    def _note(self, told: Told) -> set[int]:
        """Returns the story, if this is news of it."""
        number, state, is_first = _number(told.bare["story"]), told.bare["state"], "revision" not in told.bare
        self._as_shown.pop(number, None)
        if state == "new" and is_first:
            self._stories[number] = Listed(told)
        elif story := self._stories.get(number):
            if state in ("ended", "withdrawn"):
                self._end(number, state == "withdrawn")
            elif number_of(told.bare) >= number_of(story.latest.bare):
                story.latest = told
        return {number} if is_first and state in ("new", "update") else set()

    def _end(self, number: int, withdrawn: bool) -> None:
        story = self._stories[number]
        story.over, story.withdrawn = True, story.withdrawn or withdrawn
        self._over.add(number)

    def _act(self, action: str, name: str | None, author: str | None) -> None:
        if action == WITHDRAW_STORY:
            for number, story in self._stories.items():
                if story.latest.bare["story"] == name:
                    self._end(number, withdrawn=True)
        elif action in (WITHDRAW_POST, WITHDRAW_AUTHOR):
            withdrawals = Withdrawals()
            withdrawals.add((name or "") if action == WITHDRAW_POST else None, author)
            self._as_shown.clear()
            for story in self._stories.values():
                story.latest = replace(story.latest, quotes=story.latest.quotes_left(withdrawals))

    def _all_joinings(self) -> Array:
        return np.frombuffer(b"".join(each.tobytes() for each in self._joinings), JOINING)


def _number(story: str) -> int:
    """A story's id ends in its number, by which the engine knows it."""
    return int(story.rpartition("-")[2])


def _as_story(listed: Listed, state: Literal["ongoing", "ended"]) -> Story:
    message = listed.latest.message
    story = Story(
        id=message["story"], state=state, headline="", title="", keywords=[], score=0.0, authors=0, examples=[]
    )
    if not listed.withdrawn:
        story["headline"], story["title"], story["keywords"] = (
            message["headline"],
            message["title"],
            message["keywords"],
        )
        if "headline_author" in message:
            story["headline_author"] = message["headline_author"]
    if state != "ended":
        story["score"], story["examples"] = message["score"], message["examples"]
    if message.get("approved"):
        story["approved"] = True
    return story
