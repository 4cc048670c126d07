"""Upwell's services against Flink, Kafka Streams and Quix Streams, on one broker that shares their cores.

The clock starts when a system that is already running is given the posts, and stops at the last window's message.
Upwell gets a file, which it must read, sort and write to Kafka. A peer gets a topic that is already loaded, in a
transaction whose commit starts the clock. The peers detect no language, tell no stories, and survive no crash.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from confluent_kafka import Producer

from benchmarks.data import CACHE, START, WINDOW, count_lines
from benchmarks.speed.broker import await_ready, messages, new_topic, send, serve_all, unique_name
from benchmarks.speed.measure import ROOT, Running, Usage
from benchmarks.speed.plan import Plan, comparison, stopwords_file
from tests.support.broker import Cluster
from upwell.model.windows import DAY, iso

QUIX = "quixstreams==3.28.1"


@cache
def _java(main_class: str, *properties: str) -> list[object]:
    built, pom = CACHE / "java", ROOT / "benchmarks/peers/java/pom.xml"
    goals = ["compile", "dependency:copy-dependencies"]
    subprocess.run(["mvn", "-q", "-B", "-f", pom, f"-Doutput={built}", *goals], check=True, stdout=sys.stderr)
    options = ["-Xms2g", "-Xmx6g", "-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    return ["java", *options, *properties, "-cp", f"{built}/classes:{built}/dependency/*", f"peers.{main_class}"]


@cache
def _quix() -> list[object]:
    """In an environment of its own, since it pins an older confluent-kafka than Upwell's."""
    python = CACHE / "quix/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "quix"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", QUIX], check=True)
    return [python, "-m", "benchmarks.peers.quix"]


@dataclass(frozen=True)
class Peer:
    command: Callable[[], list[object]]
    share: float  # Of the posts: a slow peer gets fewer.
    partitions: int  # Only Flink keeps event time apart for each; the others would drop a slower partition's posts.
    messages_a_window: int = 1


PEERS = {
    "Flink": Peer(partial(_java, "Flink"), 1, 2),
    "Flink, ranking only counts of 20 or more": Peer(partial(_java, "Flink", "-Dleast=20"), 1, 2),
    "Kafka Streams": Peer(partial(_java, "Streams"), 0.2, 1, messages_a_window=2),
    "Quix Streams": Peer(_quix, 0.05, 1),
}


def against_peers(plan: Plan, size: int = 0) -> None:
    """On the real posts, or on `size` scaled ones with the peers that can take them all."""
    peers = {name: peer for name, peer in PEERS.items() if plan.wants(name) and (peer.share == 1 or not size)}
    programs = {name: program for name, program in plan.programs().items() if plan.wants(name)}
    shares = dict.fromkeys(programs, 1.0) | {name: peer.share for name, peer in peers.items()}
    files = {name: plan.scaled(size) if size else plan.real(share) for name, share in shares.items()}
    with Cluster() as cluster:
        for program in programs.values():  # The broker and the services compile their code before any clock starts.
            _run_upwell(cluster.bootstrap, plan.real(), program)
        rows = {name: partial(_run_upwell, cluster.bootstrap, files[name], own) for name, own in programs.items()}
        rows |= {name: partial(_run_peer, cluster.bootstrap, files[name], peer) for name, peer in peers.items()}
        usages = plan.medians(rows)
    posts = {name: count_lines(file) for name, file in files.items()}
    comparison("On Kafka, start-up excluded; CPU and memory leave out the broker", posts, usages)


def _seconds(post: dict[str, str]) -> int:
    return int(datetime.fromisoformat(post["created_at"]).timestamp())


def _window_starts(lines: Sequence[bytes]) -> range:
    return range(START, _seconds(json.loads(lines[-1])) + 1, WINDOW)


def _run_upwell(brokers: str, file: Path, program: Sequence[str]) -> Usage:
    starts, prefix = _window_starts(file.read_bytes().splitlines()), unique_name()
    with (
        serve_all(brokers, prefix, "-", program=program) as upwell,
        closing(messages(brokers, f"{prefix}.bursts", upwell)) as windows,
    ):
        await_ready(upwell)
        began, cpu = time.perf_counter(), upwell.cpu
        with file.open("rb") as posts, upwell.process.stdin as pipe:
            shutil.copyfileobj(posts, pipe, 1 << 20)
        upwell.process.stdin = None
        published = [next(windows)["window_start"] for _ in starts]
        usage = Usage(time.perf_counter() - began, upwell.cpu - cpu, upwell.megabytes)
        if published != [iso(start) for start in starts]:
            raise upwell.failure("published the wrong windows")
        return usage


def _run_peer(brokers: str, file: Path, peer: Peer) -> Usage:
    lines = file.read_bytes().splitlines()
    starts = _window_starts(lines)
    source, sink = new_topic(brokers, peer.partitions), new_topic(brokers, 1)
    settings = {"transactional.id": source, "transaction.timeout.ms": 600_000, "compression.type": "lz4"}
    producer = Producer({"bootstrap.servers": brokers, **settings})

    def load(values: list[bytes]) -> None:
        producer.begin_transaction()
        for number, value in enumerate(values):
            send(producer, source, value, partition=number % peer.partitions)
        producer.flush()

    producer.init_transactions()
    load(_warm_up(lines[: len(lines) // 10]) + _filler(START - 3 * WINDOW))
    producer.commit_transaction()
    load(lines + _filler(starts.stop))
    with (
        tempfile.TemporaryDirectory() as folder,
        Running([*peer.command(), brokers, source, sink, stopwords_file(Path(folder)), WINDOW]) as running,
        closing(messages(brokers, sink, running)) as windows,
    ):
        warm = (window for window in windows if window["start"] == START - 3 * WINDOW)
        for _ in range(peer.messages_a_window):
            next(warm)
        producer.commit_transaction()
        began, cpu = time.perf_counter(), running.cpu
        timed = (window for window in windows if window["start"] in starts)
        published = [next(timed) for _ in range(len(starts) * peer.messages_a_window)]
        usage = Usage(time.perf_counter() - began, running.cpu - cpu, running.megabytes)
        last = [window["top"] for window in published if window["start"] == starts[-1]]
        if len(last) != peer.messages_a_window:
            raise running.failure("published the wrong windows")
        print(f"Its last window: {last}", file=sys.stderr)
        return usage


def _warm_up(lines: list[bytes]) -> list[bytes]:
    """The same posts a day earlier, so that a JVM has compiled its hot code before the clock starts."""
    posts = map(json.loads, lines)
    return [json.dumps(post | {"created_at": iso(_seconds(post) - DAY)}).encode() for post in posts]


def _filler(start: int) -> list[bytes]:
    """Three thin windows. Before the posts they show that a peer is running; after them they close the last window."""
    times = [iso(start + WINDOW * window) for window in range(3) for _ in range(20)]
    return [
        json.dumps({"created_at": at, "text": f"filler number{number}"}).encode() for number, at in enumerate(times)
    ]
