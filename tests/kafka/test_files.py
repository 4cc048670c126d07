"""Files through the services give what `detect` and `relate` print."""

import errno
import re
import shutil
import signal
from datetime import UTC, datetime, timedelta

import orjson
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from tests.kafka import streams
from tests.kafka.pipeline import Pipeline, once_each, until
from upwell.live.fingerprints import fingerprint
from upwell.model.errors import UpwellError
from upwell.settings.reading import Reading
from upwell_services.kafka.topics import CHANGELOG

POISONED = ["posts", "clean", "bags", "candidates", "daily", "progress", "settings", CHANGELOG]
POISONED += ["listener-state", "merge-state", "dtw-state"]


def listen(pipeline, *arguments, **details):
    result = pipeline.run("serve", "listener", *arguments, **details)
    assert result.returncode == 0, result.stderr
    return result.stderr


def bounds(pipeline, topic):
    consumer = Consumer({"bootstrap.servers": pipeline.brokers, "group.id": "test"})
    try:
        return consumer.get_watermark_offsets(TopicPartition(f"{pipeline.prefix}.{topic}", 0), 30)
    finally:
        consumer.close()


def test_serve_all_on_one_partition_with_objects_larger_than_a_record(brokers, tmp_path):
    file = streams.write(tmp_path / "posts.jsonl", streams.posts(1, 120_000, days=1))
    file.write_bytes(b'{"created_at": \n' + file.read_bytes())
    settings = ["--window", "12h", "--score", "paper", "--top", "0"]
    with Pipeline(brokers, tmp_path) as pipeline:
        command = ["serve", "all", "-", "--partitions", 1, "--shards", 1, "--exit-when-done", *settings]
        result = pipeline.run(*command, input=file.read_text())
        assert result.returncode == 0 and "all is published" in result.stderr, result.stderr
        expected = pipeline.printed("detect", file, *settings)
        assert [orjson.loads(value) for value in pipeline.values("bursts")] == expected
        assert len(orjson.dumps(expected[-1])) > 1_100_000
        [letter] = map(orjson.loads, pipeline.values("dead"))
        assert (letter["reason"], letter["line"]) == ("malformed", 1) and "line 1" in result.stderr


