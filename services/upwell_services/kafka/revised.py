"""Reads ahead in the stories topic, so that a reader which is behind never shows text that has been withdrawn.

Compaction removes a revised message only hours later, and the bursts topic is never revised.
"""

from collections import deque
from collections.abc import Iterable, Iterator

from upwell.model.messages import StoryMessage, Window
from upwell.output.revisions import Revisions, number_of, revision_of
from upwell_services.kafka.outputs import OutputReader


def _order(message: StoryMessage) -> tuple[str, int]:
    return message["at"], number_of(message)


class ReadAhead:
    """Uses a reader of the stories topic that nothing else reads from."""

    def __init__(self, reader: OutputReader) -> None:
        self._reader, self._revisions = reader, Revisions()
        self._displaced: list[StoryMessage] = []  # Revisions whose first version compaction has removed.
        for message in reader.arrived():
            if revision_of(message) and not self._revisions.has(message):
                self._displaced.append(message)
            self._revisions.add(message)

    @property
    def revisions(self) -> Revisions:
        """All that have arrived by now."""
        for message in self._reader.arrived():
            self._revisions.add(message)
        return self._revisions

    def windows(self, windows: Iterable[Window | None]) -> Iterator[Window]:
        """The windows as they stand now. A None among them means that no window is waiting."""
        for window in windows:
            revisions = self.revisions
            if window:
                yield revisions.current_window(window)

    def messages(self, messages: Iterable[StoryMessage | None]) -> Iterator[StoryMessage]:
        """Each message in its first place and as it stands now, and again whenever it is revised after that."""
        displaced = deque(sorted(self._displaced, key=_order))
        given: dict[str, int] = {}  # The revision given of each revised message.
        for message in messages:
            revisions, due = self.revisions, []
            while message and displaced and _order(displaced[0]) <= _order(message):
                due.append(displaced.popleft())
            for current in map(revisions.current_message, [*due, message] if message else []):
                if not revision_of(current):
                    yield current
                elif revision_of(current) > given.get(current["id"], 0):
                    given[current["id"]] = revision_of(current)
                    yield current
