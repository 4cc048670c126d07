"""A listener's live feeds."""

from collections.abc import Callable

from upwell.live.feed import Feed
from upwell.live.merge import log_reconnect
from upwell.live.sources import make_feeds
from upwell.model.errors import UpwellError
from upwell.settings.live import Live
from upwell_services.kafka.link import Link
from upwell_services.kafka.settings import Serving
from upwell_services.listener.showing import announce_api
from upwell_services.listener.topic_feed import TopicFeed
from upwell_services.runtime import metrics


def feeds_of(
    link: Link, serving: Serving, live: Live, history_start: Callable[[], int | None] = lambda: None
) -> list[Feed]:
    topic = serving.source_topic
    if "kafka" in live.source and not topic:
        raise UpwellError("--source kafka needs --source-topic")
    feeds = make_feeds(live, {"kafka": lambda: [TopicFeed(link, f"kafka:{topic}", topic)]}, history_start)
    for feed in feeds:
        metrics.RECONNECTS.labels(feed.name)
    if "bluesky" in live.source:
        announce_api(link, live.bluesky_api_url)
    return feeds


def count_reconnect(name: str, reason: str, wait: float) -> None:
    metrics.RECONNECTS.labels(name).inc()
    log_reconnect(name, reason, wait)
