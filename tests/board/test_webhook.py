"""Delivery to a webhook on loopback, from a real topic."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.outputs import story, window
from tests.support.topics import publish, with_bursts_topic
from upwell.model.errors import UpwellError
from upwell.settings.board import Alerting
from upwell_services import webhook

HANG_UP = 0


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
        status = self.server.answers.pop(0) if self.server.answers else 200
        self.server.keys.append(self.headers["Idempotency-Key"])
        if status == 200:
            self.server.titles.append(text.splitlines()[0].removeprefix("New story: "))
        if status != HANG_UP:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Retry-After", "30" if status == 429 else "")
            self.end_headers()

    def log_message(self, *_):
        pass


class Impatient(threading.Event):
    """Notes each wait instead of waiting, and is set at the last that it allows."""

    def __init__(self, allowed=99):
        super().__init__()
        self.waits, self.allowed = [], allowed

    def wait(self, timeout=None):
        self.waits.append(timeout)
        return len(self.waits) >= self.allowed


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.answers, server.titles, server.keys = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/s3cret"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_passing_failures_are_retried_with_backoff_and_without_showing_the_url(hook, caplog):
    hook.answers = [500, HANG_UP, 429, 503]
    assert webhook.deliver(hook.url, {"text": "fire"}, "key", stopping := Impatient())
    assert (hook.titles, hook.keys, stopping.waits) == (["fire"], ["key"] * 5, [1, 2, 30, 8])
    assert "status 429" in caplog.text and "s3cret" not in caplog.text


@pytest.mark.parametrize("status", [307, 403, 404])
def test_a_refusal_or_a_redirect_is_an_error(hook, status):
    hook.answers = [status]
    with pytest.raises(UpwellError, match=f"status {status}"):
        webhook.deliver(hook.url, {"text": "fire"}, "key", Impatient())
    assert hook.titles == []


def test_the_command_posts_each_story_once_and_resumes_after_a_refusal(hook, brokers):
    kafka = with_bursts_topic(brokers)
    flags = ["--kafka-brokers", brokers, "--topic-prefix", kafka.topic_prefix, "--webhook", hook.url, "--no-follow"]

    def tail():
        return subprocess.run([sys.executable, "-m", "upwell_services", "tail", *flags], capture_output=True, text=True)

    first = window(0, story("fire"), story("flood"))
    publish(kafka, first, first, window(1, story("fire", "ongoing"), story("strike")))
    hook.answers = [200, 200, 404]
    refused = tail()
    assert (refused.returncode, hook.titles) == (1, ["fire", "flood"])
    assert refused.stderr.endswith("status 404; check its URL and run again\n") and "s3cret" not in refused.stderr

    publish(kafka, first, window(2, story("vote")))
    assert tail().returncode == 0
    assert hook.titles == ["fire", "flood", "strike", "vote"]


def test_a_restart_neither_repeats_nor_loses_a_watched_story(hook, brokers):
    kafka, alerting = with_bursts_topic(brokers), Alerting(hook.url, ("airport",))
    delays, smoke = story("airport delays", "ongoing"), story("smoke", "ongoing", text="At the airport")
    publish(kafka, window(0, story("airport delays"), story("smoke")))
    webhook.run(kafka, alerting, Impatient(), follow=False)

    publish(kafka, window(1, delays, smoke), window(2, delays, smoke))
    hook.answers = [503]
    webhook.run(kafka, alerting, Impatient(allowed=1), follow=False)
    assert hook.titles == ["airport delays"]
    webhook.run(kafka, alerting, Impatient(), follow=False)
    assert hook.titles == ["airport delays", "smoke"]


def test_a_first_run_leaves_out_old_windows(hook, brokers):
    kafka = with_bursts_topic(brokers)
    quiet = map(window, range(2, webhook.FIRST_RUN_WINDOWS + 1))
    publish(kafka, window(0, story("old")), window(1, story("recent")), *quiet)
    webhook.run(kafka, Alerting(hook.url), Impatient(), follow=False)
    assert hook.titles == ["recent"]
