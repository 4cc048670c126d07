"""Every Prometheus metric. No label can grow without bound."""

import time
from collections.abc import Mapping

from prometheus_client import REGISTRY, Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.registry import Collector

from upwell.model.messages import Window
from upwell.output.display import printable

disable_created_metrics()

POSTS_IN = Counter("upwell_posts_in", "Posts read", ["service"])
POSTS_OUT = Counter("upwell_posts_out", "Posts passed on", ["service"])
POSTS_DROPPED = Counter("upwell_posts_dropped", "Posts left out", ["service", "reason"])
DEAD_LETTERS = Counter("upwell_dead_letters", "Records sent to the dead-letter topic", ["service", "reason"])
LAG = Gauge("upwell_consumer_lag_records", "Records not yet read", ["service", "topic", "partition"])
WATERMARK_DELAY = Gauge("upwell_watermark_delay_seconds", "Time since the last closed window ended", ["service"])
TABLE_BYTES = Gauge("upwell_table_bytes", "Size of a shard's counts in the table", ["shard"])
TABLE_KEYS = Gauge("upwell_table_keys", "Blocks of a shard's counts in the table", ["shard"])
RECONNECTS = Counter("upwell_source_reconnects", "Connections made again", ["source"])
BURST_SCORE = Gauge("upwell_burst_score", "Scores of the last window's top ten", ["keyword"])
BURST_COUNT = Gauge("upwell_burst_count", "Counts of the last window's top ten", ["keyword"])

# These have no labels, so only the service that sets them exports them.
LAST_POST = Gauge("upwell_last_post_timestamp_seconds", "When a post last arrived", registry=None)
WINDOW_SECONDS = Gauge("upwell_window_seconds", "The window size", registry=None)
WINDOWS = Counter("upwell_windows_published", "Windows published", registry=None)
LAST_WINDOW = Gauge("upwell_last_window_published_timestamp_seconds", "When one was last published", registry=None)
WINDOW_LATENCY = Histogram(
    "upwell_window_latency_seconds",
    "Time from a window's end to its bursts message",
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800),
    registry=None,
)
OPEN_STORIES = Gauge("upwell_open_stories", "Stories in the last window that have not ended", registry=None)
DAYS = Counter("upwell_days_published", "Days whose term counts were published", registry=None)
RELATED_PAIRS = Gauge("upwell_related_pairs", "Pairs published for the last day", registry=None)

_OWNED: dict[str, list[Collector]] = {
    "listener": [LAST_POST],
    "ranker": [WINDOW_SECONDS, WINDOWS, LAST_WINDOW, WINDOW_LATENCY, OPEN_STORIES, DAYS],
    "dtw": [RELATED_PAIRS],
}


def export(service: str) -> None:
    """Export a service's metrics from its start, so that the first increase shows as one."""
    for metric in _OWNED.get(service, []):
        REGISTRY.register(metric)
    LAST_POST.set_to_current_time()
    LAST_WINDOW.set_to_current_time()
    DEAD_LETTERS.labels(service, "malformed")
    if service in ("listener", "filter", "packer", "ranker"):
        POSTS_IN.labels(service)
        POSTS_OUT.labels(service)
    if service in ("listener", "filter"):
        POSTS_DROPPED.labels(service, "malformed" if service == "listener" else "other language")


def count_dropped(service: str, dropped: Mapping[str, int]) -> None:
    for reason, posts in dropped.items():
        POSTS_DROPPED.labels(service, reason).inc(posts)


def closed_until(service: str, unix_seconds: int) -> None:
    WATERMARK_DELAY.labels(service).set_function(lambda: time.time() - unix_seconds)


def show_bursts(window: Window | None) -> None:
    """Replace the keyword gauges with those of this window."""
    BURST_SCORE.clear()
    BURST_COUNT.clear()
    OPEN_STORIES.set(sum(story["state"] != "ended" for story in window["stories"]) if window else 0)
    for burst in window["bursts"][:10] if window else []:
        BURST_SCORE.labels(printable(burst["keyword"])).set(burst["score"])
        BURST_COUNT.labels(printable(burst["keyword"])).set(burst["count"])
