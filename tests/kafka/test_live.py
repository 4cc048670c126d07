"""Several live sources feed one pipeline, and each post counts once through a restart of the listener."""

import signal
import time
import urllib.request
from datetime import UTC, datetime

import orjson
import psutil
from confluent_kafka.admin import AdminClient

from tests.kafka import streams
from tests.kafka.pipeline import Pipeline, once_each, until
from tests.support.broker import free_ports
from tests.support.live_servers import Script, iso, jetstream_frame, mastodon_status, serving, serving_bluesky


def fresh(name, count):
    now = datetime.now(UTC).isoformat()
    return [orjson.dumps({"id": f"{name}{n}", "created_at": now, "text": f"{name} says {n}"}) for n in range(count)]


def post(port, lines):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/", b"\n".join(lines), timeout=60) as answer:
        return orjson.loads(answer.read())


def windows_until(pipeline, unix_time):
    """All the windows, once they reach a time."""

    def reached():
        pipeline.check_exits()
        windows = once_each(pipeline.values("bursts"))
        return windows and datetime.fromisoformat(windows[-1]["window_end"]).timestamp() >= unix_time and windows

    return until(reached, "the windows to close")


def test_http_a_topic_and_the_inbox(brokers, tmp_path):
    own_port, further_port = free_ports(2)
    with Pipeline(brokers, tmp_path, window="1s", partitions=2) as pipeline:
        pipeline.create("theirs", partitions=3)
        sources = ["--source", "http,kafka", "--source-topic", f"{pipeline.prefix}.theirs", "--http-port", own_port]
        # Posts with no id are never repeats, so only the stored offsets can keep these from counting twice.
        nameless = orjson.dumps({"created_at": datetime.now(UTC).isoformat(), "text": "no id"})
        for partition in range(3):
            pipeline.produce("theirs", [nameless] * 10 + [b"junk"], partition=partition)
        for name in ("filter", "packer", "ranker"):
            pipeline.start(name)
        listener = pipeline.start("listener", *sources).await_ready()
        further = pipeline.start("listener", "--source", "http", "--http-port", further_port, "--to-inbox", "side")

        def counted():
            return sum(window["posts"] for window in once_each(pipeline.values("bursts")))

        direct = fresh("direct", 100)
        assert post(own_port, direct)["accepted"] == 100
        listener.end()
        further.await_ready()
        answer = post(further_port, [*fresh("side", 7), *direct[:5], b"junk"])
        assert (answer["accepted"], answer["rejected"]) == (12, 1)
        pipeline.produce("theirs", [nameless], partition=2)
        pipeline.produce("inbox", [b"junk", b'{"id": "old", "created_at": "2015-01-01T00:00:00Z", "text": "old"}'])

        listener = pipeline.start("listener", *sources).await_ready()
        assert post(own_port, direct + fresh("later", 2))["accepted"] == 2
        until(lambda: counted() >= 140, "all the posts")
        windows = pipeline.await_messages("bursts", len(pipeline.values("bursts")) + 3)
        assert sum(window["posts"] for window in windows) == 140
        assert [window["window_end"] for window in windows[:-1]] == [window["window_start"] for window in windows[1:]]
        reasons = sorted(orjson.loads(letter)["reason"] for letter in pipeline.values("dead"))
        assert reasons == ["malformed"] * 5 + ["too old"]
        places = {(letter["source"], letter["line"]) for letter in map(orjson.loads, pipeline.values("dead"))}
        assert {(f"{pipeline.prefix}.theirs/{partition}", 10) for partition in range(3)} <= places

        successor = pipeline.start("listener", "--source", "http", "--http-port", 0)
        assert listener.process.wait(60) == 1 and "another listener has taken over" in listener.log
        assert successor.await_ready().end(signal.SIGTERM) == 0 and further.end(signal.SIGTERM) == 0


def test_the_demo_shows_bursts_at_once_and_all_stops_together(brokers, tmp_path):
    with Pipeline(brokers, tmp_path, source="demo", window="1m") as pipeline:
        supervisor = pipeline.start("all", metrics_port="")
        windows = pipeline.await_messages("bursts", 100)
        assert all(window["synthetic"] for window in windows) and any(window["stories"] for window in windows)
        children = psutil.Process(supervisor.process.pid).children()
        assert len(children) == 6
        assert supervisor.end(signal.SIGTERM) == 0
        assert not any(child.is_running() for child in children)
        refused = pipeline.run("serve", "listener", "--source", "http", "--http-port", 0)
        assert refused.returncode == 1 and "generated posts" in refused.stderr and "--topic-prefix" in refused.stderr


