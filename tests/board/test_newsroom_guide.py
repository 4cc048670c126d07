"""The commands of the guide "Alerts for a newsroom", with the demo's posts in place of Bluesky's."""

import json
import time
import uuid
from datetime import timedelta
from urllib.request import urlopen

import polars as pl

from tests.support.guides import Guide
from tests.support.hook import serving_hook
from upwell.live.demo_stream import START, demo_batches


def awaited(find, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def get(url):
    with urlopen(url) as answer:
        return json.load(answer)


def test_the_newsroom_guide(brokers, tmp_path):
    # The listener sets aside posts that are dated in the future, as the demo's are.
    pl.concat(batch.posts for batch in demo_batches(START - timedelta(days=3600), minutes=50)).write_ndjson(
        tmp_path / "posts.jsonl"
    )
    swaps = {"--source bluesky": "posts.jsonl --keep-open --partitions 1 --shards 1"}
    variables = {"UPWELL_KAFKA_BROKERS": brokers, "UPWELL_TOPIC_PREFIX": f"guide-{uuid.uuid4().hex[:8]}"}
    with serving_hook() as desk, serving_hook() as public, Guide("newsroom.md", tmp_path, swaps, **variables) as guide:
        (tmp_path / "slack-url.txt").write_text(desk.url)
        (tmp_path / "apprise-url.txt").write_text(public.url.replace("http", "json"))
        guide.skip("pip install")

        demo = guide.start("--source demo")
        address = demo.await_output(r"http://\S+")[0]
        awaited(lambda: get(f"{address}api/search?q=power+cut"))
        demo.interrupt()

        # A file's stories are told at once, so the alerts must be running before it is read.
        for alerts in [guide.start("--webhook-file"), guide.start("--apprise-file")]:
            alerts.await_output("sending alerts")
        board = guide.start("serve all").await_output(r"board is at (\S+)")[1]
        assert "power cut" in awaited(lambda: desk.payloads)[0]["text"].lower()
        [story_id] = awaited(lambda: get(f"{board}api/search?q=power+cut"))
        assert public.payloads == []
        awaited(lambda: not get(f"{board}api/keyword?term=power+cut")["listed_only"])

        swaps["STORY"] = story_id
        guide.run("approve")
        assert "power cut" in str(awaited(lambda: public.payloads)).lower()
        guide.run("withdraw story")
        awaited(lambda: get(f"{board}api/search?q=power+cut") == [])
