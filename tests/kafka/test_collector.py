"""The transport, without a broker: whatever the order and the repeats, a span is handed out once and whole."""

import random
from dataclasses import dataclass

import msgspec
import pytest

from upwell.model import wire
from upwell_services.kafka import records
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.records import Envelope, Record, cut
from upwell_services.kafka.snapshots import newest
from upwell_services.listener.topic_feed import Interleaver

SENDERS, SPANS = 3, 6


@wire.tagged("Note")
@dataclass(frozen=True)
class Note:
    name: str
    padding: str = ""


@pytest.fixture(autouse=True)
def small_records(monkeypatch):
    monkeypatch.setattr(records, "RECORD_BYTES", 40)


def parts(name, padding="", **details):
    return list(cut(Envelope(topic="t", **details), wire.encode(Note(name, padding))))


def as_log(pairs):
    return [Record("t", 0, offset, *pair) for offset, pair in enumerate(pairs)]


def names(span, sender):
    return [f"{span}/{sender}/{index}" for index in range(1 + (span + sender) % 3)]


def attempt(chance, sender, first_span):
    """A sender's records from a span on. Each attempt encodes the same objects to different bytes."""
    for span in range(first_span, SPANS):
        for index, name in enumerate(own := names(span, sender)):
            yield from parts(
                name, "x" * chance.randrange(60), span=span, sender=sender, index=index, last=name == own[-1]
            )


@pytest.mark.parametrize("seed", range(40))
def test_spans_survive_replays_stale_senders_and_a_restart_after_each(seed):
    chance = random.Random(seed)
    writers = [list(attempt(chance, sender, 0)) for sender in range(SENDERS)]
    for _ in range(5):
        stale = list(attempt(chance, chance.randrange(SENDERS), chance.randrange(SPANS)))
        writers.append(stale[: chance.randrange(1, len(stale))])
    turns = [writer for writer in map(list, writers) for _ in writer[:]]
    chance.shuffle(turns)
    log = as_log(writer.pop(0) for writer in turns)

    offset = 0
    for span in range(SPANS):
        collector = Collector(Note, SENDERS, span, offset)
        while not collector.complete:
            collector.add(log[collector.position])
        notes, _ = collector.take()
        assert [note.name for note in notes] == [name for sender in range(SENDERS) for name in names(span, sender)]
        offset = collector.resume


@pytest.mark.parametrize("seed", range(10))
def test_objects_taken_as_they_arrive_are_handed_out_once(seed):
    chance = random.Random(seed)
    pairs = [pair for sender in [*range(SENDERS), 1] for pair in attempt(chance, sender, 0)]
    chance.shuffle(pairs)
    collector, early = Collector(Note, SENDERS), []
    for record in as_log(pairs):
        collector.add(record)
        while len(early) < 2 and collector.has_all(len(early)):
            early.append([note.name for note in collector.take_all(len(early))])
    assert early == [["0/0/0", "0/1/0", "0/2/0"], ["0/1/1", "0/2/1"]]
    assert not collector.has_all(3)
    rest, markers = collector.take()
    assert (rest, [marker.index for marker in markers]) == ([Note("0/2/2", rest[0].padding)], [0, 1, 2])


def test_a_replay_in_more_objects_adds_nothing_to_a_span_that_its_sender_has_closed():
    collector = Collector(Note, 2)
    for record in as_log(parts("whole", span=0) + parts("half", span=0, index=1) + parts("other", span=0, sender=1)):
        collector.add(record)
    assert collector.take()[0] == [Note("whole"), Note("other")]


def test_a_span_with_a_piece_missing_is_not_complete():
    collector = Collector(Note, 1)
    for record in as_log(parts("b", span=0, index=1, last=True)):
        collector.add(record)
    assert not collector.complete


@pytest.mark.parametrize(
    "header",
    [None, b"{", b'{"schema": 2, "topic": "t", "span": 0}']
    + [
        msgspec.json.encode(Envelope(**{"topic": "t", "span": 0} | fault))
        for fault in ({}, {"topic": "u"}, {"sender": 1})
    ],
)
def test_a_bad_record_is_refused_and_does_not_take_the_place_of_the_real_one(header):
    collector = Collector(Note, 1)
    bad, *good = as_log([(header, b"\x00junk"), *parts("a", span=0)])
    with pytest.raises(ValueError):
        collector.add(bad)
    for record in good:
        collector.add(record)
    assert collector.take()[0] == [Note("a")]


def test_the_newest_snapshot_is_kept_though_a_stale_owner_wrote_after_it():
    old, new, stale, unfinished = (parts(name, span=span) for name, span in [("a", 1), ("b", 9), ("c", 5), ("d", 12)])
    found = newest(as_log(old + new + stale + unfinished[:-1]), Note)
    assert (found.state, found.needed_from) == (Note("b"), len(old))
    # A newer snapshot that is still being written must not lose its first part.
    assert newest(as_log(old + unfinished[:1] + new), Note).needed_from == len(old)


def test_a_partition_that_is_ahead_waits_for_one_that_is_behind():
    interleaver = Interleaver()
    for partition in (0, 1):
        interleaver.include(partition)
    for offset, second in enumerate([10, 20, 30]):
        interleaver.add((second, 0, offset, b""))
    assert interleaver.release() == []
    interleaver.add((20, 1, 0, b""))
    assert [record[:2] for record in interleaver.release()] == [(10, 0), (20, 0), (20, 1)]
    interleaver.reached_end(1)
    assert [record[:2] for record in interleaver.release()] == [(30, 0)]
