"""Hurts a running pipeline, then compares its output with one process's. The long run is this module's `main`."""

import os
import random
import shutil
import signal
import tempfile
import threading
import time
from collections import Counter
from itertools import zip_longest
from pathlib import Path

import click

from tests.kafka import streams
from tests.kafka.pipeline import WORKERS, Pipeline, once_each, until
from tests.support.broker import Cluster
from upwell.reading import read_in_order
from upwell.relations.pairs import related_pairs
from upwell.relations.recent import RecentDays
from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell.stages.pipeline import count_days
from upwell_services.kafka.link import SESSION_SECONDS

SERVICES = ["listener", *WORKERS]
REPLICATED = ["filter", "packer", "ranker"]
RELATING = Relating(terms=80, days=8)
MOST_REPLICAS = 3


def expected_relations(file):
    recent = RecentDays(RELATING.days)
    days = count_days(read_in_order([str(file)], Reading()), Filtering(), WordLists())
    return [pair for day in days if recent.add(day) for pair in related_pairs(recent, RELATING)]


class Trial:
    """One stream through one pipeline. Each public method but `run` is a fault."""

    def __init__(self, cluster, folder, seed, posts, **settings):
        self.cluster, self.folder, self.chance = cluster, Path(folder), random.Random(seed)
        self.file = streams.write(self.folder / "posts.jsonl", streams.posts(seed, posts, days=12))
        settings = {"window": "30m", "terms": RELATING.terms, "days": RELATING.days} | settings
        self.pipeline = Pipeline(cluster.bootstrap, folder, module="tests.kafka.sabotaged", **settings)
        self.replicas = {name: [] for name in SERVICES}
        self.timers = []

    def run(self, faults):
        """Inject each (fault, service) in turn. Returns how many were injected before the stream ended."""
        with self.pipeline as pipeline:
            for name in SERVICES:
                self._start(name)
            pipeline.await_messages("bursts", 1)
            in_flow = 0
            for fault, name in faults:
                pipeline.check_exits()
                with (self.folder / "faults.log").open("a") as log:
                    print(time.strftime("%X"), fault, name, file=log)
                in_flow += any(listener.running for listener in self.replicas["listener"])
                getattr(self, fault)(name)
                time.sleep(self.chance.uniform(0, 2))
            for timer in self.timers:
                timer.join()
            (self.folder / "hurry").touch()
            self._compare()
        return in_flow

    def _compare(self):
        pipeline = self.pipeline
        windows, relations = pipeline.printed("detect", self.file), expected_relations(self.file)
        assert any(window["stories"] or window["bursts"] for window in windows) and relations
        pipeline.await_messages("bursts", len(windows), 240)
        pipeline.await_messages("relations", len(relations), 240)
        pipeline.check_exits()
        for topic, expected in [("bursts", windows), ("relations", relations)]:
            for found, wanted in zip_longest(once_each(pipeline.values(topic)), expected):
                assert found == wanted, f"{topic} has\n{found}\nin place of\n{wanted}"
            assert pipeline.printed("tail", topic, "--no-follow") == expected
        last_day = [pair for pair in relations if pair["day"] == relations[-1]["day"]]
        assert pipeline.printed("relate", self.file) == last_day
        assert not pipeline.values("dead")

    def kill(self, name):
        self._replace(self._victim(name))

    def kill_mid_write(self, name):
        victim = self._victim(name, ready=True)
        victim.process.send_signal(signal.SIGUSR1)
        self._wait(lambda: not victim.running)
        self._replace(victim)

    def kill_mid_recovery(self, name):
        successor = self._replace(self._victim(name))
        self._wait(lambda: successor.get("/readyz")[0] == 503, 10)
        time.sleep(self.chance.uniform(0, SESSION_SECONDS))
        self._replace(successor)

    def terminate(self, name):
        self._replace(self._victim(name, ready=True), signal.SIGTERM)

    def pause(self, name):
        """Another replica takes over from the paused one, which then wakes and writes."""
        victim = self._victim(name, ready=True)
        victim.process.send_signal(signal.SIGUSR2)
        self._wait(lambda: not victim.running or os.waitid(os.P_PID, victim.process.pid, os.WSTOPPED | os.WNOHANG))
        victim.process.send_signal(signal.SIGSTOP)
        self.replicas[name].remove(victim)
        successor = self._start(name)
        if name == "listener":  # It is fenced, and exits with an error.
            self.pipeline.services.remove(victim)

        def wake():
            if name == "listener":
                self._wait(lambda: not successor.running or successor.get("/readyz")[0] == 200, 60)
            victim.process.send_signal(signal.SIGCONT)
            time.sleep(4)
            victim.end()

        self._later(SESSION_SECONDS + self.chance.uniform(1, 6), wake)

    def add_replica(self, name):
        if len(self.replicas[name]) == MOST_REPLICAS:
            return self.remove_replica(name)
        return self._start(name)

    def remove_replica(self, name):
        if len(self.replicas[name]) == 1:
            return self.add_replica(name)
        victim = self._victim(name, ready=True)
        self.replicas[name].remove(victim)
        return victim.end(self.chance.choice([signal.SIGTERM, signal.SIGKILL]))

    def restart_broker(self, _):
        node = self._kill_broker()
        self.cluster.start(node)

    def lose_broker(self, _):
        """One of three, for the rest of the trial."""
        self._kill_broker()

    def _kill_broker(self):
        for node in set(self.cluster.nodes) - self.cluster.processes.keys():
            self.cluster.start(node)
            time.sleep(5)
        # A service that finds no broker as it starts exits, as it should.
        for replicas in self.replicas.values():
            for each in replicas:
                self._wait(lambda each=each: not each.running or "ready" in each.log, 60)
        node = self.chance.choice(self.cluster.nodes)
        self.cluster.kill(node)
        return node

    def _start(self, name):
        files = [self.file] if name == "listener" else []
        self.replicas[name].append(self.pipeline.start(name, *files, sabotage_seed=self.chance.random()))
        return self.replicas[name][-1]

    def _victim(self, name, ready=False):
        victim = self.chance.choice(self.replicas[name])
        if ready:
            self._wait(lambda: not victim.running or victim.get("/readyz")[0] == 200, 60)
        return victim

    def _replace(self, victim, how=signal.SIGKILL):
        assert victim.end(how) in (0, -signal.SIGKILL), victim.log
        self.replicas[victim.name].remove(victim)
        return self._start(victim.name)

    def _later(self, seconds, action):
        self.timers.append(threading.Timer(seconds, action))
        self.timers[-1].start()

    @staticmethod
    def _wait(condition, seconds=4):
        deadline = time.monotonic() + seconds
        until(lambda: condition() or time.monotonic() > deadline, "the deadline")


