"""TLS and SASL in both Kafka clients, and what happens when there is no way in."""

import base64
import json
import os
import re
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest

from tests.kafka import streams
from tests.kafka.pipeline import Pipeline, until
from tests.support.broker import PASSWORD, USERNAME, free_ports
from upwell.model.errors import UpwellError
from upwell_services.kafka import oauth, topics
from upwell_services.kafka.link import Link, client_settings
from upwell_services.kafka.settings import Kafka

TOKEN_SECONDS = 6


@pytest.fixture(scope="module")
def cluster(kafka_cluster):
    properties = {
        "listener.name.ssl.ssl.client.auth": "required",
        # A connection ends with its token.
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
    }
    with kafka_cluster(secure=True, properties=properties) as cluster:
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
        assert pipeline.printed("tail", "bursts", "--no-follow") == pipeline.printed("detect", file)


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


class TokenProvider(BaseHTTPRequestHandler):
    """Gives the one client that it knows an unsigned token, which soon expires."""

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        client = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if (client, form) != (f"{USERNAME}:{PASSWORD}", {"grant_type": ["client_credentials"], "scope": ["kafka"]}):
            return self.send_error(401)
        parts = [{"alg": "none"}, {"sub": USERNAME, "exp": time.time() + TOKEN_SECONDS}]
        token = "".join(
            base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts
        )
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps({"access_token": token, "expires_in": TOKEN_SECONDS}).encode())


@pytest.fixture
def oauth_login(cluster):
    with ThreadingHTTPServer(("127.0.0.1", 0), TokenProvider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "kafka_ca": cluster.ca_file,
            "kafka_username": USERNAME,
            "kafka_password": PASSWORD,
            "kafka_oauth_url": f"http://127.0.0.1:{server.server_port}/token",
            "kafka_oauth_scope": "kafka",
            "kafka_oauth_extensions": "logicalCluster=one",
        }
        server.shutdown()


def test_windows_keep_coming_after_the_first_tokens_have_expired(cluster, oauth_login, tmp_path):
    settings = {"source": "demo", "window": "1s", "partitions": 1, "shards": 1, "metrics_port": ""}
    with Pipeline(cluster.bootstrap, tmp_path, **settings) as pipeline:
        everything = pipeline.start("all", kafka_brokers=cluster.address("SASL_SSL"), **oauth_login)
        until(lambda: "ranker: ready" in everything.log or not everything.running, "the ranker")
        expired = time.time() + 1.5 * TOKEN_SECONDS

        def published_since():
            assert everything.running, everything.log
            return any(record.timestamp()[1] > 1000 * expired for record in pipeline.records("bursts"))

        until(published_since, "a later window")
        assert PASSWORD not in everything.log


def test_a_refused_client_is_one_line_that_does_not_show_its_secret(cluster, oauth_login, tmp_path):
    login = oauth_login | {"kafka_password": "not-this-one"}
    line = refusal(Pipeline(cluster.address("SASL_SSL"), tmp_path, **login).run("serve", "filter"))
    assert "got no token" in line and "401" in line and "not-this-one" not in line


def test_amazon_msk_gets_a_token_signed_with_the_aws_credentials(monkeypatch, tmp_path):
    """Signing needs no network, and the other sources of credentials are turned off."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    kafka = Kafka(kafka_aws_region="eu-west-1")
    with pytest.raises(UpwellError, match="check the AWS credentials"):
        oauth.token(kafka)

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "invented-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "invented-secret")
    settings = client_settings(kafka)
    token, expires, *_ = settings["oauth_cb"](None)
    assert (settings["security.protocol"], settings["sasl.mechanism"]) == ("SASL_SSL", "OAUTHBEARER")
    assert re.search("kafka.eu-west-1.*Credential=invented-id", base64.urlsafe_b64decode(token + "==").decode())
    assert time.time() < expires < time.time() + 3600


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
