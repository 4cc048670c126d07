"""Deletions, a moderator's commands and changed settings reach the topics of a running pipeline."""

import time
from datetime import UTC, datetime, timedelta

import orjson

from tests.kafka.pipeline import Pipeline, once_each, until
from tests.support.live_servers import jetstream_deletion, jetstream_frame, jetstream_takedown, serving_bluesky
from tests.support.streams import Stream

SMALL = {"partitions": 2, "shards": 1}


def start_stages(pipeline):
    return {name: pipeline.start(name) for name in ("filter", "packer", "ranker")}


def say(pipeline, *command):
    result = pipeline.run(*command)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def told(pipeline, condition, what):
    """The newest revision of each story message, once they meet a condition."""

    def newest():
        pipeline.check_exits()
        messages = sorted(map(orjson.loads, pipeline.values("stories")), key=lambda each: each.get("revision", 0))
        messages = list({message["id"]: message for message in messages}.values())
        return messages and condition(messages) and messages

    return until(newest, what)


def examples(messages, field):
    return [example[field] for message in messages for example in message["examples"]]


def frames(stream):
    rows = stream.frame().select("id", "created_at", "author", "text").rows()
    return [jetstream_frame(id, at.timestamp(), did=f"did:plc:{author}", text=text) for id, at, author, text in rows]


def test_bluesky_learns_first_shows_handles_and_forgets_what_is_deleted(brokers, tmp_path):
    began = datetime.now(UTC).replace(microsecond=0)
    past = Stream(minutes=50, posts=60, start=began - timedelta(minutes=50))
    past.event(10, "whale", "harbour")
    with (
        serving_bluesky(frames(past)) as (bluesky, urls),
        Pipeline(brokers, tmp_path, window="10s", **SMALL) as pipeline,
    ):
        start_stages(pipeline)
        listener = pipeline.start("listener", source="bluesky", **urls).await_ready()
        assert "learning what is usual" in listener.log
        for number in range(30):
            text = f"{past.words(2)} power cut {past.words(1)} Elmwick {past.words(2)}"
            bluesky.handles[did := f"did:plc:voice{number}"] = f"voice{number}.example"
            bluesky.emit(jetstream_frame(f"cut{number}", time.time(), did=did, text=text))
        [story] = told(pipeline, any, "the story")
        assert story["state"] == "new" and "Elmwick" in story["headline"] and not bluesky.look_ups
        assert datetime.fromisoformat(pipeline.await_messages("bursts", 1)[0]["window_end"]) > began

        deleted, taken_down, shy = story["examples"][:3]
        bluesky.members_only.add(shy["author"])
        shown = pipeline.printed("tail", "stories", "--no-follow")
        assert bluesky.handles[deleted["author"]] in examples(shown, "author") and shy["text"] not in str(shown)

        bluesky.emit(jetstream_deletion(deleted["id"], time.time(), did=deleted["author"]))
        bluesky.emit(jetstream_takedown(time.time(), did=taken_down["author"]))
        assert say(pipeline, "withdraw", "author", f"@{bluesky.handles[shy['author']]}") == "Done.\n"
        gone = [example["text"] for example in (deleted, taken_down, shy)]
        [revised, *_] = told(pipeline, lambda all: not any(text in str(all) for text in gone), "the revision")
        assert (revised["id"], revised["authors"]) == (story["id"], story["authors"]) and revised["revision"]
        assert not pipeline.values("dead")


def test_commands_work_after_the_files_end_and_wait_for_a_listener_that_is_down(brokers, tmp_path):
    stream = Stream(posts=100)
    stream.event(23, "power cut", "Elmwick")
    stream.event(24, "whale", "harbour")
    with Pipeline(brokers, tmp_path, **SMALL) as pipeline:
        assert "no pipeline has been started" in pipeline.run("withdraw", "post", "1").stderr
        stages = start_stages(pipeline)
        say(pipeline, "serve", "listener", stream.write(tmp_path / "posts.jsonl"))
        messages = told(pipeline, lambda all: len({each["story"] for each in all}) == 2, "two stories")
        cut, whale = (message for message in messages if message["state"] == "new")

        mistyped = pipeline.run("withdraw", "story", "nonesuch")
        assert mistyped.returncode == 1 and "there is no story" in mistyped.stderr
        assert say(pipeline, "approve", cut["story"]) == say(pipeline, "withdraw", "story", whale["id"]) == "Done.\n"
        messages = told(pipeline, lambda all: "withdrawn" in [each["state"] for each in all], "the withdrawal")
        assert {message["story"] for message in messages if message.get("approved")} == {cut["story"]}

        live = {"source": "http", "http_port": 0}
        pipeline.start("listener", **live).await_ready().end()
        stages["ranker"].end()
        post = cut["examples"][0]
        assert "No listener has taken it yet" in say(pipeline, "withdraw", "post", post["id"])
        pipeline.start("ranker")
        pipeline.start("listener", **live)
        messages = told(pipeline, lambda all: post["id"] not in examples(all, "id"), "the post to go")
        assert "whale" not in str(examples(messages, "text")) + str([each["headline"] for each in messages])
        assert next(message for message in messages if message["id"] == cut["id"])["approved"]


def test_settings_change_from_the_stated_window_and_outlast_restarts(brokers, tmp_path):
    stream = Stream(minutes=30, posts=100)
    for minute, words in [(14, "whale meteor"), (17, "volcano ferry"), (23, "circus tornado"), (27, "glacier parade")]:
        for word in words.split():
            stream.event(minute, word)
    for minute in range(30):
        stream.chatter(minute, 10, "es")
    whole = stream.write(tmp_path / "whole.jsonl")
    lines = (tmp_path / "whole.jsonl").read_text().splitlines(keepends=True)
    cut = next(number for number, line in enumerate(lines) if "T12:15:30" in line or "T12:15:31" in line)
    (first := tmp_path / "first.jsonl").write_text("".join(lines[:cut]))
    (second := tmp_path / "second.jsonl").write_text("".join(lines[cut:]))
    with Pipeline(brokers, tmp_path, window="1m", **SMALL) as pipeline:
        stages = start_stages(pipeline)
        say(pipeline, "serve", "listener", first, "--keep-open")
        pipeline.await_messages("bursts", 15)
        assert "window that starts at 2024-03-01T12:16:00Z" in say(pipeline, "adjust", "--top", 1)
        later = ["--threshold", 1000, "--languages", "en", "--per-language", "--from", "2024-03-01T12:24:30"]
        assert "window that starts at 2024-03-01T12:25:00Z" in say(pipeline, "adjust", *later)
        refused = pipeline.run("serve", "ranker", "--top", 2)
        assert refused.returncode == 1 and "upwell adjust --top 2" in refused.stderr
        stages["ranker"].end()
        pipeline.start("ranker", top=1)
        say(pipeline, "serve", "listener", second)
        unchanged = pipeline.printed("detect", whole)
        pipeline.await_messages("bursts", 30)
        windows = once_each(pipeline.values("bursts"))
    assert windows[:16] == unchanged[:16] and all(len(unchanged[n]["bursts"]) == 2 for n in (14, 17, 23, 27))
    assert [window["bursts"] for window in windows[16:25]] == [window["bursts"][:1] for window in unchanged[16:25]]
    assert [window["posts"] for window in windows[25:]] == [window["posts"] - 10 for window in unchanged[25:]]
    assert not any(window["bursts"] for window in windows[25:])
    assert [list(window.get("languages", ())) for window in windows[24:26]] == [[], ["en"]]
