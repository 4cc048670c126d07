"""Topics that are deleted, that would lose records, that keep text too long, or that a hosted broker restricts."""

import logging
import time
import uuid
from pathlib import Path

import pytest
from confluent_kafka.admin import NewTopic

from tests.kafka.pipeline import Pipeline, until
from upwell.model.errors import UpwellError
from upwell.settings.detection import Filtering, Ranking
from upwell_services.kafka import agreement, compaction, deletion, retention, snapshots, topics
from upwell_services.kafka.link import Link
from upwell_services.kafka.progress import PLACE, Follower, Published
from upwell_services.kafka.records import Envelope
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Kafka, Serving, Storage

SMALL = Serving(partitions=1, shards=1)
DAY_MS = topics.DAY_MS


def link_to(brokers, prefix=None):
    return Link(Kafka(tuple(brokers.split(",")), prefix or f"test-{uuid.uuid4().hex[:8]}"))


@pytest.fixture
def link(brokers):
    return link_to(brokers)


def join(link, service="listener", sources=()):
    return agreement.join(link, service, SMALL, Storage().for_sources(sources), Filtering(), Ranking())


def make(link, name, **config):
    request = NewTopic(link.kafka.named(name), 1, config={key.replace("_", "."): str(config[key]) for key in config})
    link.admin.create_topics([request])[request.topic].result()
    until(lambda: deletion.topic_ids(link, [name]), "the topic to be known")


def delete(link, name):
    link.admin.delete_topics([link.kafka.named(name)])[link.kafka.named(name)].result()
    until(lambda: not deletion.topic_ids(link, [name]), "the topic to go")


def config_of(link, name):
    return retention.configs(link, [name])[name]


def begin_work(link):
    sender = Sender(link)
    sender.send(Envelope(topic=PLACE[0], span=1), Published(1, [0], [0]))
    sender.flush()


def topics_command(link, *flags):
    pipeline = Pipeline(",".join(link.kafka.kafka_brokers), ".", topic_prefix=link.kafka.topic_prefix)
    result = pipeline.run("topics", *flags)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(("name", "made_again"), [("listener-state", False), ("posts", True), ("settings", False)])
def test_no_service_starts_on_a_pipeline_that_has_lost_a_topic(link, name, made_again):
    join(link)
    begin_work(link)
    delete(link, name)
    if made_again:
        make(link, name, retention_ms=-1)
    for service in ("listener", "dtw"):
        with pytest.raises(UpwellError, match=f"{link.kafka.named(name)} was deleted.*--topic-prefix"):
            join(link, service)


def test_a_pipeline_of_the_first_release_gains_the_new_topics_but_not_a_lost_one(brokers):
    def first_release(*lost):
        link = link_to(brokers)
        topics.create(link, dict.fromkeys({*agreement.FIRST_RELEASE_TOPICS, "settings", "dead"} - {*lost}, 1))
        sender = Sender(link)
        sender.write("settings", (Path(__file__).parent / "stored/schema-1/settings.json").read_bytes())
        sender.flush()
        begin_work(link)
        return link

    assert {"stories", "commands"} <= agreement.join(first_release(), "dtw", Serving(), Storage()).keys()
    with pytest.raises(UpwellError, match="listener-ids was deleted"):
        agreement.join(first_release("listener-ids"), "dtw", Serving(), Storage())


def test_a_deleted_output_topic_is_made_again(link):
    before = join(link)
    begin_work(link)
    delete(link, "dead")
    assert join(link)["dead"] != before["dead"]


def test_state_that_has_expired_is_not_taken_for_a_first_start(link):
    join(link)
    assert snapshots.load(link, PLACE, Published) is None
    begin_work(link)
    assert Follower(link).latest.spans == 1
    link.trim({PLACE: link.end(PLACE)})
    with pytest.raises(UpwellError, match=f"the state in {link.kafka.named('progress')} expired"):
        Follower(link)


@pytest.mark.parametrize(
    ("name", "config", "setting"),
    [
        ("listener-state", {}, "retention.ms"),
        ("settings", {"retention_ms": DAY_MS}, "retention.ms"),
        ("posts", {"retention_ms": -1, "retention_bytes": 1 << 30}, "retention.bytes"),
        ("merge-state", {"cleanup_policy": "compact"}, "cleanup.policy"),
        ("stories", {}, "cleanup.policy"),
    ],
)
def test_a_topic_made_by_hand_that_would_lose_or_leak_is_refused_until_upgraded(link, name, config, setting):
    make(link, name, **config)
    with pytest.raises(UpwellError, match=f"{link.kafka.named(name)} has {setting}=.*upwell topics --upgrade"):
        join(link)
    topics_command(link, "--upgrade")
    until(lambda: not retention.unsafe(name, config_of(link, name), 1), "the change to be known", 10)
    assert name in join(link)


def test_a_service_stops_and_names_a_topic_that_is_deleted_while_it_runs(brokers, tmp_path):
    with Pipeline(brokers, tmp_path, source="demo", window="1s", partitions=1, shards=1) as pipeline:
        services = [pipeline.start("listener"), pipeline.start("dtw")]
        for service in services:
            service.await_ready()
        delete(link_to(brokers, pipeline.prefix), "listener-state")
        for service in services:
            assert service.process.wait(60) == 1
            assert f"{pipeline.prefix}.listener-state was deleted" in service.log and "Traceback" not in service.log


