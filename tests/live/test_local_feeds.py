"""Posts by HTTP, on standard input and from the generator."""

import gzip
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.support.live_servers import post, until
from upwell.live.http import MOST_LINES, HttpFeed
from upwell.live.lines import RECORD_BYTES, LineSplitter
from upwell.live.merge import merged
from upwell.live.sources import make_feeds
from upwell.live.stdin import StdinFeed
from upwell.model.errors import UpwellError
from upwell.settings.live import Live, source_names, url_of


def send(url, body, **headers):
    try:
        with urlopen(Request(url, body, {name.replace("_", "-"): value for name, value in headers.items()})) as answer:
            return answer.status, answer.read()
    except HTTPError as error:
        return error.code, error.read()


def exchange(listener, body, live=None, **headers):
    feed = HttpFeed(live or Live(http_port=0))
    with ThreadPoolExecutor() as pool, merged([feed]) as stream:
        answer = pool.submit(send, feed.url, body, **headers)
        for arrivals in until(stream, answer.done):
            listener.step(arrivals).acknowledge()
    return answer.result()


def test_http_answers_each_sender_for_its_own_lines_once_they_are_stored(listener):
    now, feed = time.time(), HttpFeed(Live(http_port=0))
    bodies = [b"\n".join([post("1", now), b"", b"{", post("2", now - 1e8)]), post("3", now) + b"\r\n" + post("4", now)]
    with ThreadPoolExecutor() as pool, merged([feed]) as stream:
        answers = [pool.submit(send, feed.url, body) for body in bodies]
        steps = [listener.step(arrivals) for arrivals in until(stream, lambda: len(listener.counted) == 3)]
        next(stream)
        assert not any(answer.done() for answer in answers)
        for step in steps:
            step.acknowledge()
        first, second = (json.loads(answer.result()[1]) for answer in answers)
    assert (first["accepted"], first["rejected"]) == (1, 2)
    assert [(error["line"], error["reason"]) for error in first["errors"]] == [(3, "malformed"), (4, "too old")]
    assert second == {"accepted": 2, "rejected": 0, "errors": []}


def test_http_never_acknowledges_what_was_not_stored(listener):
    feed = HttpFeed(Live(http_port=0))
    with ThreadPoolExecutor() as pool:
        with merged([feed]) as stream:
            answer = pool.submit(send, feed.url, post("1", time.time()))
            for arrivals in until(stream, lambda: listener.counted):
                listener.step(arrivals)
        assert answer.result()[0] == 503


def test_http_fails_a_request_of_only_old_posts(listener):
    status, body = exchange(listener, post("1", 1e9))
    assert (status, json.loads(body)["errors"][0]["reason"]) == (422, "too old")


@pytest.mark.parametrize(
    ("body", "settings", "headers", "status"),
    [
        (None, {"http_token": "key"}, {"Authorization": "Bearer key"}, 200),
        (None, {"http_token": "key"}, {"Authorization": "Bearer kéy"}, 401),
        (None, {"http_token": "key"}, {}, 401),
        (None, {}, {"Origin": "https://pages.example"}, 403),
        (b"x" * 2000, {"http_max_bytes": 1024}, {}, 413),
        (gzip.compress(b"x" * 100_000), {"http_max_bytes": 1024}, {"Content_Encoding": "gzip"}, 413),
        (b"1\n" * (MOST_LINES + 1), {}, {}, 413),
        (b"plain", {}, {"Content_Encoding": "gzip"}, 400),
    ],
    ids=["token", "wrong token", "no token", "web page", "large", "large once unzipped", "many lines", "not gzip"],
)
def test_http_guards(listener, caplog, body, settings, headers, status):
    answer = exchange(listener, body or post("1", time.time()), Live(http_port=0, **settings), **headers)
    assert (answer[0], len(listener.counted)) == (status, status == 200)
    assert "Traceback" not in caplog.text


def test_http_refuses_an_open_address_without_a_token_and_a_taken_port():
    with pytest.raises(UpwellError, match="--http-token"):
        HttpFeed(Live(http_host="0.0.0.0", http_port=0))
    with HttpFeed(Live(http_port=0)).socket as taken, pytest.raises(UpwellError, match="cannot listen"):
        HttpFeed(Live(http_port=taken.getsockname()[1]))


def test_standard_input_ends_the_stream_and_numbers_its_lines(listener):
    reader, writer = os.pipe()
    with merged([StdinFeed(reader)]) as stream:
        os.write(writer, post("1", time.time(), "one") + b"\n")
        for arrivals in until(stream, lambda: listener.counted):
            listener.step(arrivals)
        os.write(writer, b"oops\n" + post("2", time.time(), "two"))
        os.close(writer)
        for arrivals in stream:
            listener.step(arrivals)
    os.close(reader)
    assert listener.texts == ["one", "two"]
    assert [(one.source, one.line) for one in listener.rejected] == [("stdin", 2)]


def test_an_endless_line_takes_bounded_memory():
    splitter = LineSplitter()
    for _ in range(5):
        assert splitter.feed(b"x" * RECORD_BYTES) == []
    assert list(map(len, splitter.feed(b"\nnext\n"))) == [RECORD_BYTES + 1, 4]


def test_the_demo_resumes_from_its_cursor_into_its_own_windows(listener):
    start = time.time() // 60 * 60 - 1200
    with merged(make_feeds(Live(source=("demo",))), {"demo": str(start)}) as stream:
        for arrivals in until(stream, lambda: (listener.sequencer.open_from or 0) >= start + 1200):
            listener.step(arrivals)
    assert {window for _, window in listener.counted} >= {start + 60 * minute for minute in range(20)}
    assert not listener.rejected


@pytest.mark.parametrize("source", ["mastodon", "x", "kafka"])
def test_a_source_that_lacks_something_says_what(source):
    with pytest.raises(UpwellError, match=f"--source {source} needs"):
        make_feeds(Live(source=(source,), x_url="http://127.0.0.1"))


def test_settings_refuse_unknown_sources_and_passwords_in_urls():
    assert source_names("X, http,x") == ("x", "http")
    with pytest.raises(ValueError, match="not one of"):
        source_names("twitter")
    with pytest.raises(ValueError, match="no user name") as raised:
        url_of("https")("https://ann:hunter2@social.example")
    assert "hunter2" not in str(raised.value)
