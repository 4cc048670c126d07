"""The feeds that `--source` names."""

from collections.abc import Callable, Mapping, Sequence

from upwell.live.bluesky import BlueskyFeed
from upwell.live.demo import DemoFeed
from upwell.live.feed import Feed
from upwell.live.http import HttpFeed
from upwell.live.mastodon import MastodonFeed
from upwell.live.stdin import StdinFeed
from upwell.live.x import XFeed
from upwell.model.errors import UpwellError
from upwell.settings.live import Live

Maker = Callable[[], Sequence[Feed]]


def make_feeds(
    live: Live, extra: Mapping[str, Maker] | None = None, history_start: Callable[[], int | None] = lambda: None
) -> list[Feed]:
    """`extra` makes the feeds that need Kafka, which this package knows nothing of."""
    makers: dict[str, Maker] = {
        "demo": lambda: [DemoFeed()],
        "bluesky": lambda: [BlueskyFeed(live, history_start)],
        "mastodon": lambda: [MastodonFeed(live)],
        "x": lambda: [XFeed(live)],
        "http": lambda: [HttpFeed(live)],
        "stdin": lambda: [StdinFeed()],
        **(extra or {}),
    }
    for name in live.source:
        if name not in makers:
            raise UpwellError(f"--source {name} needs a broker: use `upwell serve listener` or `upwell serve all`")
    return [feed for name in live.source for feed in makers[name]()]