def test_a_listener_that_is_refused_leaves_the_running_one_alone(brokers, tmp_path):
    [port] = free_ports(1)
    old = streams.write(tmp_path / "old.jsonl", streams.posts(1, 5, days=1))
    (unreadable := tmp_path / "unreadable.jsonl").write_text("{")
    with Pipeline(brokers, tmp_path) as pipeline, serving({"/{path:.*}": Script(401).handle}) as address:
        running = pipeline.start("listener", "--source", "http", "--http-port", port).await_ready()
        assert post(port, fresh("first", 1))["accepted"] == 1
        for arguments, said in [
            ([old], "already closed"),
            ([unreadable], "no readable post"),
            (["--source", "demo"], "real posts"),
            (["--source", "kafka", "--source-topic", f"{pipeline.prefix}.absent"], "there is no topic"),
            (["--source", "x", "--x-url", f"http://{address}", "--x-token", "stale"], "answered 401"),
        ]:
            refused = pipeline.run("serve", "listener", *arguments)
            assert refused.returncode == 1 and said in refused.stderr, refused.stderr
        assert post(port, fresh("second", 1))["accepted"] == 1 and running.running
        assert [orjson.loads(letter)["reason"] for letter in pipeline.values("dead")] == ["window closed"] * 5


def test_a_source_topic_that_is_deleted_stops_the_listener(brokers, tmp_path):
    with Pipeline(brokers, tmp_path) as pipeline:
        pipeline.create("theirs")
        listener = pipeline.start("listener", source="kafka", source_topic=(topic := f"{pipeline.prefix}.theirs"))
        pipeline.produce("theirs", fresh("theirs", 1))
        until(lambda: listener.metric("upwell_posts_out_total"), "the post")
        admin = AdminClient({"bootstrap.servers": brokers})
        admin.delete_topics([topic])[topic].result()
        assert listener.process.wait(60) == 1 and f"{topic} was deleted" in listener.log


def test_history_then_bluesky_counts_each_post_once_through_a_restart(brokers, tmp_path):
    now = int(time.time())
    ages = range(90, 0, -3)
    in_file = [{"id": age, "created_at": iso(now - age), "text": f"post {age}"} for age in ages[:20]]
    history = streams.write(tmp_path / "history.jsonl", in_file)
    with (
        serving_bluesky(jetstream_frame(age, now - age) for age in ages) as (bluesky, urls),
        Pipeline(brokers, tmp_path, window="2s", partitions=1, shards=1, source="bluesky", **urls) as pipeline,
    ):
        for name in ("filter", "packer", "ranker"):
            pipeline.start(name)
        listener = pipeline.start("listener", history)
        assert sum(window["posts"] for window in windows_until(pipeline, now + 2)) == len(ages)
        listener.end()
        bluesky.emit(jetstream_frame("meanwhile", time.time()))
        listener = pipeline.start("listener", history).await_ready()
        assert sum(window["posts"] for window in windows_until(pipeline, time.time() + 2)) == len(ages) + 1
        assert "added 0 posts" in listener.log and not pipeline.values("dead") and not bluesky.look_ups


def test_exports_and_a_sender_overlap_and_count_each_status_once(brokers, tmp_path):
    [port], now = free_ports(1), time.time()
    statuses = [mastodon_status(id, now + id) for id in range(5)]
    first, second = (streams.write(tmp_path / f"{count}.jsonl", statuses[:count]) for count in (2, 4))
    lines, http = list(map(orjson.dumps, statuses)), ["--source", "http", "--http-port", port]
    with Pipeline(brokers, tmp_path, window="1d", partitions=1) as pipeline:
        assert "added 2 posts" in pipeline.run("serve", "listener", first, "--keep-open").stderr
        listener = pipeline.start("listener", *http).await_ready()
        assert post(port, lines[:3])["accepted"] == 1
        listener.end()
        listener = pipeline.start("listener", second, *http).await_ready()
        assert "added 1 posts" in listener.log and post(port, lines)["accepted"] == 1


def test_running_services_pick_up_a_changed_block_list(brokers, tmp_path):
    [port], blocked = free_ports(1), tmp_path / "blocked"
    blocked.write_text("")
    settings = {"window": "1s", "score": "paper", "top": 0, "partitions": 1, "shards": 1, "blocklist": blocked}
    with Pipeline(brokers, tmp_path, **settings) as pipeline:
        for name in ("filter", "packer", "ranker"):
            pipeline.start(name)
        pipeline.start("listener", "--source", "http", "--http-port", port).await_ready()

        def listed_after_a_quiet_window(word):
            """The paper's score lists a word that it has seen before, and not in the last window."""
            for _ in range(2):
                post(port, [orjson.dumps({"created_at": iso(time.time()), "text": f"volcano. {word}"})] * 500)
                windows = windows_until(pipeline, time.time() + 2)
            lists = [{burst["keyword"] for burst in window["bursts"]} for window in windows]
            return set().union(*(keywords for keywords in lists if word in keywords))

        assert listed_after_a_quiet_window("earlier") == {"volcano", "earlier"}
        blocked.write_text("Volcano\n")
        assert listed_after_a_quiet_window("later") == {"later"}