class TestFortyDays:
    """One pipeline on four partitions, which takes two overlapping exports and bad records in every topic."""

    @pytest.fixture(scope="class")
    @classmethod
    def pipeline(cls, brokers, tmp_path_factory):
        folder = tmp_path_factory.mktemp("days")
        with Pipeline(brokers, folder, window="1h", terms=60, stall_seconds=15) as pipeline:
            posts = list(streams.posts(2, 60_000, days=40))
            pipeline.whole = streams.write(folder / "whole.jsonl", posts)
            pipeline.first = streams.write(folder / "first.jsonl", posts[:30_030])
            pipeline.second = streams.write(folder / "second.jsonl", posts[30_025:])
            pipeline.workers = {name: pipeline.start(name) for name in ["filter", "packer"]}
            listen(pipeline, pipeline.first, "--keep-open")
            for topic in POISONED:
                pipeline.produce(topic, [b"\xff\x00 junk", None], key=b"\xfe")
            stranger = Producer({"bootstrap.servers": brokers, "transactional.id": pipeline.prefix})
            stranger.init_transactions(30)
            stranger.begin_transaction()
            stranger.produce(f"{pipeline.prefix}.bags", b"leaves a gap in the offsets", partition=0)
            stranger.commit_transaction(30)
            pipeline.workers |= {name: pipeline.start(name) for name in ["ranker", "dtw"]}
            listen(pipeline, pipeline.second)
            pipeline.windows = pipeline.printed("detect", pipeline.whole)
            pipeline.await_messages("bursts", len(pipeline.windows))
            yield pipeline

    def test_bursts_equal_detect(self, pipeline):
        assert once_each(pipeline.values("bursts")) == pipeline.windows
        assert any(window["stories"] for window in pipeline.windows)

    def test_the_last_days_pairs_equal_relate(self, pipeline):
        expected = pipeline.printed("relate", pipeline.whole)
        until(lambda: orjson.dumps(expected[-1]) in pipeline.values("relations"), "the last pair")
        assert [
            pair for pair in once_each(pipeline.values("relations")) if pair["day"] == expected[0]["day"]
        ] == expected

    def test_bad_records_are_set_aside(self, pipeline):
        def sources():
            return {orjson.loads(letter)["source"] for letter in pipeline.values("dead")}

        until(lambda: sources() == {f"{pipeline.prefix}.{topic}/0" for topic in POISONED}, "dead letters", 30)
        assert pipeline.workers["packer"].metric("upwell_dead_letters_total") >= 2

    def test_metrics_count_every_post(self, pipeline):
        ranker = pipeline.workers["ranker"]
        until(lambda: ranker.metric("upwell_windows_published_total") == len(pipeline.windows), "the count", 30)
        assert pipeline.workers["filter"].metric("upwell_posts_in_total") == 60_000
        assert ranker.metric("upwell_posts_out_total") == 60_000
        assert ranker.metric("upwell_table_bytes") > 0
        shown = {sample.labels["keyword"] for sample in ranker.samples("upwell_burst_score")}
        assert shown == {burst["keyword"] for burst in pipeline.windows[-1]["bursts"]}
        assert len(pipeline.workers["packer"].samples("upwell_consumer_lag_records")) == 4

    @pytest.mark.parametrize("topic", ["posts", "clean", "bags", "candidates", "daily", CHANGELOG])
    def test_finished_records_are_deleted(self, pipeline, topic):
        until(lambda: bounds(pipeline, topic)[0] > 0, f"{topic} to be trimmed", 30)

    def test_a_finished_file_adds_nothing_and_a_late_one_is_set_aside(self, pipeline, tmp_path):
        before = {topic: bounds(pipeline, topic)[1] for topic in ("posts", "dead")}
        assert "added 0 posts" in listen(pipeline, pipeline.first)
        assert bounds(pipeline, "posts")[1] == before["posts"]
        late = streams.write(tmp_path / "late.jsonl", streams.posts(3, 5, 1, streams.START + timedelta(3)))
        refused = pipeline.run("serve", "listener", late)
        assert refused.returncode == 1 and "5 posts are for windows that are already closed" in refused.stderr
        assert pipeline.windows[-1]["window_start"] in refused.stderr and "--topic-prefix" in refused.stderr
        reasons = [orjson.loads(letter)["reason"] for letter in pipeline.values("dead")]
        assert reasons.count("window closed") == 5
        assert bounds(pipeline, "posts")[1] == before["posts"]

    def test_tail_shows_each_window_once_and_skips_junk(self, pipeline):
        pipeline.produce("bursts", [pipeline.values("bursts")[3], b"junk"])
        assert pipeline.printed("tail", "--no-follow") == pipeline.windows
        keyword = next(burst["keyword"] for window in pipeline.windows for burst in window["bursts"])
        assert keyword in pipeline.run("tail", "--no-follow", "--format", "table").stdout
        assert "2024-04-09" in pipeline.run("tail", "relations", "--no-follow", "--format", "table").stdout

    @pytest.mark.parametrize(
        ("service", "setting", "said"),
        [("ranker", {"window": "5m"}, "--window 1h"), ("packer", {"shards": 7}, "--shards 2")],
    )
    def test_a_service_that_disagrees_refuses_to_start(self, pipeline, service, setting, said):
        result = pipeline.run("serve", service, **setting)
        assert result.returncode == 1 and said in result.stderr and "--topic-prefix" in result.stderr

    def test_a_flood_halts_a_service_and_sigterm_ends_the_others(self, pipeline):
        assert all(worker.get("/healthz")[0] == 200 for worker in pipeline.workers.values())
        pipeline.produce("posts", [b"junk"] * 150)
        halted = pipeline.workers.pop("filter")
        assert halted.process.wait(60) == 1 and "--poison-limit" in halted.log
        for worker in pipeline.workers.values():
            assert worker.end(signal.SIGTERM) == 0 and "work in hand" not in worker.log


