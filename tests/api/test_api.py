"""The Python API gives what the commands give, from any table and however the posts are cut."""

import subprocess
import sys
from datetime import date, timedelta

import polars as pl
import pytest

import upwell
from tests.support.commands import printed
from tests.support.streams import NOON, Stream
from tests.support.term_posts import eventful_month


@pytest.fixture(scope="module")
def stream():
    stream = Stream(minutes=25, posts=100)
    stream.event(12, "volcano erupts", "ash cloud")
    stream.event(20, "bridge collapse", "rescue boats", posts=80)
    stream.chatter(20, 30, lang="es")
    return stream


@pytest.fixture(scope="module")
def path(stream, tmp_path_factory):
    return stream.write(tmp_path_factory.mktemp("api") / "posts.jsonl")


@pytest.fixture(scope="module")
def messages(path):
    messages = printed("stories", path)
    assert sum(message["state"] == "new" for message in messages) >= 2
    return messages


@pytest.fixture(scope="module")
def windows(path):
    return printed("detect", path, "--window=1m")


def shuffled_pandas(stream):
    """With other column names, and times that name no zone."""
    frame = stream.frame().select(
        "id", "lang", "url", timestamp=pl.col("created_at").dt.replace_time_zone(None), body="text", username="author"
    )
    return frame.to_pandas().sample(frac=1, random_state=1)


TABLES = {
    "polars": lambda stream: stream.frame().reverse(),
    "pandas": shuffled_pandas,
    "arrow": lambda stream: stream.frame().reverse().to_arrow(),
    "dictionaries": lambda stream: stream.frame().reverse().to_dicts(),
}


def assert_same(frame, results):
    """The frame has the results' values, with times and days as such, and nulls for what a result leaves out."""
    as_text = pl.col(pl.Datetime).dt.strftime("%FT%TZ"), pl.col(pl.Date).cast(pl.String)
    assert results
    assert frame.with_columns(as_text).to_dicts() == [
        {name: each.get(name) for name in frame.columns} for each in results
    ]


@pytest.mark.parametrize("kind", TABLES)
def test_stories_and_bursts_are_those_of_the_commands(kind, stream, messages, windows):
    table = TABLES[kind](stream)
    assert_same(upwell.find_stories(table), messages)
    bursts = [window | burst for window in windows for burst in window["bursts"]]
    assert_same(upwell.find_bursts(table, window=timedelta(minutes=1)), bursts)


def test_a_summary_of_a_period_is_that_of_the_command(path):
    found = upwell.find_stories(path, summary=True, since=NOON + timedelta(minutes=15), until=date(2024, 3, 1))
    assert_same(found, printed("stories", path, "--summary", "--since=2024-03-01T12:15", "--until=2024-03-01"))


def test_related_terms_are_those_of_the_command(tmp_path):
    path = eventful_month().write(tmp_path / "month.jsonl")
    table = upwell.read_posts(path).to_pandas().sample(frac=1, random_state=1)
    assert_same(
        upwell.find_related(table, until="2024-04-29"), printed("relate", path, "--until=2024-04-29", "--quote")
    )


def test_no_posts_give_frames_with_the_usual_columns(stream):
    assert upwell.find_stories([]).schema == upwell.find_stories(stream.frame()).schema
    assert upwell.find_bursts(stream.frame().clear()).is_empty()


@pytest.mark.parametrize("saved", [False, True])
def test_a_detector_gives_the_same_in_any_cuts_and_across_a_save(saved, stream, messages, windows, tmp_path):
    detector, results = upwell.Detector(window="1m"), []
    for posts in stream.frame().iter_slices(151):  # The cuts fall inside windows, and inside both events.
        results.append(detector.update(posts.reverse()))
        if saved:
            detector.save(tmp_path / "state")
            detector = upwell.Detector.load(tmp_path / "state")
    results.append(detector.finish())
    assert [message for each in results for message in each.stories] == messages
    assert [window for each in results for window in each.windows] == windows


def test_a_loaded_detector_keeps_its_settings(stream, tmp_path):
    (tmp_path / "block.txt").write_text("volcano\n")
    settings = {
        "window": "1m",
        "top": 1,
        "languages": ["en"],
        "blocklist": tmp_path / "block.txt",
        "text_field": "said",
    }
    upwell.Detector(**settings).save(tmp_path / "state")
    posts = stream.frame().rename({"text": "said"}).with_columns(text=pl.lit("another column"))
    told = upwell.Detector.load(tmp_path / "state").update(posts)
    assert told == upwell.Detector(**settings).update(posts)
    assert "bridge" in str(told)
    assert "volcano" not in str(told)


def test_a_file_that_is_no_whole_state_is_refused(tmp_path):
    upwell.Detector().save(path := tmp_path / "state")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(upwell.UpwellError, match="is not a state"):
        upwell.Detector.load(path)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"score": "papr"}, "score: 'papr' is not one of"),
        ({"window": "7m"}, "window: .* does not divide a day"),
        ({"top": -1}, "top: .* 0 or more"),
        ({"languages": ["english"]}, "languages: .* two-letter"),
        ({"per_language": "no"}, "per_language: .* not True or False"),
        ({"timezone": "Mars"}, "timezone: "),
        ({"blocklist": "absent.txt"}, "absent.txt"),
    ],
)
def test_a_wrong_setting_is_named_at_once(settings, complaint):
    for call in upwell.Detector, lambda **settings: upwell.find_bursts([], **settings):
        with pytest.raises(upwell.UpwellError, match=complaint) as refusal:
            call(**settings)
        assert "--" not in str(refusal.value)


def test_other_mistakes_name_arguments_and_not_flags(stream):
    with pytest.raises(TypeError, match="did you mean 'window'"):
        upwell.Detector(windw="1m")
    with pytest.raises(TypeError, match="posts must be a table"):
        upwell.find_stories(None)
    with pytest.raises(upwell.UpwellError, match=r"`since` is after `until`"):
        upwell.find_stories([], since="2024-03-02", until="2024-03-01")
    with pytest.raises(upwell.UpwellError, match="name it with `text_field`"):
        upwell.find_stories(stream.frame().select("created_at", "author", mystery="text", puzzle="text"))


def test_skipped_rows_and_a_missing_author_get_warnings():
    rows = [{"time": "2024-03-01 12:00", "text": "one"}] * 200 + [{"time": "soon", "text": "two"}]
    with pytest.warns(UserWarning) as caught:
        upwell.read_posts(rows)
    assert [str(each.message)[:24] for each in caught] == ["No author in the table, ", "Upwell skipped 1 records"]


def test_a_key_that_only_a_late_row_has_is_read():
    post = {"time": "2024-03-01 12:00", "text": "one", "author": "ana"}
    assert len(upwell.read_posts([post] * 200 + [post | {"visibility": "direct"}])) == 200


def test_importing_loads_no_kafka_and_changes_nothing_process_wide():
    program = """
import gc, logging, os, signal, sys, threading, warnings
import numba, numpy, polars

def process():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    log = logging.getLogger()
    return threading.enumerate(), dict(os.environ), handlers, gc.get_threshold(), log.level, list(log.handlers)

before = process()
from upwell import *
assert process() == before
assert not {"confluent_kafka", "aiokafka", "faust", "upwell_services"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
