"""Chooses what a listener reads, and whether it is the active one."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from upwell.live import starting
from upwell.live.profiles import BlockedByHandle, Profiles
from upwell.model.rules import Rules
from upwell.settings.detection import Ranking, WordLists
from upwell.settings.live import DEFAULT_SOURCE, Live
from upwell.settings.reading import Reading
from upwell.text.rule_files import RuleFiles
from upwell_services.kafka.link import Link
from upwell_services.listener.files import listen_to_files
from upwell_services.listener.journal import Journal
from upwell_services.listener.showing import announced_api
from upwell_services.runtime.lifecycle import Lifecycle

AFRESH = "start afresh with another --topic-prefix"

log = logging.getLogger("upwell")


def run(
    link: Link,
    lifecycle: Lifecycle,
    files: Sequence[str],
    ranking: Ranking,
    word_lists: WordLists,
    reading: Reading,
    live: Live,
) -> bool:
    """Returns whether the input came to its end, and Kafka has all of it."""
    live = live if files or live.source else replace(live, source=(DEFAULT_SOURCE,))
    starting.check_sources(files, live)
    if lifecycle.serving.to_inbox:
        from upwell_services.listener.forwarder import forward

        return forward(link, lifecycle, reading, live)
    journal = Journal(link, lifecycle.serving, ranking.window, synthetic="demo" in live.source)
    starting.check_not_mixed(live, journal.sequencer, [*journal.checkpoint.cursors, *journal.checkpoint.files], AFRESH)
    rules = _rules(link, word_lists, live)
    if not live.source:
        lifecycle.ready("listener")
        return _read_files(journal, lifecycle, files, reading, live, rules)

    # Imported here, since files need no web client.
    from upwell_services.listener.feeds import feeds_of
    from upwell_services.listener.live import LiveListener

    starting.check_not_ahead(live, journal.sequencer, AFRESH)
    # The sources' settings are checked before the files are read.
    feeds = feeds_of(link, lifecycle.serving, live, lambda: starting.history_start(live, journal.sequencer))
    if files and not _read_files(journal, lifecycle, files, reading, live, rules):
        return False
    return LiveListener(journal, lifecycle, live, reading, rules).run(feeds)


def _read_files(
    journal: Journal,
    lifecycle: Lifecycle,
    files: Sequence[str],
    reading: Reading,
    live: Live,
    rules: Callable[[], Rules],
) -> bool:
    ended = listen_to_files(journal, lifecycle, files, reading, live, rules)
    if not ended:
        log.warning("stopped before the end of the files; run the same command again to go on")
    return ended


def _rules(link: Link, word_lists: WordLists, live: Live) -> Callable[[], Rules]:
    """The block list may name authors by handle if this listener, or one that feeds it, reads Bluesky."""
    rules = RuleFiles(word_lists).current
    url = live.bluesky_api_url if "bluesky" in live.source else announced_api(link) if live.source else None
    return BlockedByHandle(rules, Profiles(url)) if url else rules