def test_without_a_ranker_the_backlog_stays_in_the_posts_topic(brokers, tmp_path):
    with Pipeline(brokers, tmp_path, module="tests.kafka.sabotaged", window="10m", partitions=1) as pipeline:
        (tmp_path / "hurry").touch()
        filtering = pipeline.start("filter")
        listening = pipeline.start("listener", streams.write(tmp_path / "a.jsonl", streams.posts(4, 150_000, days=3)))
        assert listening.process.wait(120) == 0
        until(lambda: filtering.metric("upwell_posts_in_total") > 60_000, "the first spans")
        readings = []

        def has_stopped_reading():
            pipeline.produce("posts", [b"unread"])
            readings.append(
                (filtering.metric("upwell_posts_in_total"), filtering.metric("upwell_consumer_lag_records"))
            )
            return len({lag for posts, lag in readings if posts == readings[-1][0]}) > 2

        until(has_stopped_reading, "the filter to stand still while its lag is measured thrice")
        assert filtering.metric("upwell_posts_in_total") <= 72_000
        assert filtering.metric("upwell_consumer_lag_records") > 0


@pytest.mark.parametrize("ahead", [timedelta(hours=9), timedelta(days=16_000)], ids=["hours", "decades"])
def test_a_future_date_closes_no_windows(brokers, tmp_path, ahead):
    now = datetime.now(UTC)
    posts = list(streams.posts(6, 100, 1, now - timedelta(1)))
    stray = [posts[0] | {"id": name, "created_at": (now + ahead).isoformat()} for name in "ab"]
    flags = ["--keep-open"] if ahead < timedelta(1) else []
    with Pipeline(brokers, tmp_path) as pipeline:
        said = listen(pipeline, streams.write(tmp_path / "a.jsonl", posts + stray), *flags)
        assert "added 100 posts" in said and "2 posts are dated in the future" in said
        fresh = orjson.dumps(posts[0] | {"id": "live", "created_at": now.isoformat()}).decode()
        listen(pipeline, "--source", "stdin", input=fresh)
        assert [orjson.loads(letter)["reason"] for letter in pipeline.values("dead")] == ["future"] * 2


def test_exports_cut_within_a_day_and_a_window_relate_as_one(brokers, tmp_path):
    posts = list(streams.posts(7, 12_000, days=12))
    cut = next(number for number, post in enumerate(posts) if post["created_at"] >= "2024-03-09T07:20")
    files = [streams.write(tmp_path / "a.jsonl", posts[:cut]), streams.write(tmp_path / "b.jsonl", posts[cut:])]
    with Pipeline(brokers, tmp_path, window="1h", terms=60, partitions=1, shards=1) as pipeline:
        pipeline.start_workers()
        said = [listen(pipeline, file) for file in files]
        assert "count in the window after their own" in said[1] and not pipeline.values("dead")
        expected = pipeline.printed("relate", *files)

        def last_day():
            return [pair for pair in once_each(pipeline.values("relations")) if pair["day"] == expected[0]["day"]]

        assert until(lambda: len(pairs := last_day()) >= len(expected) and pairs, "the last day") == expected
        assert sum(window["posts"] for window in once_each(pipeline.values("bursts"))) == len(posts)


def test_a_listener_stopped_before_its_files_end_says_so_and_goes_on_later(brokers, tmp_path):
    file = streams.write(tmp_path / "a.jsonl", streams.posts(8, 20_000, days=1))
    with Pipeline(brokers, tmp_path, module="tests.kafka.sabotaged", partitions=1) as pipeline:
        slow = pipeline.start("listener", file)
        until(lambda: slow.metric("upwell_posts_out_total"), "the first posts")
        assert slow.end(signal.SIGTERM) == 0 and "stopped before the end of the files" in slow.log
        added, known = re.search(r"added (\S+) posts; (\S+) had been read before", listen(pipeline, file)).groups()
        assert int(added.replace(",", "")) + int(known.replace(",", "")) == 20_000


def test_no_room_for_the_copy_of_standard_input_is_explained(monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill_the_disk)
    with pytest.raises(UpwellError, match=r"copy of standard input in .*: No space left on device; set TMPDIR"):
        fingerprint(["-"], Reading())


def test_another_schema_is_refused(brokers, tmp_path):
    with Pipeline(brokers, tmp_path) as pipeline:
        pipeline.create("settings")
        pipeline.produce("settings", [b'{"schema": 2, "settings": {}}'])
        result = pipeline.run("serve", "dtw")
        assert result.returncode == 1 and "schema 2" in result.stderr