def random_faults(chance, count, nodes):
    kinds = ["kill", "kill_mid_write", "kill_mid_write", "kill_mid_recovery", "pause", "pause", "terminate"]
    choices = [(kind, name) for kind in kinds for name in [*SERVICES, "ranker"]]
    choices += [(kind, name) for kind in ["add_replica", "add_replica", "remove_replica"] for name in REPLICATED]
    faults = chance.sample(choices, count - 1)
    faults.insert(chance.randrange(count // 2), ("lose_broker" if nodes == 3 else "restart_broker", "kafka"))
    return faults


@click.command()
@click.option("--seeds", default=10, show_default=True)
@click.option("--first-seed", default=1, show_default=True)
@click.option("--faults", "count", default=21, show_default=True, help="Faults for each seed.")
def main(seeds, first_seed, count):
    """Every fifth seed runs on three brokers and loses one. A failed trial's logs are kept."""
    injected = Counter()
    for seed in range(first_seed, first_seed + seeds):
        chance, nodes = random.Random(seed), 3 if seed % 5 == 0 else 1
        settings = {"partitions": [4, 3, 4, 1][seed % 4], "shards": [1, 2, 3][seed % 3]}
        settings |= chance.choice([{}, {}, {"score": "paper"}, {"per_language": 1}])
        faults = random_faults(chance, count, nodes)
        folder = tempfile.mkdtemp(prefix=f"upwell-faults-{seed}-")
        print(f"seed {seed}: {nodes} broker(s), {settings}, logs in {folder}", flush=True)
        with Cluster(nodes) as cluster:
            in_flow = Trial(cluster, folder, seed, 7000 * count, **settings).run(faults)
        print(f"seed {seed}: exact after {count} faults, {in_flow} of them before the input ended", flush=True)
        injected.update(fault for fault, _ in faults)
        shutil.rmtree(folder)
    print(f"{injected.total()} faults, no difference: {dict(injected)}")


if __name__ == "__main__":
    main()
