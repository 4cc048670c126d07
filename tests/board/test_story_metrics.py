"""What Grafana is told of the stories."""

from prometheus_client import REGISTRY

from tests.support.outputs import start, story, told, window
from upwell_services.runtime.story_metrics import MOST_SHOWN, VOICES, StoryMetrics


def shown():
    return {sample.labels["headline"]: sample.value for sample in VOICES.collect()[0].samples}


def totals():
    names = [("upwell_story_alerts_total", {"state": "new"}), ("upwell_story_delay_seconds_sum", {})]
    return [REGISTRY.get_sample_value(*name) for name in names]


def test_open_stories_follow_updates_revisions_and_ends():
    metrics = StoryMetrics()
    metrics.replayed(told("fire"))
    metrics.show_window(window(0, story("fire", authors=12), story("open before the restart", authors=7)))
    metrics.published(told("flood", headline="Ring\x1b 555"))
    assert shown() == {"fire": 12, "open before the restart": 7, "Ring  555": 5}

    metrics.published(told("flood", revision=1))
    metrics.published(told("fire", 2, "withdrawn"))
    metrics.published(told("fire", revision=1))
    assert shown() == {"open before the restart": 7, "flood": 5}


def test_each_alert_counts_once_and_the_headlines_are_bounded():
    metrics = StoryMetrics()
    before = totals()
    for number in range(30):
        message = told(f"story {number}", at=start(number))
        metrics.replayed(message)
        metrics.published(message)
        metrics.published(message | {"revision": 1})
    assert [now - then for now, then in zip(totals(), before, strict=True)] == [30, 300]
    assert len(shown()) == MOST_SHOWN and "story 29" in shown()
