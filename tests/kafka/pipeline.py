"""Runs services as real processes under a topic prefix of their own, and reads their topics with a plain client."""

import itertools
import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass
from pathlib import Path

import orjson
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from tests.support.broker import free_ports

ROOT = Path(__file__).parents[2]
WORKERS = ["filter", "packer", "ranker", "dtw"]


def until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value


def once_each(values):
    """Messages without their repeats, which must be equal to the byte."""
    first = {}
    for value in values:
        assert first.setdefault(orjson.loads(value)["id"], value) == value, f"a repeat differs: {value[:200]}"
    return [orjson.loads(value) for value in first.values()]


@dataclass
class Service:
    name: str
    process: subprocess.Popen
    port: int
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def running(self):
        return self.process.poll() is None

    def get(self, path):
        """The status and body, or (None, "") if nothing answers."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=5) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""
        except OSError:
            return None, ""

    def samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples if sample.name == name]

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())

    def await_ready(self):
        until(lambda: not self.running or self.get("/readyz")[0] == 200, f"the {self.name} to be ready")
        assert self.running, self.log
        return self

    def end(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)


class Pipeline:
    """Use it in a `with` block. Settings are given by their field names."""

    def __init__(self, brokers, folder, *, module="upwell_services", **settings):
        self.brokers, self.folder, self.module = brokers, Path(folder), module
        self.prefix = f"test-{uuid.uuid4().hex[:8]}"
        self.settings = {"kafka_brokers": brokers, "topic_prefix": self.prefix} | settings
        self.services = []
        self._numbers = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for service in self.services:
            service.end()

    def environment(self, settings):
        variables = {f"UPWELL_{name.upper()}": str(value) for name, value in (self.settings | settings).items()}
        return os.environ | variables | {"TMPDIR": str(self.folder)}

    def start(self, name, *arguments, stdin=subprocess.DEVNULL, **settings):
        [port], log_file = free_ports(1), self.folder / f"{self.prefix}-{next(self._numbers):03}-{name}.log"
        command = [sys.executable, "-m", self.module, "serve", name, *map(str, arguments)]
        environment = self.environment({"metrics_port": port} | settings)
        with log_file.open("w") as log:
            process = subprocess.Popen(command, env=environment, cwd=ROOT, stdin=stdin, stdout=log, stderr=log)
        self.services.append(Service(name, process, port, log_file))
        return self.services[-1]

    def start_workers(self):
        return {name: self.start(name) for name in WORKERS}

    def run(self, *arguments, input=None, **settings):
        """Any `upwell` command, with this pipeline's settings."""
        command = [sys.executable, "-m", "upwell_services", *map(str, arguments)]
        environment = self.environment(settings)
        return subprocess.run(command, env=environment, input=input, capture_output=True, text=True, timeout=900)

    def printed(self, *arguments, **settings):
        result = self.run(*arguments, "--format", "jsonl", **settings)
        assert result.returncode == 0, result.stderr
        return [orjson.loads(line) for line in result.stdout.splitlines()]

    def records(self, topic, partition=0):
        """All that the partition holds, or nothing if there is no such topic."""
        settings = {"bootstrap.servers": self.brokers, "group.id": "test", "enable.auto.commit": False}
        consumer = Consumer(settings | {"enable.partition.eof": True, "fetch.wait.max.ms": 10, "log_level": 0})
        try:
            consumer.assign([TopicPartition(f"{self.prefix}.{topic}", partition, OFFSET_BEGINNING)])
            if not consumer.list_topics(f"{self.prefix}.{topic}", 30).topics[f"{self.prefix}.{topic}"].partitions:
                return []
            return list(
                itertools.takewhile(
                    lambda record: record is not None and not record.error(), iter(lambda: consumer.poll(30), 0)
                )
            )
        finally:
            consumer.close()

    def values(self, topic):
        return [record.value() for record in self.records(topic)]

    def check_exits(self):
        for service in self.services:
            assert service.process.poll() in (None, 0, -signal.SIGKILL), f"{service.log_file}\n{service.log}"

    def await_messages(self, topic, count, seconds=120):
        """At least this many distinct messages of an output topic."""

        def enough():
            self.check_exits()
            return len(messages := once_each(self.values(topic))) >= count and [messages]

        return until(enough, f"{count} messages in {topic}", seconds)[0]

    def create(self, topic, partitions=1, config=None):
        request = NewTopic(f"{self.prefix}.{topic}", partitions, config=config or {"retention.ms": "-1"})
        admin = AdminClient({"bootstrap.servers": self.brokers})
        for answer in admin.create_topics([request]).values():
            answer.result()

    def produce(self, topic, values, **details):
        producer = Producer({"bootstrap.servers": self.brokers, "log_level": 0})
        for value in values:
            producer.produce(f"{self.prefix}.{topic}", value, **{"partition": 0} | details)
        assert producer.flush(30) == 0
