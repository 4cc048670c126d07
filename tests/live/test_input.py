"""One process's input: files, then live sources, stopped and resumed."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import polars as pl
import pytest

from tests.support.broker import free_ports
from tests.support.live_servers import (
    STALL,
    Script,
    iso,
    jetstream_frame,
    mastodon_event,
    mastodon_status,
    post,
    serving,
    serving_bluesky,
    x_line,
)
from upwell.live.input import Input, InputState
from upwell.live.memory import Seen, hash_ids
from upwell.model import wire
from upwell.model.errors import UpwellError
from upwell.model.rules import Rules
from upwell.settings.detection import WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.stages.sequence import Sequencer

NOON = 1_700_000_000 // 3600 * 3600
# On these platforms it is not the id that tells a repeat.
RECORDS = {
    "bluesky": jetstream_frame,
    "mastodon": lambda id, at: json.dumps(mastodon_status(id, at)),
    "x": lambda id, at: x_line(id, at, first_id=id + 100),
}


class Stream:
    """Runs one input after another, each from the stored state of the last."""

    def __init__(self, folder):
        self.folder, self.state, self.sequencer = folder, InputState(), Sequencer(300)
        self.pieces, self.rejected = [], []

    @property
    def posts(self):
        return pl.concat(piece.posts for piece in self.pieces)

    def file(self, name, times):
        path = self.folder / name
        path.write_bytes(b"\n".join(post(str(at), at, f"file {at}") for at in times))
        return str(path)

    def export(self, records):
        (path := self.folder / "export").write_text("\n".join(records))
        return str(path)

    def listen(self, source, records, *files, until):
        """Runs a source whose server sends these records."""
        path, sent = {
            "bluesky": ("/subscribe", records),
            "mastodon": ("/api/v1/streaming/public", [mastodon_event("update", json.loads(each)) for each in records]),
            "x": ("/2/tweets/search/stream", records),
        }[source]
        with serving({path: Script([*sent, STALL], websocket=source == "bluesky").handle}) as address:
            urls = dict.fromkeys(("bluesky_api_url", "mastodon_url", "x_url"), f"http://{address}")
            urls["bluesky_url"] = f"ws://{address}"
            self.run(*files, until=until, source=(source,), mastodon_token="t", x_token="t", bluesky_history=0, **urls)

    def run(self, *files, until=None, word_lists=None, **live):
        source = Input(files, Live(**live), Reading(), word_lists or WordLists(), self.state)
        deadline = time.monotonic() + 60
        for pieces in source.pieces(self.sequencer, lambda batch: self.rejected.extend(batch.rejected)):
            self.pieces += pieces
            assert time.monotonic() < deadline
            if self.pieces and until in self.posts["text"].to_list():
                source.stop()
        self.state = wire.decode(InputState, wire.encode(source.state))

    def finish(self):
        """Close the last window, as the listener does at the end of its files."""
        self.pieces += self.sequencer.finish(Rules())


@pytest.fixture
def stream(tmp_path):
    return Stream(tmp_path)


def test_overlapping_exports_and_a_second_run_count_each_post_once(stream):
    times = range(NOON, NOON + 1000, 10)
    first, second = stream.file("a", times[:50]), stream.file("b", times[40:])
    for file in (first, second, first, second):
        stream.run(file)
    assert (stream.posts["id"].to_list(), stream.rejected) == (list(map(str, times)), [])
    assert not any(piece.closes.ends_day for piece in stream.pieces if piece.closes)


def test_a_later_file_deletes_posts_of_the_open_window_and_of_a_closed_one(stream, tmp_path):
    stream.run(stream.file("a", [NOON, NOON + 400]))
    deletions = [{"action": "withdraw post", "id": str(at), "created_at": iso(at)} for at in (NOON, NOON + 400)]
    (later := tmp_path / "b").write_text("\n".join([*map(json.dumps, deletions), post("new", NOON + 500).decode()]))
    stream.run(str(later))
    assert (stream.pieces[-1].events["id"].to_list(), stream.rejected) == ([str(NOON), str(NOON + 400)], [])


def test_newer_posts_for_the_window_that_the_last_input_closed_are_not_lost(stream, caplog):
    stream.run(stream.file("a", [NOON, NOON + 100]))
    stream.finish()
    stream.run(stream.file("b", [NOON + 50, NOON + 200, NOON + 900]))
    stream.finish()
    assert stream.posts["window", "second"].rows()[2:] == [(NOON // 300 + 1, NOON + 200), (NOON // 300 + 3, NOON + 900)]
    assert [one.reason for one in stream.rejected] == ["window closed"]
    assert f"the last closed window is {iso(NOON)} to {iso(NOON + 300)}" in caplog.text


def test_an_input_that_is_refused_whole_is_refused_every_time(stream):
    stream.run(stream.file("a", [NOON + 900]))
    for times, problem in [([NOON], "already closed"), ([time.time() + 9 * 3600], "in the future")] * 2:
        with pytest.raises(UpwellError, match=problem):
            stream.run(stream.file("b", times))
    assert stream.sequencer.open_from == NOON + 900


def test_a_first_start_on_bluesky_learns_the_last_hour_and_a_second_goes_on(stream, caplog):
    caplog.set_level("INFO")
    with serving_bluesky() as (bluesky, urls):
        now = int(time.time())
        for age in range(7170, 0, -60):
            bluesky.emit(jetstream_frame(age, now - age))
        stream.run(until="post 30", source=("bluesky",), **urls)
        assert "learning what is usual from the last 1h" in caplog.text
        caplog.clear()
        bluesky.emit(jetstream_frame("new", time.time()))
        stream.run(until="post new", source=("bluesky",), **urls)
    ages = range(3570, 0, -60)
    assert stream.posts["text"].to_list() == [*(f"post {age}" for age in ages), "post new"]
    assert stream.posts["window"].to_list()[:-1] == [(now - age) // 300 for age in ages]
    [silent_until] = {piece.silent_until for piece in stream.pieces}
    assert now <= silent_until <= time.time() and "learning" not in caplog.text
    assert not bluesky.look_ups and not stream.rejected


def test_bluesky_goes_on_from_the_end_of_the_files_and_a_future_post_closes_nothing(stream):
    with serving_bluesky() as (bluesky, urls):
        now = int(time.time())
        for age in (1300, 1200, 1100):
            bluesky.emit(jetstream_frame(age, now - age))
        history = stream.file("a", [now - 90_000, now - 1200, now + 9 * 3600])
        stream.run(history, until="post 1100", source=("bluesky",), **urls)
    assert stream.posts["text"].to_list() == [f"file {now - 90_000}", f"file {now - 1200}", "post 1100"]
    assert [one.reason for one in stream.rejected] == ["future"]
    assert {piece.silent_until for piece in stream.pieces} == {None}


def test_a_file_that_fills_a_gap_in_bluesky_is_not_read_again_from_the_cursor(stream):
    now = int(time.time())
    with serving_bluesky([jetstream_frame(age, now - age) for age in (500, 400, 300, 200)]) as (_, urls):
        stream.state = InputState(cursors={"bluesky": str((now - 450) * 10**6)})
        stream.run(stream.file("gap", [now - 400, now - 300]), until="post 200", source=("bluesky",), **urls)
    assert stream.posts["text"].to_list() == [f"file {now - 400}", f"file {now - 300}", "post 200"]


def test_a_sender_may_repeat_the_last_posts_of_the_history(stream):
    now, [port] = int(time.time()), free_ports(1)
    source = Input([stream.file("a", [now - 60])], Live(source=("http",), http_port=port), Reading(), WordLists())
    steps = source.pieces(stream.sequencer)
    next(steps)
    with ThreadPoolExecutor() as pool:
        body = post(str(now - 60), now - 60) + b"\n" + post("new", now)
        answer = pool.submit(urlopen, f"http://127.0.0.1:{port}/", body, 60)
        answer.add_done_callback(lambda _: source.stop())
        list(steps)
    with answer.result() as response:
        assert json.load(response) == {"accepted": 1, "rejected": 0, "errors": []}


@pytest.mark.parametrize("source", RECORDS)
@pytest.mark.parametrize("in_one_run", [True, False])
def test_a_source_may_repeat_the_last_posts_of_its_own_export(stream, source, in_one_run):
    now = time.time()
    records = [RECORDS[source](id, now - 30 + id) for id in (1, 2, 3)]
    files = [stream.export(records[:2])]
    if not in_one_run:
        stream.run(files.pop())
    stream.listen(source, records, *files, until="post 3")
    assert (stream.posts["text"].to_list(), stream.rejected) == (["post 1", "post 2", "post 3"], [])


@pytest.mark.parametrize("source", RECORDS)
def test_an_export_may_repeat_what_its_source_put_in_the_open_window(stream, source):
    now, stream.sequencer = time.time(), Sequencer(10**9)
    records = [RECORDS[source](id, now - 30 + id) for id in (1, 2, 3)]
    stream.listen(source, records[:2], until="post 2")
    stream.run(stream.export(records))
    assert (stream.posts["text"].to_list(), stream.rejected) == (["post 1", "post 2", "post 3"], [])


def test_a_source_may_repeat_an_early_post_of_a_long_open_window(stream):
    now, stream.sequencer = time.time(), Sequencer(10**9)
    records = [x_line(id, now - age) for id, age in [(1, 3000), (2, 10), (3, 5)]]
    stream.listen("x", records, stream.export(records[:2]), until="post 3")
    assert stream.posts["text"].to_list() == ["post 1", "post 2", "post 3"]


def test_a_run_of_files_keeps_only_the_ids_that_a_source_could_repeat(stream):
    now = int(time.time())
    stream.state = InputState(seen=[Seen(now - 90_000, hash_ids(["old"]))])
    stream.run(stream.file("a", [now - 80_000]))
    stream.run(stream.file("b", [now - 60]))
    assert [seen.at for seen in stream.state.seen] == [now - 60]


def test_files_that_number_their_rows_do_not_repeat_each_other(stream):
    now, stream.sequencer = time.time(), Sequencer(10**9)
    for text, age in [("first", 20), ("second", 10)]:
        stream.run(stream.export([post("1", now - age, text).decode()]))
    assert stream.posts["text"].to_list() == ["first", "second"]


def test_the_block_list_names_bluesky_authors_by_handle(stream, tmp_path):
    (blocked := tmp_path / "blocked").write_text("@Spam.bsky.social\n@plain\n")
    with serving_bluesky() as (bluesky, urls):
        bluesky.handles["did:plc:spam"] = "spam.bsky.social"
        bluesky.emit(jetstream_frame("spam", time.time() - 2, did="did:plc:spam"))
        bluesky.emit(jetstream_frame("ham", time.time() - 1))
        stream.run(until="post ham", word_lists=WordLists(blocked), source=("bluesky",), **urls)
        stream.run(stream.file("a", [time.time()]), word_lists=WordLists(blocked), **urls)
    assert stream.posts["text"][0] == "post ham" and bluesky.look_ups == [["spam.bsky.social"]]


@pytest.mark.parametrize(
    ("files", "source", "state"),
    [([], (), None), (["a"], ("demo",), None), ([], ("demo",), InputState()), (["-"], ("stdin",), None)],
)
def test_inputs_that_cannot_go_together_are_refused(files, source, state):
    with pytest.raises(UpwellError):
        Input(files, Live(source=source), Reading(), WordLists(), state)
