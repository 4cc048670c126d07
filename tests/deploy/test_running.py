"""Runs the services as the deployment files say, from an install made as the image's is, but as local processes.

Only addresses, ports and paths are changed, and the live source gives way to the demo.
"""

import contextlib
import json
import math
import os
import re
import subprocess
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
import yaml
from confluent_kafka.admin import AclBinding, AdminClient

from tests.support.broker import PASSWORD, free_ports
from tests.support.deployment import SERVICES, compose, dashboard_queries, of_kind, output
from tests.support.programs import ROOT, program
from upwell.live.demo_stream import EVENT_EVERY, demo_batches

pytestmark = pytest.mark.timeout(600)
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.3)


def get(port, path, **headers):
    with urlopen(Request(f"http://127.0.0.1:{port}{path}", headers=headers), timeout=10) as response:
        return response.read()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The install folder, built from only those files that reach the image's build."""
    context, prefix = tmp_path_factory.mktemp("context"), tmp_path_factory.mktemp("image") / "upwell"
    for pattern in re.findall("^!(.*)", (ROOT / "deploy/Dockerfile.dockerignore").read_text(), re.MULTILINE):
        output("cp", "-R", "--parents", *(path.relative_to(ROOT) for path in ROOT.glob(pattern)), context)
    script = re.search(r"^RUN (\S+) /opt/upwell$", DOCKERFILE, re.MULTILINE)[1]
    path = os.pathsep.join([os.environ["PATH"], str(Path(program("uv")).parent)])
    output(context / script, prefix, cwd=context, env=os.environ | {"PATH": path})
    built = time.time()
    yield prefix
    assert [file for file in prefix.rglob("*") if file.lstat().st_mtime > built] == [], "the root is read-only"


