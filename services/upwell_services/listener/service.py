"""Chooses what a listener reads, and whether it is the active one."""

from collections.abc import Sequence
from dataclasses import replace

from upwell.model.errors import UpwellError
from upwell.settings.detection import Ranking, WordLists
from upwell.settings.live import DEFAULT_SOURCE, Live
from upwell.settings.reading import Reading
from upwell.text.rule_files import RuleFiles
from upwell_services.kafka.link import Link
from upwell_services.listener.files import listen_to_files
from upwell_services.listener.journal import Journal
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle


def run(
    link: Link,
    lifecycle: Lifecycle,
    files: Sequence[str],
    ranking: Ranking,
    word_lists: WordLists,
    reading: Reading,
    live: Live,
) -> None:
    rule_files = RuleFiles(word_lists)
    if files:
        listen_to_files(Journal(link, lifecycle, ranking.window), files, reading, rule_files)
    else:
        _listen_live(
            link, lifecycle, ranking, rule_files, reading, replace(live, source=live.source or (DEFAULT_SOURCE,))
        )


def _listen_live(
    link: Link, lifecycle: Lifecycle, ranking: Ranking, rule_files: RuleFiles, reading: Reading, live: Live
) -> None:
    # Imported here, since files need no web client.
    from upwell.live.merge import log_reconnect, merged
    from upwell.live.sources import make_feeds
    from upwell_services.listener.forwarder import Forwarder
    from upwell_services.listener.live import LiveListener
    from upwell_services.listener.topic_feed import INBOX, TopicFeed

    def reconnecting(name: str, reason: str, wait: float) -> None:
        metrics.RECONNECTS.labels(name).inc()
        log_reconnect(name, reason, wait)

    topic = lifecycle.serving.source_topic
    if "kafka" in live.source and not topic:
        raise UpwellError("--source kafka needs --source-topic")
    if "demo" in live.source and lifecycle.serving.to_inbox:
        raise UpwellError("demo's generated posts cannot be mixed with another source's")
    feeds = make_feeds(live, {"kafka": lambda: [TopicFeed(link, f"kafka:{topic}", topic)]})
    for feed in feeds:
        metrics.RECONNECTS.labels(feed.name)
    if lifecycle.serving.to_inbox:
        forwarder = Forwarder(link, lifecycle, reading)
        with merged(feeds, forwarder.stored.cursors, reconnecting) as stream:
            forwarder.run(stream)
        return
    synthetic = "demo" in live.source
    journal = Journal(link, lifecycle, ranking.window, synthetic)
    listener = LiveListener(journal, live, reading, rule_files)
    inbox = [] if synthetic else [TopicFeed(link, INBOX, link.kafka.named(INBOX))]
    with merged([*feeds, *inbox], dict(journal.checkpoint.cursors), reconnecting) as stream:
        listener.run(stream, len(feeds))
