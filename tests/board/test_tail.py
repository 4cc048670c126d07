"""`tail` and the board service on real topics: each message once, and no text that has been withdrawn."""

import json
import subprocess
import sys

from tests.support.outputs import kafka_flags, publish, start, story, told, window, with_output_topics

SECRET = told("fire", headline="Ring 5550100", headline_author="bo", texts=["Ring 5550100", "On fire"])


def command(kafka, topic, *flags):
    return [sys.executable, "-m", "upwell_services", "tail", topic, *kafka_flags(kafka), *flags]


def printed(kafka, topic):
    return list(map(json.loads, subprocess.check_output(command(kafka, topic, "--no-follow")).splitlines()))


def test_stories_are_the_same_before_and_after_compaction(brokers):
    revised, flood, ended = told("fire", revision=2), told("flood", at=start(1)), told("fire", 2, "ended", at=start(2))
    before, after = with_output_topics(brokers), with_output_topics(brokers)
    publish(before, SECRET, flood, SECRET, flood, ended, SECRET | {"revision": 1, "approved": True}, revised, revised)
    publish(after, flood, ended, revised)
    assert printed(before, "stories") == printed(after, "stories") == [revised, flood, ended]


def test_a_follower_gets_a_revision_of_what_it_has_printed(brokers):
    kafka = with_output_topics(brokers)
    publish(kafka, SECRET)
    with subprocess.Popen(command(kafka, "stories"), stdout=subprocess.PIPE) as tail:
        try:
            assert json.loads(tail.stdout.readline()) == SECRET
            publish(kafka, SECRET, told("fire", revision=1))
            assert json.loads(tail.stdout.readline()) == told("fire", revision=1)
        finally:
            tail.kill()


def test_windows_keep_their_counts_and_lose_withdrawn_text(brokers):
    kafka = with_output_topics(brokers)
    listed = story("fire") | {name: SECRET[name] for name in ("headline", "headline_author", "examples")}
    first = window(0, listed, story("rumour"), story("flood"))
    publish(kafka, SECRET, told("rumour"), told("flood"), first, first)
    publish(kafka, told("fire", revision=1), told("rumour", 2, "withdrawn"))

    blank = story("rumour") | {"headline": "", "title": "", "keywords": [], "examples": []}
    assert printed(kafka, "bursts") == [first | {"stories": [story("fire"), blank, story("flood")]}]
