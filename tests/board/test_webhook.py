"""Delivery to a webhook on loopback, from real topics."""

import hashlib
import subprocess
import sys
import threading

import pytest

from tests.support.hook import HANG_UP, serving_hook
from tests.support.outputs import kafka_flags, publish, start, story, told, window, with_output_topics
from upwell.model.errors import UpwellError
from upwell.settings.board import Alerting
from upwell_services import webhook
from upwell_services.delivery import Courier, through_apprise, to_webhook
from upwell_services.kafka.outputs import Subscription


class Impatient(threading.Event):
    """Notes each wait and runs `meanwhile` instead of waiting. It is set at the last wait that it allows."""

    def __init__(self, allowed=99, meanwhile=lambda: None):
        super().__init__()
        self.waits, self.allowed, self.meanwhile = [], allowed, meanwhile

    def wait(self, timeout=None):
        self.waits.append(timeout)
        self.meanwhile()
        return len(self.waits) >= self.allowed


@pytest.fixture
def hook():
    with serving_hook() as hook:
        yield hook


@pytest.fixture
def kafka(brokers):
    return with_output_topics(brokers)


def catch_up(kafka, hook, stopping=None, **alerting):
    webhook.run(kafka, Alerting(hook.url, **alerting), stopping or Impatient(), follow=False)


def test_passing_failures_are_retried_with_backoff_and_without_showing_the_url(hook, caplog):
    hook.answers = [500, HANG_UP, 429, 503]
    assert Courier(to_webhook(hook.url), stopping := Impatient()).deliver(lambda: ["fire"], "key")
    assert (hook.headlines, hook.keys, stopping.waits) == (["fire"], ["key"] * 5, [1, 2, 30, 8])
    assert "status 429" in caplog.text and "s3cret" not in caplog.text


def test_alerts_go_a_second_apart(hook, monkeypatch):
    monkeypatch.setattr("upwell_services.delivery.monotonic", lambda: 100)
    courier = Courier(to_webhook(hook.url), stopping := Impatient())
    assert all(courier.deliver(lambda: ["fire"], key) for key in "abc")
    assert stopping.waits == [1, 1]


@pytest.mark.parametrize("status", [307, 403, 404])
def test_a_refusal_or_a_redirect_is_an_error(hook, status):
    hook.answers = [status]
    with pytest.raises(UpwellError, match=f"status {status}"):
        Courier(to_webhook(hook.url), Impatient()).deliver(lambda: ["fire"], "key")
    assert hook.payloads == []


def test_apprise_gets_the_headline_as_the_title_and_never_logs_its_url(hook, caplog):
    hook.answers = [500]
    send = through_apprise(hook.url.replace("http", "json"))
    assert Courier(send, Impatient()).deliver(lambda: ["Fire", "New story", "Keywords"], "key")
    assert [(sent["title"], sent["message"]) for sent in hook.payloads] == [("Fire", "New story\nKeywords")]
    with pytest.raises(UpwellError, match="--apprise") as refusal:
        through_apprise("s3cret")
    assert "trying again" in caplog.text and "s3cret" not in caplog.text + str(refusal.value)


def test_the_command_begins_with_the_present_and_resumes_after_a_refusal(hook, kafka):
    def tail():
        command = [sys.executable, "-m", "upwell_services", "tail", "--webhook", hook.url, "--no-follow"]
        return subprocess.run([*command, *kafka_flags(kafka)], capture_output=True, text=True)

    publish(kafka, told("old"))
    catch_up(kafka, hook)
    publish(kafka, told("old"), told("old", revision=1), told("fire", at=start(1)), told("strike", at=start(1)))
    hook.answers = [200, 404]
    refused = tail()
    assert (refused.returncode, hook.headlines) == (1, ["fire"])
    assert refused.stderr.endswith("status 404; check its URL and run again\n") and "s3cret" not in refused.stderr

    publish(kafka, told("fire", at=start(1)), told("vote", at=start(2)))
    assert tail().returncode == 0
    assert hook.headlines == ["fire", "strike", "vote"]


def test_a_restart_neither_repeats_nor_loses_a_story_that_a_filter_held_back(hook, kafka):
    filters = {"watch": ("airport",), "min_voices": 20, "from_start": True}
    publish(kafka, told("airport delays"), told("smoke", authors=30), told("airport fog"))
    publish(kafka, window(0, story("airport delays", authors=25), story("airport fog", authors=15)))
    catch_up(kafka, hook, **filters)

    publish(kafka, told("smoke", 2, at=start(1), texts=["At the airport"]))
    publish(kafka, window(1, story("airport delays", authors=25), story("airport fog", authors=15)))
    hook.answers = [503]
    catch_up(kafka, hook, Impatient(allowed=1), **filters)
    assert hook.headlines == ["airport delays"]
    catch_up(kafka, hook, **filters)
    assert hook.headlines == ["airport delays", "smoke", "airport fog"]


def test_an_unsent_alert_omits_what_has_been_withdrawn(hook, kafka):
    publish(kafka, told("fire", headline="Ring 555"), told("rumour"), told("flood", headline="Ring 556"))
    publish(kafka, told("rumour", 2, "withdrawn"), told("flood", revision=1))
    hook.answers = [503] * 3
    revising = Impatient(meanwhile=lambda: publish(kafka, told("fire", revision=1)))
    catch_up(kafka, hook, revising, from_start=True)
    assert hook.headlines == ["fire", "flood"]


def test_after_compaction_a_revision_is_sent_only_if_its_message_never_was(hook, kafka):
    publish(kafka, told("vote", at=start(1)))
    catch_up(kafka, hook)
    publish(kafka, told("sent", at=start(0), revision=1), told("unsent", at=start(2), revision=1))
    catch_up(kafka, hook)
    assert hook.headlines == ["unsent"]


def test_a_reviewed_webhook_sends_an_old_story_once_it_is_approved(hook, kafka):
    publish(kafka, told("fire"), told("slur", at=start(1)))
    catch_up(kafka, hook, reviewed=True)
    for revision in (1, 2):
        publish(kafka, told("fire", revision=revision, approved=True))
        catch_up(kafka, hook, reviewed=True)
    assert hook.headlines == ["fire"]


def test_an_upgrade_goes_on_after_the_last_window_that_was_delivered(hook, kafka):
    publish(kafka, told("old"), window(0, story("old")))
    released_name = f"webhook-{hashlib.sha256(hook.url.encode()).hexdigest()[:24]}"
    with Subscription(kafka, "bursts", released_name) as released:
        list(released.past())
        released.commit('["2023-11-14T22:15:00Z",0]')
    publish(kafka, told("new", at=start(1)), window(1, story("new")))
    catch_up(kafka, hook)
    assert hook.headlines == ["new"]
