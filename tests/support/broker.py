"""Real Apache Kafka in KRaft mode on loopback, from its own jars. `python -m tests.support.broker` runs one."""

import base64
import contextlib
import fcntl
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import click
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tests.support.broker_security import security_properties

KAFKA_VERSION = "4.3.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "upwell"
USERNAME, PASSWORD = "upwell", "test-password"
SINGLE_NODE = {
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
}
QUICK_TO_JOIN = {
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # A killed node cannot register again until its old session has expired.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}
# Ports that the system chooses could go to a connection before their server starts. These lie below them, and each of
# pytest's workers has its own.
_PORTS_EACH, _FIRST_PORT = 8, 12_000 + 4000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw4")[2:]) % 5)
_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 4000, _PORTS_EACH))


class KafkaUnavailable(Exception):
    """This machine cannot run Kafka from its jars."""


def kafka_jars() -> Path:
    """The folder of Kafka's jars, which Maven fetches on first use."""
    jars = CACHE / f"kafka-{KAFKA_VERSION}"
    for tool in ["java"] if jars.exists() else ["java", "mvn"]:
        if not shutil.which(tool):
            raise KafkaUnavailable(f"{tool} is not installed (Kafka needs Java 17 and Maven)")
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "kafka.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            partial = CACHE / f"{jars.name}.partial"
            pom = Path(__file__).with_name("kafka-pom.xml")
            flags = [f"-Dkafka.version={KAFKA_VERSION}", f"-DoutputDirectory={partial}", "-DincludeScope=runtime"]
            fetched = subprocess.run(
                ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", *flags], capture_output=True, text=True
            )
            if fetched.returncode:
                raise KafkaUnavailable(f"Maven could not fetch Kafka: {fetched.stdout[:500]}")
            partial.rename(jars)
    return jars


def free_ports(count: int) -> list[int]:
    """Each is followed by some more that are free, since `serve all` gives each service the next port."""
    return list(itertools.islice(filter(_are_free, _PORTS), count))


def _are_free(first: int) -> bool:
    try:
        for port in range(first, first + _PORTS_EACH):
            socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


class Cluster:
    """Nodes numbered from 0, each both broker and controller. Use it in a `with` block.

    `secure` adds SSL, SASL_PLAINTEXT and SASL_SSL listeners, which take USERNAME and PASSWORD by PLAIN and SCRAM,
    and an unsigned token by OAUTHBEARER. `plugin` is a Java source file whose class the properties may name.
    """

    def __init__(self, nodes=1, *, properties=None, secure=False, port=None, java_options=("-Xmx1g",), plugin=None):
        self.jars = kafka_jars()
        self.folder = Path(tempfile.mkdtemp(prefix="upwell-kafka-"))
        self.ca_file = self.folder / "ca.pem"
        self.client_file = self.folder / "client.pem"  # Key and certificate, for `ssl.client.auth=required`.
        self.nodes = range(nodes)
        self.secure = secure
        self.properties = properties or {}
        self.java_options = java_options
        self.plugin = plugin
        self.processes = {}
        listeners = ["PLAINTEXT", "CONTROLLER"] + ["SSL", "SASL_PLAINTEXT", "SASL_SSL"] * secure
        ports = iter(free_ports(nodes * len(listeners)))
        self.ports = {name: [next(ports) for _ in self.nodes] for name in listeners}
        if port:
            self.ports["PLAINTEXT"] = [port + node for node in self.nodes]

    @property
    def bootstrap(self):
        return self.address("PLAINTEXT")

    def address(self, protocol):
        return ",".join(f"127.0.0.1:{port}" for port in self.ports[protocol])

    def __enter__(self):
        try:
            self._format()
            self.start(*self.nodes)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in list(self.processes):
            self.kill(node)
        shutil.rmtree(self.folder)

    def start(self, *nodes, wait=True):
        """Start nodes (by default node 0) on their old data and ports."""
        for node in nodes or [0]:
            self.processes[node] = self._java(node, "kafka.Kafka", self.folder / f"{node}.properties")
        if wait:
            for node in nodes or [0]:
                self._await(node)

    def kill(self, node=0):
        self._end(node, signal.SIGKILL)

    def stop(self, node=0):
        self._end(node, signal.SIGTERM)

    def _end(self, node, how):
        process = self.processes.pop(node)
        process.send_signal(how)
        process.wait()

    def _java(self, node, *arguments):
        with (self.folder / f"{node}.log").open("a") as log:
            logging = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
            classes = os.pathsep.join([str(self.jars / "*"), str(self.folder)])
            command = ["java", "-XX:+UseSerialGC", *self.java_options, logging, "-cp", classes, *arguments]
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _failure(self, node):
        return KafkaUnavailable(f"Kafka did not start: {(self.folder / f'{node}.log').read_text()[-2000:]}")

    def _await(self, node, seconds=120):
        port = self.ports["PLAINTEXT"][node]
        admin = AdminClient({"bootstrap.servers": f"127.0.0.1:{port}", "log_level": 0, "reconnect.backoff.max.ms": 200})
        deadline = time.monotonic() + seconds
        while self.processes[node].poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(KafkaException):
                if node in admin.list_topics(timeout=1).brokers:
                    return
            time.sleep(0.1)
        raise self._failure(node)

    def _format(self):
        if self.plugin:
            subprocess.run(["javac", "-proc:none", "-cp", self.jars / "*", "-d", self.folder, self.plugin], check=True)
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        security = security_properties(self.folder, USERNAME, PASSWORD) if self.secure else {}
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USERNAME},password={PASSWORD}]" for bits in (256, 512)]
        formatting = []
        for node in self.nodes:
            file = self.folder / f"{node}.properties"
            properties = self._properties(node) | security | self.properties
            file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
            arguments = ["format", f"--cluster-id={cluster_id}", "-c", file, *users * self.secure]
            formatting.append(self._java(node, "kafka.tools.StorageTool", *arguments))
        for node, status in enumerate([process.wait() for process in formatting]):
            if status:
                raise self._failure(node)

    def _properties(self, node):
        listeners = {name: f"{name}://127.0.0.1:{ports[node]}" for name, ports in self.ports.items()}
        voters = [f"{voter}@127.0.0.1:{port}" for voter, port in enumerate(self.ports["CONTROLLER"])]
        return {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": ",".join(voters),
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(listeners.values()),
            "advertised.listeners": ",".join(url for name, url in listeners.items() if name != "CONTROLLER"),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in listeners
            ),
            "log.dirs": self.folder / f"data-{node}",
            **QUICK_TO_JOIN,
            **(SINGLE_NODE if len(self.nodes) < 3 else {"default.replication.factor": 3, "min.insync.replicas": 2}),
        }


@click.command()
@click.option("--port", default=9092, show_default=True)
def main(port):
    """Run one Kafka node on 127.0.0.1 until interrupted. Its data is deleted when it ends."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        socket.create_server(("127.0.0.1", port)).close()
        with Cluster(port=port) as cluster, contextlib.suppress(KeyboardInterrupt):
            print(f"Kafka {KAFKA_VERSION} is ready on {cluster.bootstrap}. Ctrl-C stops it.", flush=True)
            cluster.processes[0].wait()
    except (KafkaUnavailable, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
