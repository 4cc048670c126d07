"""`tail` and the board service on real topics: each message once, and no text that has been withdrawn."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

from tests.support.hook import serving_hook
from tests.support.live_servers import serving_bluesky
from tests.support.outputs import kafka_flags, post, publish, start, story, told, window, with_output_topics
from upwell_services.kafka import topics
from upwell_services.kafka.link import Link
from upwell_services.listener.showing import announce_api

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


@contextmanager
def board_service(kafka):
    """Gives a function that reads the messages of the story "fire" from the board."""
    serve = [sys.executable, "-m", "upwell_services", "serve", "board", *kafka_flags(kafka)]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as service:
        try:
            url = next(line for line in service.stderr if "the board is at" in line).split()[-1]

            def messages():
                with urlopen(f"{url}api/stories?id=id+of+fire") as answer:
                    return json.load(answer)[0]["messages"]

            yield messages
        finally:
            service.kill()


def test_the_board_service_never_shows_replaced_text_and_follows_withdrawals(brokers):
    kafka = with_output_topics(brokers)
    publish(kafka, SECRET, *(told(f"other {n}") for n in range(2000)), told("fire", revision=1))
    with board_service(kafka) as messages:
        assert messages() == [told("fire", revision=1)]
        publish(kafka, told("fire", 2, "withdrawn"))
        while len(held := messages()) < 2:
            time.sleep(0.05)
        assert [(message["headline"], message["examples"]) for message in held] == [("", [])] * 2


def test_every_reader_names_bluesky_authors_and_leaves_out_those_who_ask(brokers):
    kafka = with_output_topics(brokers)
    topics.create(link := Link(kafka), {"settings": 1})
    posts = [post("For members", author="did:plc:shy"), post("For all", author="did:plc:open")]
    publish(kafka, told("fire", headline="For members", headline_author="did:plc:shy", examples=posts))

    with serving_bluesky() as (bluesky, settings), serving_hook() as hook:
        bluesky.handles = {"did:plc:shy": "shy.example", "did:plc:open": "open.example"}
        bluesky.members_only = {"did:plc:shy"}
        announce_api(link, settings["bluesky_api_url"])
        subprocess.check_call(command(kafka, "stories", "--no-follow", "--from-start", "--webhook", hook.url))
        with board_service(kafka) as messages:
            for shown in map(json.dumps, [messages(), printed(kafka, "stories"), hook.payloads]):
                assert "open.example" in shown and "For all" in shown
                assert "members" not in shown and "shy" not in shown


def test_the_table_leads_with_the_headline(brokers):
    publish(kafka := with_output_topics(brokers), told("Fire\x1b downtown"))
    table = subprocess.check_output(command(kafka, "stories", "--no-follow", "--format", "table"), text=True)
    assert table.splitlines()[0].endswith("Fire  downtown") and "\x1b" not in table
