"""Queues, gate and sequencer together, under a clock that the test turns."""

import math
import threading

import pytest

from tests.support.live_servers import post
from upwell.live import queues as queues_module
from upwell.live.feed import Delivery
from upwell.live.queues import PATIENCE, Queues

NOON = 1_800_000_000 // 3600 * 3600
YEAR = 365 * 86400


class Stream:
    def __init__(self, listener, *names, now=NOON):
        self.listener = listener
        self.now = now
        self.queues = Queues(names, lambda: self.now)

    def put(self, name, *records, arrived=math.nan):
        self.queues.put(Delivery(name, records, arrived))

    def turn(self, seconds=0):
        self.now += seconds
        self.listener.step(self.queues.take())
        return self.listener.sequencer.open_from


@pytest.fixture
def stream(listener):
    stream = Stream(listener, "a")
    stream.put("a", post("first", NOON, "first"))
    stream.turn(1)
    return stream


def test_a_quiet_source_closes_a_window_just_after_its_end(stream):
    assert stream.turn(58.9) == NOON
    assert stream.turn(0.4) == NOON + 60
    assert stream.turn(600) == NOON + 660


def test_a_future_dated_post_counts_on_arrival_and_closes_nothing(stream, listener):
    stream.put("a", post("1", NOON + 50 * YEAR, "far"), post("2", NOON + 61, "near"), post("3", NOON + 1, "true"))
    assert stream.turn(1) == NOON
    assert sorted(listener.counted) == [("far", NOON), ("first", NOON), ("near", NOON), ("true", NOON)]


def test_a_late_post_counts_in_the_current_window(stream, listener):
    stream.turn(300)
    stream.put("a", post("1", NOON + 5, "late"))
    stream.turn()
    assert listener.counted[-1] == ("late", NOON + 300)


def test_a_post_on_its_way_at_the_end_of_a_window_counts_in_it(stream, listener):
    stream.turn(59.1)
    stream.put("a", post("1", NOON + 60.05, "after"), post("2", NOON + 59.9, "before"))
    stream.turn()
    assert listener.counted[1:] == [("before", NOON), ("after", NOON + 60)]


def test_old_posts_are_set_aside_whole_with_the_remedy(listener):
    stream = Stream(listener, "a")
    records = [post("1", NOON - 9 * YEAR), post("2", NOON - 1000), b"{", post("3", NOON, "new")]
    stream.put("a", *records)
    stream.turn()
    assert listener.counted == [("new", NOON)]
    assert [(one.source, one.reason) for one in listener.rejected] == [("a", "too old")] * 2 + [("a", "malformed")]
    assert listener.rejected[0].record == records[0].decode()
    assert "as a file" in listener.rejected[0].detail


def test_an_id_counts_once_for_two_hours_also_across_a_restart(stream, listener):
    stream.put("a", post("x", NOON, "x"), post("x", NOON, "x again"), post("", NOON, "no id"), post("", NOON, "no id"))
    stream.turn()
    assert listener.texts == ["first", "x", "no id", "no id"]
    later = Stream(listener.restarted(), "a", now=NOON + 7200)
    later.put("a", post("x", NOON + 7200, "x"), post("first", NOON), post("y", NOON + 7200, "y"))
    later.turn()
    assert (later.listener.texts, later.listener.dropped, later.listener.rejected) == (["y"], {"repeat": 2}, [])


def test_a_backlog_lands_in_its_own_windows_while_another_source_waits(listener, monkeypatch):
    monkeypatch.setattr(queues_module, "MOST_RECORDS", 7)
    stream = Stream(listener, "behind", "level")
    stream.put("level", post("live", NOON, "live"))
    times = range(NOON - 3600, NOON, 45)
    for index, at in enumerate(times):
        # A lie in the backlog must not carry the clock past the rest of it.
        lie = at + YEAR * (index == 20)
        stream.put("behind", post(str(at), lie, str(at)), arrived=lie)
        if index % 10 == 9:
            stream.turn(PATIENCE - 1)
    stream.put("behind")
    for _ in range(10):
        stream.turn()
    expected = {str(at): at // 60 * 60 for at in times} | {"live": NOON}
    counted = dict(listener.counted)
    assert counted.pop(str(times[20])) < NOON - 1800
    del expected[str(times[20])]
    assert counted == expected


def test_two_backlogs_interleave(listener):
    stream = Stream(listener, "a", "b")
    for name in "ab":
        for at in range(NOON - 7200, NOON, 600):
            stream.put(name, post(f"{name}{at}", at, str(at)), arrived=at)
            stream.turn(0.1)
    assert len(listener.counted) == 24
    assert all(int(text) == window for text, window in listener.counted)


@pytest.mark.parametrize("trouble", ["never starts", "stalls in a backlog", "reconnects"])
def test_a_source_in_trouble_holds_another_only_briefly(listener, trouble):
    stream = Stream(listener, "troubled", "sound")
    if trouble != "never starts":
        stream.put("troubled", post("old", NOON - 600), arrived=NOON - 600)
    if trouble == "reconnects":
        stream.queues.await_resumption("troubled")
    stream.put("sound", post("1", NOON, "sound"))
    stream.turn(PATIENCE + 0.1)
    assert listener.counted[-1] == ("sound", NOON)
    if trouble == "reconnects":
        stream.queues.await_resumption("troubled")
    assert stream.turn(56) == NOON + 60


def test_the_only_source_keeps_windows_open_through_its_outage(listener):
    stream = Stream(listener, "a", "idle")
    stream.put("idle")
    stream.put("a", post("1", NOON, "before"), arrived=NOON)
    stream.queues.await_resumption("a")
    assert stream.turn(3600) <= NOON
    stream.put("a", post("2", NOON + 600, "during"), arrived=NOON + 600)
    stream.turn()
    assert listener.counted == [("before", NOON), ("during", NOON + 600)]


def test_a_full_queue_makes_its_feed_wait(listener, monkeypatch):
    monkeypatch.setattr(queues_module, "MOST_BYTES", 100)
    stream = Stream(listener, "a")
    stream.put("a", post("1", NOON, "one"))
    second = threading.Thread(target=stream.put, args=["a", post("2", NOON, "two")])
    second.start()
    second.join(0.2)
    assert second.is_alive()
    stream.turn()
    second.join()
    stream.turn()
    assert listener.texts == ["one", "two"]
