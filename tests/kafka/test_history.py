"""The window history in the Faust table, and the private hooks of Faust that the ranker relies on."""

import gzip
from collections import defaultdict
from datetime import datetime

import pytest

from tests.kafka import streams
from tests.kafka.pipeline import Pipeline, until
from tests.kafka.sabotaged import faust_hooks
from tests.kafka.samples import FOLDER
from upwell.model.errors import UpwellError
from upwell.stages.shard import HISTORY_WINDOWS
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link
from upwell_services.kafka.records import Envelope
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Kafka
from upwell_services.kafka.topics import CHANGELOG
from upwell_services.ranker import history
from upwell_services.ranker.owned_shard import STATE, load_snapshot

WINDOW = 1800


def link_to(pipeline):
    return Link(Kafka(kafka_brokers=(pipeline.brokers,), topic_prefix=pipeline.prefix))


class TestTwoRankers:
    """One ranker takes the first posts from a backlog and is killed. Another takes the rest."""

    @pytest.fixture(scope="class")
    @classmethod
    def pipeline(cls, brokers, tmp_path_factory):
        folder = tmp_path_factory.mktemp("history")
        (folder / "hurry").touch()
        with Pipeline(brokers, folder, module="tests.kafka.sabotaged", window=f"{WINDOW}s", partitions=2) as pipeline:
            pipeline.posts = list(streams.posts(4, 30_000, days=8))
            for number, post in enumerate(pipeline.posts):  # No copies, so that the test can count voices.
                post |= {"text": f"{post['text']} only{number}x", "lang": "en"}
            pipeline.whole = streams.write(folder / "whole.jsonl", pipeline.posts)
            for name in ["filter", "packer"]:
                pipeline.start(name)
            pipeline.start("listener", streams.write(folder / "first.jsonl", pipeline.posts[:24_000]), "--keep-open")
            until(lambda: len(pipeline.records("bags")) > 40, "a backlog of bags")
            ranker = pipeline.start("ranker")
            until(lambda: pipeline.records(STATE) and len(pipeline.values("bursts")) > 280, "the first windows")
            ranker.end()
            pipeline.ranker = pipeline.start("ranker")
            pipeline.start("listener", streams.write(folder / "rest.jsonl", pipeline.posts[24_000:]))
            pipeline.windows = pipeline.await_messages("bursts", len(pipeline.printed("detect", pipeline.whole)))
            pipeline.reader = history.HistoryReader(link_to(pipeline))
            pipeline.last = int(datetime.fromisoformat(pipeline.windows[-1]["window_start"]).timestamp())
            for term in streams.WORDS[:8]:  # Some in each shard.
                until(lambda term=term: pipeline.last in pipeline.reader.counts(term), "the last window's history")
            yield pipeline

    @pytest.mark.parametrize("term", [*streams.WORDS[:4], streams.WORDS[40], " ".join(streams.WORDS[:2]), "unheard"])
    def test_the_history_has_the_voices_of_the_last_windows(self, pipeline, term):
        authors = defaultdict(set)
        for post in pipeline.posts:
            start = int(datetime.fromisoformat(post["created_at"]).timestamp()) // WINDOW * WINDOW
            if start > pipeline.last - HISTORY_WINDOWS * WINDOW:
                authors[start] |= {post["author"]} if f" {term} " in f" {post['text']} " else set()
        found = {start: count and count.voices for start, count in pipeline.reader.counts(term).items()}
        assert found == {start: len(own) if len(own) >= 3 else None for start, own in authors.items()}

    def test_explain_gives_the_reasons_that_the_posts_give(self, pipeline):
        term = [burst["keyword"] for window in pipeline.windows for burst in window["bursts"][:1]][-1]
        running = pipeline.printed("explain", term)
        from_posts = pipeline.printed("explain", term, pipeline.whole)[-len(running) :]
        fields = "window_start", "rank", "listed_as", "story"
        assert [[row[name] for name in fields] for row in running] == [[row[n] for n in fields] for row in from_posts]
        assert {"listed", "too few voices"} <= {row["reason"] for row in running}
        assert "it is a stopword" in pipeline.run("explain", "the").stdout

    def test_older_windows_leave_the_changelog(self, pipeline):
        until(lambda: pipeline.records(CHANGELOG)[0].offset() > 0, "the changelog to be trimmed", 30)
        assert pipeline.ranker.metric("upwell_table_bytes") > 0

    def test_faust_calls_every_hook(self, pipeline):
        hooks = {f"{kind.__name__}.{name}" for kind, name in faust_hooks()}
        # Only the shards call `seek`, and only after a rebalance has skipped records.
        assert hooks - set((pipeline.folder / "hooks").read_text().split()) <= {"Consumer.seek"}
        assert len(hooks) == 12, "a method no longer overrides one of Faust's"


def test_a_pipeline_that_exits_when_done_has_written_its_history(brokers, tmp_path):
    file = streams.write(tmp_path / "posts.jsonl", list(streams.posts(5, 6000, days=2)))
    with Pipeline(brokers, tmp_path, window=f"{WINDOW}s") as pipeline:
        assert pipeline.run("serve", "all", file, "--exit-when-done").returncode == 0
        windows = [window for window in pipeline.printed("detect", file) if window["posts"]]
        starts = [int(datetime.fromisoformat(window["window_start"]).timestamp()) for window in windows]
        for term in streams.WORDS[:8]:  # Some in each shard.
            assert list(history.HistoryReader(link_to(pipeline)).counts(term)) == starts


def test_a_snapshot_in_a_released_changelog_is_loaded_and_later_trimmed(brokers, tmp_path):
    pipeline = Pipeline(brokers, tmp_path)
    for topic in (CHANGELOG, STATE, "dead"):
        pipeline.create(topic)
    sender = Sender(link := link_to(pipeline))
    stored = gzip.decompress((FOLDER / "schema-1/changelog.bin.gz").read_bytes())
    sender.send_encoded(Envelope(topic=CHANGELOG, span=1), stored)
    sender.flush()
    assert len(load_snapshot(link, 0).counts.memory) > 0
    history.trim(link, 0, 21, DeadLetters(sender, "ranker", 10))
    assert pipeline.records(CHANGELOG) == pipeline.records("dead") == []


def test_a_shard_that_has_lost_its_snapshot_does_not_start_afresh(brokers, tmp_path):
    pipeline = Pipeline(brokers, tmp_path)
    for topic in (CHANGELOG, STATE):
        pipeline.create(topic)
    pipeline.produce(STATE, [b"a snapshot"])
    (link := link_to(pipeline)).trim({(STATE, 0): 1})
    with pytest.raises(UpwellError, match=f"{STATE} expired or was deleted"):
        load_snapshot(link, 0)