def test_post_text_is_kept_a_week_or_a_day_with_x_whichever_service_starts_first(link):
    join(link, "filter")
    assert {config_of(link, name)["retention.ms"] for name in ("bursts", "dead")} == {str(7 * DAY_MS)}
    join(link, "listener", sources=("bluesky", "x"))
    until(lambda: {config_of(link, name)["retention.ms"] for name in ("bursts", "dead")} == {str(DAY_MS)}, "a day")
    assert "should change" not in topics_command(link)


def test_a_topic_in_use_changes_only_by_the_upgrade(link, caplog):
    make(link, "bursts", retention_ms=90 * DAY_MS, max_message_bytes=64 << 20)
    join(link)
    assert "bursts keeps post text for 90 days" in caplog.text and "--retention 7d" in caplog.text
    assert f"retention.ms from {90 * DAY_MS} to {7 * DAY_MS}: should change" in topics_command(link)
    assert config_of(link, "bursts")["retention.ms"] == str(90 * DAY_MS)

    topics_command(link, "--upgrade", "--retention", "2d")
    until(lambda: config_of(link, "bursts")["retention.ms"] == str(2 * DAY_MS), "the change to be known", 10)
    assert config_of(link, "bursts")["max.message.bytes"] == str(64 << 20)
    assert config_of(link, "posts")["retention.ms"] == "-1"


def test_a_window_too_large_for_its_topic_says_how_to_make_room(link):
    def send_large_window():
        sender = Sender(link)
        sender.write("bursts", b" " * (9 << 20))
        sender.flush()

    join(link)
    with pytest.raises(UpwellError, match=f"{link.kafka.named('bursts')}.*--max-message-bytes"):
        send_large_window()
    topics_command(link, "--upgrade", "--max-message-bytes", 16 << 20)
    until(lambda: config_of(link, "bursts")["max.message.bytes"] == str(16 << 20), "the change to be known", 10)
    send_large_window()


def test_a_service_given_an_adjusted_value_runs_on_the_starting_one(link):
    def adjusted(_):
        return {"threshold": [15.0], "languages": [["en"]]}

    join(link, "all")
    assert agreement.as_started(link, Ranking(threshold=15.0), adjusted) == Ranking()
    assert agreement.as_started(link, Filtering(languages=("en",)), adjusted) == Filtering()
    other = agreement.as_started(link, Ranking(threshold=20.0), adjusted)
    with pytest.raises(UpwellError, match=r"--threshold 10\.0.*upwell adjust"):
        agreement.join(link, "ranker", SMALL, Storage(), other)


def test_three_copies_are_not_safe_if_one_is_enough_to_acknowledge():
    assert retention.unsafe("posts", {"min.insync.replicas": "1"}, replicas=3) == {"min.insync.replicas": "2"}
    assert retention.unsafe("posts", {"min.insync.replicas": "1"}, replicas=1) == {}


@pytest.fixture(scope="module")
def hosted(kafka_cluster):
    """A broker with the rules in TopicRules.java and a default size limit, whose log cleaner is quick."""
    properties = {
        "create.topic.policy.class.name": "TopicRules",
        "log.retention.bytes": 1 << 40,
        "log.cleaner.backoff.ms": 200,
    }
    with kafka_cluster(plugin=Path(__file__).with_name("TopicRules.java"), properties=properties) as cluster:
        yield cluster.bootstrap


def test_the_default_settings_fit_a_hosted_broker_s_limits(hosted, caplog):
    caplog.set_level(logging.INFO)
    join(link := link_to(hosted))
    assert config_of(link, "bursts")["max.message.bytes"] == str(8 << 20) and "refused" not in caplog.text


def test_only_the_tuning_that_a_broker_refuses_is_left_out(hosted, caplog):
    caplog.set_level(logging.INFO)
    join(link := link_to(hosted, "untunable"))
    assert "refused our min.insync.replicas, segment.bytes, segment.ms" in caplog.text
    assert config_of(link, "bursts")["max.message.bytes"] == str(8 << 20)
    assert config_of(link, "posts").items() >= {"retention.ms": "-1", "retention.bytes": "-1"}.items()


@pytest.mark.parametrize(
    ("prefix", "reason"), [("expiring", "retention must be limited"), ("capped", "retention.bytes=")]
)
def test_a_broker_that_would_lose_records_is_refused(hosted, prefix, reason):
    with pytest.raises(UpwellError, match=reason):
        join(link_to(hosted, prefix))


@pytest.mark.parametrize(("written", "repeats"), [("first other revised", 1), ("first other revised first", 2)])
def test_replaced_text_leaves_the_stories_topic_when_it_is_quiet_or_a_stale_merge_wakes(hosted, written, repeats):
    join(link := link_to(hosted))
    assert int(config_of(link, "stories")["max.compaction.lag.ms"]) <= DAY_MS // 4
    messages = {"first": ("a", b'{"text": "gone"}'), "other": ("b", b"{}"), "revised": ("a", b'{"revision": 1}')}
    sender, hours_ago = Sender(link), time.time() - 7 * 3600
    for key, value in map(messages.get, written.split()):
        sender.write("stories", value, key=key, timestamp=hours_ago)
        sender.flush()
    keeper = compaction.Compaction(link)
    for _ in range(3):
        keeper.look()
    assert link.end(compaction.STORIES) == len(written.split()) + repeats

    def held():
        return {record.value for record in link.scan(compaction.STORIES)}

    until(lambda: held() == {b"{}", b'{"revision": 1}'}, "compaction", 30)