class Stack(contextlib.ExitStack):
    def __init__(self, image, folder):
        super().__init__()
        self.image, self.folder = image, folder
        self.ports = dict(zip(names := [*SERVICES, "page", "prometheus"], free_ports(len(names)), strict=True))
        self.processes, self.variables = {}, {}

    def spawn(self, name, command, **details):
        log = self.folder / f"{name}.log"
        process = subprocess.Popen(
            command, stdout=self.enter_context(log.open("a")), stderr=subprocess.STDOUT, **details
        )
        self.callback(lambda: (process.kill(), process.wait(), print(log.read_text()[-3000:])))
        self.processes[name] = process

    def start(self, name, arguments, variables):
        (scratch := self.folder / name).mkdir(exist_ok=True)
        local = {"UPWELL_METRICS_PORT": str(self.ports[name]), "UPWELL_BOARD_PORT": str(self.ports["page"])}
        self.variables[name] = {"PATH": f"{self.image}/bin:{os.defpath}", "TMPDIR": str(scratch)} | {
            key: local.get(key, value.replace("0.0.0.0", "127.0.0.1")) for key, value in variables.items() if value
        }
        entrypoint = json.loads(re.search("^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
        self.spawn(name, [*entrypoint, *arguments], env=self.variables[name], cwd=self.image)

    def stop(self, *names):
        for name in names:
            self.processes[name].terminate()
        assert [self.processes[name].wait(15) for name in names] == [0] * len(names)

    def check_the_board_has_stories(self):
        assert len(json.loads(get(self.ports["page"], "/api/outline"))["stories"]) >= 3
        assert json.loads(get(self.ports["page"], "/api/windows/latest"))["synthetic"]
        with pytest.raises(HTTPError, match="403"):
            get(self.ports["page"], "/api/outline", Host="another-site.example")

    def start_prometheus(self):
        """With the shipped configuration, but faster, and with these ports in place of what DNS would say."""
        config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
        config["global"]["scrape_interval"] = "1s"
        config["rule_files"] = [str(ROOT / "deploy/prometheus" / name) for name in config["rule_files"]]
        [job] = config["scrape_configs"]
        job["static_configs"] = [
            {"targets": [f"127.0.0.1:{self.ports[name]}"], "labels": {"__meta_dns_name": name}}
            for name in job.pop("dns_sd_configs")[0]["names"]
        ]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        address = f"--web.listen-address=127.0.0.1:{self.ports['prometheus']}"
        self.spawn("prometheus", [program("prometheus"), *flags, address], cwd=self.folder)

    def check_there_is_data(self, query):
        asked = urlencode({"query": query.replace("$__rate_interval", "1m")})
        series = json.loads(get(self.ports["prometheus"], f"/api/v1/query?{asked}"))["data"]["result"]
        assert any(math.isfinite(float(one["value"][1])) for one in series), query


def test_compose_gives_bursts_healthy_services_and_data_on_every_dashboard(image, brokers, tmp_path):
    services = compose(UPWELL_TOPIC_PREFIX=f"compose-{uuid.uuid4().hex[:8]}")

    with Stack(image, tmp_path) as stack:

        def start(name, *files, **changes):
            variables = services[name]["environment"] | {"UPWELL_KAFKA_BROKERS": brokers} | changes
            stack.start(name, [*services[name]["command"], *files], variables)

        stack.start_prometheus()
        for name in SERVICES:
            start(name)
        eventually(stack.check_the_board_has_stories)
        for name in SERVICES:
            eventually(lambda name=name: output(*services[name]["healthcheck"]["test"][1:], env=stack.variables[name]))
        eventually(lambda: stack.check_there_is_data('count(count by (component) (up{job="upwell"} == 1)) == 6'))

        # The demo may be between events just now, so what needs a burst gets one from a file, under another prefix.
        rules = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"][0]["rules"]
        alerted = {name for rule in rules for name in re.findall(r"upwell_\w+", rule["expr"])}
        of_bursts = [query for query in dashboard_queries() if re.search("_burst_|_story_|_latency_", query)]
        for query in {*dashboard_queries(), *alerted}.difference(of_bursts):
            eventually(lambda query=query: stack.check_there_is_data(query))
        stack.stop(*SERVICES[:4])
        prefix = f"compose-{uuid.uuid4().hex[:8]}"
        for name in SERVICES[1:4]:
            start(name, UPWELL_TOPIC_PREFIX=prefix)
        eventually(lambda: stack.check_there_is_data('upwell_story_alerts_total{state="new"} == 0'))
        event = (int(time.time() / 60) // EVENT_EVERY - 1) * EVENT_EVERY
        [batch] = demo_batches(datetime.fromtimestamp(60 * (event - 10), UTC), minutes=11)
        batch.posts.write_ndjson(tmp_path / "event.jsonl")
        start("listener", tmp_path / "event.jsonl", UPWELL_SOURCE=None, UPWELL_TOPIC_PREFIX=prefix)
        for query in of_bursts:
            eventually(lambda query=query: stack.check_there_is_data(query))
        stack.stop(*SERVICES[1:])

    warm = len(list((image / "compiled").rglob("*.nbc")))
    assert 0 < warm <= len(list((tmp_path / "ranker/compiled").rglob("*.nbc"))) < 1.5 * warm, "most came compiled"


def grant(cluster, user):
    """The rights that Strimzi would give."""

    def constant(name):
        return re.sub("(?<=.)(?=[A-Z])", "_", name).upper()

    bindings = [
        AclBinding(
            constant(rule["resource"]["type"]), rule["resource"]["name"], "PREFIXED", principal, "*", act, "ALLOW"
        )
        for principal in [f"User:{user['metadata']['name']}"]
        for rule in user["spec"]["authorization"]["acls"]
        for act in map(constant, rule["operations"])
    ]
    admin = AdminClient({"bootstrap.servers": cluster.bootstrap})
    for granted in admin.create_acls(bindings).values():
        granted.result()


def test_the_manifests_give_bursts_and_healthy_probes_with_tls_a_login_and_only_their_rights(
    image, kafka_cluster, tmp_path
):
    guarded = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    containers = {
        deployment["metadata"]["name"].removeprefix("upwell-"): deployment["spec"]["template"]["spec"]["containers"][0]
        for deployment in of_kind("Deployment")
    }
    [settings] = of_kind("ConfigMap")
    (tmp_path / "password").write_text(PASSWORD)

    with kafka_cluster(secure=True, properties=guarded) as cluster, Stack(image, tmp_path) as stack:
        grant(cluster, *of_kind("KafkaUser"))
        local = {
            "UPWELL_KAFKA_BROKERS": cluster.address("SASL_SSL"),
            "UPWELL_KAFKA_CA": str(cluster.ca_file),
            "UPWELL_KAFKA_PASSWORD_FILE": str(tmp_path / "password"),
            "UPWELL_SOURCE": "demo",
        }
        assert local.keys() <= settings["data"].keys()
        for name, container in containers.items():
            assert container["envFrom"][0]["configMapRef"]["name"] == settings["metadata"]["name"]
            stack.start(name, container["args"], settings["data"] | local)

        eventually(stack.check_the_board_has_stories)
        assert get(stack.ports["page"], "/api/outline", Host="upwell-board:8080")
        for name, container in containers.items():
            ports = {port["name"]: str(port["containerPort"]) for port in container["ports"]}
            for probe in ["startupProbe", "livenessProbe", "readinessProbe"]:
                request = container[probe]["httpGet"]
                assert ports[request["port"]] == settings["data"]["UPWELL_METRICS_PORT"]
                eventually(lambda port=stack.ports[name], path=request["path"]: get(port, path))

        # KEDA must watch groups and topics that exist.
        admin = AdminClient({"bootstrap.servers": cluster.bootstrap})
        for scaled in of_kind("ScaledObject"):
            watched = scaled["spec"]["triggers"][0]["metadata"]
            [group] = admin.describe_consumer_groups([watched["consumerGroup"]]).values()
            [member] = group.result().members
            assert {partition.topic for partition in member.assignment.topic_partitions} == {watched["topic"]}
        stack.stop(*SERVICES)
