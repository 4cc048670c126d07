"""The window history in Kafka: the changelog of the ranker's table, read by anyone and trimmed by the shards."""

import contextlib
from collections import defaultdict

import msgspec

from upwell.explaining.history import BlockLabel, Count, counts_in
from upwell.explaining.term import Term
from upwell.model.errors import UpwellError
from upwell.stages.bags import shard_of
from upwell.stages.shard import HISTORY_WINDOWS
from upwell_services.kafka.agreement import agreed
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link
from upwell_services.kafka.records import Record, envelope_of
from upwell_services.kafka.topics import CHANGELOG


def label_of(record: Record) -> BlockLabel | None:
    """None for a part of a snapshot, which release 0.1 kept here. Raises ValueError for a stranger's record."""
    with contextlib.suppress(ValueError):
        envelope_of(record)
        return None
    label = msgspec.json.decode(record.header or b"", type=BlockLabel)
    if label.shard != record.partition:
        raise ValueError("the label does not fit the record")
    return label


def trim(link: Link, shard: int, newest: int, dead: DeadLetters) -> None:
    """Delete all that comes before the first block still needed when `newest` is the last window.

    It reads the log to find that block, since a former owner of the shard may have written in between.
    """
    needed_from = 0
    for record in link.scan((CHANGELOG, shard)):
        try:
            if (label := label_of(record)) and label.window > newest - HISTORY_WINDOWS:
                break
        except ValueError as error:
            dead.report(record, error)
        needed_from = record.offset + 1
    link.trim({(CHANGELOG, shard): needed_from})


class HistoryReader:
    """Looks terms up in a running pipeline's history. Its calls block, and several threads may make them."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def counts(self, term: str) -> dict[int, Count | None]:
        """By the start of each window that had posts, in Unix seconds, oldest first. None is under three voices.

        Raises UpwellError if the text can be no keyword. It reads the whole history of the term's shard.
        """
        keys, settings = list(Term(term).variants), agreed(self._link)
        if "window" not in settings:
            raise UpwellError(f"the pipeline {self._link.kafka.topic_prefix!r} has not started; check --topic-prefix")
        found: dict[int, list[Count]] = defaultdict(list)
        for shard in {shard_of(key, settings["shards"]) for key in keys}:
            for record in self._link.scan((CHANGELOG, shard)):
                with contextlib.suppress(ValueError):  # The ranker reports bad records.
                    if label := label_of(record):
                        found[label.window] += counts_in(label, record.value, keys)
        held = (window for window in sorted(found) if window > max(found) - HISTORY_WINDOWS)
        return {
            window * settings["window"]: max(found[window], key=lambda count: count.voices, default=None)
            for window in held
        }
