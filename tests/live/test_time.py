"""Queues, gate and sequencer together, under a clock that the test turns."""

import math
import threading

import pytest

from tests.live.conftest import Listener
from tests.support.live_servers import post
from upwell.live import queues as queues_module
from upwell.live.feed import Delivery
from upwell.live.intake import read_records
from upwell.live.queues import PATIENCE, Queues
from upwell.live.silence import Silence
from upwell.model.rules import Rules
from upwell.settings.reading import Reading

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


def test_a_second_is_decided_just_after_it_ends_and_a_quiet_stream_seldom_says_more(stream, listener):
    stream.put("a", post("1", NOON + 0.5))
    stream.turn(0.2)
    assert listener.pieces[-1].decided == NOON
    stream.turn(0.1)
    assert listener.pieces[-1].decided == NOON + 1
    before = len(listener.pieces)
    for _ in range(200):
        stream.turn(0.25)
    assert [piece.decided for piece in listener.pieces[before:]] == [NOON + 31]


def test_a_deletion_is_no_repeat_is_never_too_old_and_follows_its_post(stream, listener):
    undated = b'{"action": "withdraw post", "id": "first"}'
    ancient = b'{"action": "withdraw post", "id": "ahead", "created_at": "2001-01-01T00:00:00Z"}'
    stream.put("a", undated, undated, post("ahead", NOON + YEAR), ancient)
    stream.turn(5)
    assert (listener.rejected, listener.dropped) == ([], {})
    assert sorted(id for _, id, _, _ in listener.events) == ["ahead", "first", "first"]
    post_second = max(second for piece in listener.pieces for second in piece.posts["second"])
    assert all(second >= post_second for *_, second in listener.events)


def test_a_source_cannot_decide_about_stories(stream, listener):
    stream.put("a", b'{"action": "approve story", "id": "s"}', b'{"action": "withdraw story", "id": "s"}')
    stream.turn(1)
    assert ([one.reason for one in listener.rejected], listener.events) == (["not allowed"] * 2, [])


def test_live_posts_count_after_an_input_whose_end_closed_the_present_window():
    listener = Listener(window=86400)
    stream = Stream(listener, "a")
    stream.put("a", post("1", NOON, "before"))
    stream.turn(1)
    listener.sequencer.finish(Rules())
    stream.put("a", post("2", NOON + 1, "after"))
    stream.turn(2)
    assert (listener.texts, listener.rejected, listener.pieces[-1].decided) == (["before", "after"], [], NOON + 2)


def test_a_connected_source_without_posts_is_named_less_and_less_often(caplog):
    now = 0
    silence = Silence(["mastodon", "kafka", "x"], 30, lambda: now)
    deletion, news = b'{"action": "withdraw post", "id": "1"}', post("1", NOON)
    batches = {"mastodon": read_records([deletion], Reading(), ""), "kafka:raw": read_records([news], Reading(), "")}
    for now in range(0, 200, 5):  # noqa: B007 (the clock reads it)
        for name, batch in batches.items():
            silence.hear(name, batch)
        silence.watch(batches)
    assert [message.split(";")[0] for message in caplog.messages] == [
        f"mastodon: connected, but no post has come for {seconds} s" for seconds in (30, 60, 120)
    ]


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


def test_a_feed_that_is_skipping_towards_its_cursor_keeps_its_windows_open(listener):
    stream = Stream(listener, "a")
    stream.put("a", arrived=NOON - 3000)
    for _ in range(10):
        stream.queues.hold("a")
        stream.turn(PATIENCE - 1)
    stream.put("a", post("1", NOON - 2940, "backlog"), arrived=NOON - 2940)
    stream.turn()
    assert listener.counted == [("backlog", NOON - 2940)]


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
