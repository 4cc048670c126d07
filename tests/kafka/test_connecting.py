"""TLS and SASL in both Kafka clients, and what happens when there is no way in."""

import signal
import threading

import pytest

from tests.kafka import streams
from tests.kafka.pipeline import Pipeline, until
from tests.support.broker import PASSWORD, USERNAME, free_ports
from upwell_services.kafka import topics
from upwell_services.kafka.link import Link
from upwell_services.kafka.settings import Kafka


@pytest.fixture(scope="module")
def cluster(kafka_cluster):
    with kafka_cluster(secure=True, properties={"listener.name.ssl.ssl.client.auth": "required"}) as cluster:
        yield cluster


def refusal(result):
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    return line


def test_a_whole_run_over_tls_with_a_password_from_a_file(cluster, tmp_path):
    (secret := tmp_path / "secret").write_text(f"{PASSWORD}\n")
    login = {"kafka_ca": cluster.ca_file, "kafka_username": USERNAME, "kafka_password_file": secret}
    file = streams.write(tmp_path / "posts.jsonl", streams.posts(5, 5000, days=1))
    with Pipeline(cluster.address("SASL_SSL"), tmp_path, window="1h", **login) as pipeline:
        result = pipeline.run("serve", "all", file, "--exit-when-done")
        assert result.returncode == 0 and PASSWORD not in result.stderr, result.stderr
        assert pipeline.printed("tail", "--no-follow") == pipeline.printed("detect", file)


@pytest.mark.parametrize("way", ["mutual TLS", "PLAIN", "SCRAM-SHA-256"])
def test_the_ranker_joins_with_both_clients(cluster, tmp_path, way):
    login = {"kafka_username": USERNAME, "kafka_password": PASSWORD, "kafka_sasl": way}
    protocol, settings = {
        "mutual TLS": ("SSL", dict.fromkeys(["kafka_cert", "kafka_key"], cluster.client_file)),
        "PLAIN": ("SASL_SSL", login),
        "SCRAM-SHA-256": ("SASL_PLAINTEXT", login | {"kafka_plaintext": 1}),
    }[way]
    trust = {"kafka_ca": cluster.ca_file} if protocol.endswith("SSL") else {}
    with Pipeline(cluster.address(protocol), tmp_path, **settings, **trust) as pipeline:
        assert pipeline.start("ranker").await_ready().end(signal.SIGTERM) == 0


def test_a_wrong_password_is_one_line_that_does_not_show_it(cluster, tmp_path):
    login = {"kafka_ca": cluster.ca_file, "kafka_username": USERNAME, "kafka_password": "not-this-one"}
    line = refusal(Pipeline(cluster.address("SASL_SSL"), tmp_path, **login).run("serve", "filter"))
    assert "uthentication" in line and "not-this-one" not in line


def test_a_login_implies_tls_and_a_trusted_certificate(cluster, tmp_path):
    login = {"kafka_username": USERNAME, "kafka_password": PASSWORD}
    assert "certificate" in refusal(Pipeline(cluster.address("SASL_SSL"), tmp_path, **login).run("tail"))


def test_an_unreachable_broker_is_one_line(tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert f"cannot reach Kafka at {address}" in refusal(Pipeline(address, tmp_path).run("serve", "all"))


def test_a_missing_file_is_one_line(tmp_path):
    assert "absent.jsonl" in refusal(Pipeline("127.0.0.1:1", tmp_path).run("serve", "listener", "absent.jsonl"))


def test_liveness_fails_while_the_loop_waits_for_a_lost_broker(cluster, tmp_path):
    with Pipeline(cluster.bootstrap, tmp_path, source="demo", window="1s", stall_seconds=3) as pipeline:
        listener = pipeline.start("listener").await_ready()
        until(lambda: listener.get("/healthz")[0] == 200, "the loop to turn")
        cluster.kill()
        try:
            until(lambda: listener.get("/healthz")[0] == 503, "the probe to fail")
            assert listener.end(signal.SIGTERM) == 0
        finally:
            cluster.start()


def test_offsets_are_found_again_after_their_leader_is_lost(kafka_cluster):
    stopping, places = threading.Event(), [("posts", partition) for partition in range(6)]
    with kafka_cluster(3) as cluster:
        link = Link(Kafka(tuple(cluster.bootstrap.split(","))), stopping)
        topics.create(link, {"posts": len(places)})
        assert [link.end(place) for place in places] == [0] * len(places)
        cluster.kill(1)
        giving_up = threading.Timer(60, stopping.set)
        giving_up.start()
        try:
            assert [link.end(place) for place in places] == [0] * len(places)
        finally:
            giving_up.cancel()
