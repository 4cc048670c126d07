"""Habits: keywords that burst at the same time of every hour, day or week, and so are no news."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from upwell.model.windows import DAY

HOUR, WEEK = 3600, 7 * DAY
# Each period, and by how many seconds a habit may be early or late. Over an hour allows for summer time.
LEEWAY = {HOUR: 300, DAY: 4500, WEEK: 4500}
# A habit came in this many of the last periods.
TIMES, OF_THE_LAST = 3, 5
# An episode is news again at this multiple of its usual voices.
OUTGROWN = 2.5
# A pause of up to this many seconds does not end an episode.
PAUSE = 120
MOST_EPISODES, MOST_OF_A_KEYWORD = 60_000, 48


class Episode(NamedTuple):
    """A stretch in which a keyword burst, in Unix seconds."""

    began: int
    until: int
    voices: int

    def touches(self, other: "Episode") -> bool:
        return self.began - PAUSE <= other.until and other.began - PAUSE <= self.until

    def joined(self, newer: "Episode") -> "Episode":
        """Both as one. Where they overlap, the voices are the same ones, and count once."""
        overlap = min(self.until, newer.until) - max(self.began, newer.began)
        shared = max(overlap, 0) / (self.until - self.began) if self.until > self.began else overlap == 0
        voices = max(self.voices, newer.voices + round(self.voices * (1 - shared)))
        return Episode(min(self.began, newer.began), max(self.until, newer.until), voices)

    def surrounds(self, moment: float, leeway: int) -> bool:
        """The longer an episode, the vaguer its ends."""
        leeway = max(leeway, (self.until - self.began) // 4)
        return self.began - leeway < moment < self.until + leeway


@dataclass(frozen=True)
class HabitsState:
    episodes: list[tuple[int, int, int, int]] = field(default_factory=list)  # A key, and the fields of an `Episode`.


class Habits:
    """Remembers when keywords burst. Call it in stream order; `voices` are those between `began` and `until`.

    >>> habits = Habits()
    >>> for day in range(4):
    ...     habits.note(7, day * DAY, day * DAY + 600, voices=40)
    >>> habits.is_usual(7, 4 * DAY, 4 * DAY + 600, 45), habits.is_usual(7, 4 * DAY, 4 * DAY + 600, 200)
    (True, False)
    """

    def __init__(self, state: HabitsState | None = None) -> None:
        self._episodes: dict[int, list[Episode]] = {}  # Each keyword's, oldest first.
        for key, *episode in state.episodes if state else ():
            self._episodes.setdefault(key, []).append(Episode(*episode))
        self._size = sum(map(len, self._episodes.values()))

    @property
    def state(self) -> HabitsState:
        return HabitsState([(key, *episode) for key, own in self._episodes.items() for episode in own])

    def note(self, key: int, began: int, until: int, voices: int) -> None:
        """Record an episode. A stretch that overlaps or follows the keyword's last episode extends it."""
        own = self._episodes.setdefault(key, [])
        earlier, episode = _whole(own, Episode(began, until, voices))
        self._size -= len(own)
        own[earlier:] = [episode]
        del own[:-MOST_OF_A_KEYWORD]
        self._size += len(own)
        if self._size > MOST_EPISODES:
            self._make_room(episode.until)

    def is_usual(self, key: int, began: int, until: int, voices: int) -> bool:
        """Whether the keyword is in the habit of bursting at this time, and has not clearly outgrown its usual size.

        The stretch may have been noted already, and may be part of an episode that is still going on.
        """
        if len(episodes := self._episodes.get(key, [])) < TIMES:
            return False
        earlier, episode = _whole(episodes, Episode(began, until, voices))
        sizes = (list(_sizes_before(episode, episodes[:earlier], period)) for period in LEEWAY)
        return any(len(own) >= TIMES and episode.voices <= OUTGROWN * median(own) for own in sizes)

    def _make_room(self, now: int) -> None:
        """Forget a quarter: first the keywords that had the fewest voices, the longest ago."""

        def worth(key: int) -> float:
            own = self._episodes[key]
            return sum(episode.voices for episode in own) / (max(now - own[-1].until, 0) + HOUR)

        for key in sorted(self._episodes, key=lambda key: (worth(key), key)):
            if self._size <= MOST_EPISODES * 3 // 4:
                break
            self._size -= len(self._episodes.pop(key))


def _whole(episodes: list[Episode], stretch: Episode) -> tuple[int, Episode]:
    """How many of a keyword's episodes come before the one that a stretch belongs to, and the whole of that one."""
    earlier, whole = len(episodes), stretch
    while earlier and episodes[earlier - 1].touches(stretch):
        earlier -= 1
        whole = episodes[earlier].joined(whole)
    return earlier, whole


def _sizes_before(episode: Episode, earlier: list[Episode], period: int) -> Iterator[float]:
    """The keyword's voices at this time of each of the last periods in which it burst then."""
    leeway, sizes = LEEWAY[period], [0.0] * (OF_THE_LAST + 1)
    middle = (episode.began + episode.until) / 2
    for past in earlier:
        past_middle = (past.began + past.until) / 2
        ago = round((middle - past_middle) / period)
        # What fills most of a period has no time in it.
        if 0 < ago <= OF_THE_LAST and past.until - past.began <= period * 3 // 4:
            shift = ago * period
            if past.surrounds(middle - shift, leeway) or episode.began <= past_middle + shift <= episode.until:
                # Of a long episode, only the part that would be over by now counts. Its start may be its busiest part.
                over = min((episode.until - episode.began + leeway) / (past.until - past.began + 1), 1.0)
                sizes[ago] += past.voices * over ** (2 / 3)
    return filter(None, sizes)
