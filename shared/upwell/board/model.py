"""What a live board remembers."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import asdict
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from upwell.board.keyword_counts import History, listed_counts
from upwell.board.outline import Outline, abridged, only_approved, start_of
from upwell.board.shelf import Shelf
from upwell.model.messages import StoryMessage, Window
from upwell.output.revisions import Revisions, edition_of
from upwell.relations.messages import Relation
from upwell.settings.board import BoardSettings

if TYPE_CHECKING:
    from upwell.board.search import SearchIndex

MOST_PAIRS = 10_000
# A search first indexes the stories that wait, so these two bound its time. Making an index loads the tokeniser,
# whose memory a small board that nobody searches need not spend.
MOST_UNINDEXED = 200
MOST_BEFORE_INDEXING = 5000
_OUTLINED = ("title", "keywords", "starts", "authors")


class Board:
    """The newest stories and windows, and the newest day's pairs. One thread may feed it while others read.

    `shown` has the last word on each message and window that is read, and may block. So may `history`.
    """

    def __init__(
        self, board_settings: BoardSettings, shown: Callable[[Any], Any] = copy, history: History | None = None
    ) -> None:
        self._settings, self._shown, self._history = board_settings, shown, history
        self._index: SearchIndex | None = None
        self._index_lock = threading.Lock()
        self._lock = threading.Lock()
        self._shelf = Shelf(board_settings.board_stories, board_settings.reviewed)
        self._revisions = Revisions()
        self._windows: OrderedDict[int, Window] = OrderedDict()
        self._outline: Outline | None = None
        self._edition = "", 0  # The day of the pairs, and its revision.
        self._pairs: dict[str, Relation] = {}  # By id.

    def add_story(self, message: StoryMessage) -> None:
        """Messages may repeat and come in any order. The highest revision of each is kept."""
        with self._lock:
            self._revisions.add(message)
            self._shelf.add_message(message)
        if self._shelf.retold_count >= (MOST_UNINDEXED if self._index else MOST_BEFORE_INDEXING):
            self._current_index()

    def add_window(self, window: Window) -> None:
        """Windows come in order, so one that is not newer than the last is a repeat."""
        start = start_of(window)
        with self._lock:
            if self._windows and start <= next(reversed(self._windows)):
                return
            self._shelf.add_window(window)
            self._windows[start] = abridged(window)
            if len(self._windows) > self._settings.board_windows:
                self._windows.popitem(last=False)
            self._outline = None

    def add_relations(self, relations: Iterable[Relation]) -> None:
        """A day's pairs come best first, and replace those of earlier days and revisions. Nobody reviews them."""
        with self._lock:
            for relation in [] if self._settings.reviewed else relations:
                if (edition := edition_of(relation)) > self._edition:
                    self._edition, self._pairs = edition, {}
                if edition == self._edition and len(self._pairs) < MOST_PAIRS:
                    self._pairs.setdefault(relation["id"], relation)

    def version(self) -> str:
        """Differs whenever anything that the page shows has changed."""
        with self._lock:
            return f"{self._shelf.version} {next(reversed(self._windows), None)} {self._edition} {len(self._pairs)}"

    def overview(self, since: int = 0) -> dict[str, Any]:
        """What the page needs at once, with only the stories that changed after the catalogue's version `since`."""
        with self._lock:
            relations = f"{self._edition} {len(self._pairs)}"
            return {"outline": self._current_outline(), "relations": relations, **self._shelf.catalogue(since)}

    def story(self, story_id: str) -> dict[str, Any] | None:
        with self._lock:
            story = self._shelf.get(story_id)
            details = story.details() if story else None
        return details and details | {"messages": [self._shown(message) for message in details["messages"]]}

    def search(self, query: str) -> list[str]:
        return self._current_index().find(query)

    def keyword_counts(self, term: str) -> dict[str, Any]:
        """The history's counts, and those of any other windows that list the keyword."""
        with self._lock:
            windows = [self._current(window) for window in self._windows.values()]
        stored = self._history(term) if self._history else []
        by_start = {count[0]: count for count in [*listed_counts(term, windows), *stored]}
        return {"counts": sorted(by_start.values()), "listed_only": not stored}

    def window(self, start: int) -> Window | None:
        with self._lock:
            window = self._current(self._windows[start]) if start in self._windows else None
        return window and self._shown(window)

    def newest_start(self) -> int | None:
        with self._lock:
            return next(reversed(self._windows), None)

    def starts_after(self, start: int) -> list[int]:
        with self._lock:
            return list(takewhile(lambda later: later > start, reversed(self._windows)))[::-1]

    def outline(self) -> dict[str, Any]:
        """The windows' outline, and each story that they list."""
        with self._lock:
            outline, stories = self._current_outline(), {}
            for story in self._shelf:
                if story.window_starts and story.window_starts[-1] >= outline.starts[0] and not story.withdrawn:
                    details = story.details()
                    first = details["messages"][0]
                    stories[story.id] = {name: (first | details)[name] for name in _OUTLINED}
            return {**asdict(outline), "stories": stories}

    def relations(self) -> list[Relation]:
        with self._lock:
            return list(self._pairs.values())

    def relations_held(self) -> dict[str, str | int]:
        with self._lock:
            return {"day": self._edition[0], "pairs": len(self._pairs)}

    def _current_index(self) -> "SearchIndex":
        from upwell.board.search import SearchIndex, searchable_text

        with self._index_lock:
            self._index = self._index or SearchIndex()
            while True:
                with self._lock:
                    retold = self._shelf.take_retold(MOST_UNINDEXED)
                if not retold:
                    return self._index
                self._index.update({story_id: searchable_text(messages) for story_id, messages in retold.items()})

    def _current_outline(self) -> Outline:
        self._outline = self._outline or Outline.of(self._windows.values())
        return self._outline

    def _current(self, window: Window) -> Window:
        current = self._revisions.current_window(window)
        return only_approved(current) if self._settings.reviewed else current
