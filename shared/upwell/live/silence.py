"""Warns of a source that is connected and gives no posts, since nothing else would show it."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from upwell.live.feed import kind_of, log
from upwell.model.posts import Batch

HINTS = {
    "mastodon": "; many servers have turned their public feed off, so try another --mastodon-url",
    "x": "; the filtered stream is empty until your app has rules",
}


@dataclass
class _Quiet:
    patience: float
    since: float | None = None


class Silence:
    """Each warning doubles a source's patience, so a source that is merely slow soon stops being named."""

    def __init__(self, sources: Collection[str], patience: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._quiet = {source: _Quiet(patience) for source in sources}
        self._clock = clock

    def hear(self, feed_name: str, batch: Batch) -> None:
        """Deletions are no posts: a server whose feed is off still sends them."""
        if batch.posts["action"].null_count() and (quiet := self._quiet.get(kind_of(feed_name))):
            quiet.since = None

    def watch(self, connected_feeds: Collection[str]) -> None:
        now, connected = self._clock(), set(map(kind_of, connected_feeds))
        for source, quiet in self._quiet.items():
            if quiet.since is None:
                quiet.since = now
            elif source in connected and now - quiet.since >= quiet.patience:
                hint = HINTS.get(source, "")
                log.warning("%s: connected, but no post has come for %d s%s", source, now - quiet.since, hint)
                quiet.patience *= 2
