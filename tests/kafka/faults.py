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
from tests.kafka.reference import RELATING, Reference, each_revision_once, write_with_withdrawals
from tests.support.broker import Cluster
from upwell.model.windows import parse_window
from upwell.settings.detection import Ranking
from upwell_services.kafka import snapshots
from upwell_services.kafka.link import SESSION_SECONDS, Link
from upwell_services.kafka.settings import Kafka
from upwell_services.listener.journal import Checkpoint
from upwell_services.ranker.history import HistoryReader

SERVICES = ["listener", *WORKERS]
REPLICATED = ["filter", "packer", "ranker"]
MOST_REPLICAS = 3
ADJUSTMENTS = [
    ["--threshold", 6],
    ["--threshold", 25],
    ["--top", 2],
    ["--top", 20],
    ["--sensitivity", 0.5],
    ["--sensitivity", 2],
    ["--per-language"],
    ["--no-per-language"],
]


class Trial:
    """One stream, with withdrawals in it, through one pipeline. Each public method but `run` is a fault."""

    def __init__(self, cluster, folder, seed, posts, **settings):
        self.cluster, self.folder, self.chance = cluster, Path(folder), random.Random(seed)
        self.file = write_with_withdrawals(self.folder / "posts.jsonl", list(streams.posts(seed, posts, days=12)), seed)
        settings = {"window": "30m", "terms": RELATING.terms, "days": RELATING.days} | settings
        chosen = {name: settings[name] for name in ("score", "per_language") if name in settings}
        self.ranking = Ranking(window=parse_window(settings["window"]), **chosen)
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
            try:
                self._compare()
            except AssertionError as error:
                error.add_note(self._health())
                raise
        return in_flow

    def _health(self):
        """Shows which replica holds the pipeline up, if one does."""
        return "\n".join(
            f"{each.log_file.name}: exit {each.process.poll()}, ready {each.get('/readyz')[0]}, "
            f"live {each.get('/healthz')[0]}, {each.metric('upwell_consumer_lag_records')} records behind"
            for name in WORKERS
            for each in self.replicas[name]
        )

    def _compare(self):
        pipeline = self.pipeline
        link = Link(Kafka(kafka_brokers=tuple(pipeline.brokers.split(",")), topic_prefix=pipeline.prefix))
        unadjusted = pipeline.printed("detect", self.file)
        pipeline.await_messages("bursts", len(unadjusted), 240)
        # Where a change of settings takes effect depends on when it was given, so the listener is asked.
        decisions = snapshots.load(link, ("listener-state", 0), Checkpoint).sequence.decisions
        expected = Reference(self.file, self.ranking, decisions)
        assert any(window["bursts"] for window in expected.windows) and expected.relations
        assert decisions.changes or expected.windows == unadjusted
        pipeline.await_messages("relations", len(expected.relations), 240)
        pipeline.check_exits()
        for topic, wanted in [("bursts", expected.windows), ("relations", expected.relations)]:
            _assert_equal(topic, once_each(pipeline.values(topic)), wanted)
        _assert_equal("stories", each_revision_once(pipeline.values("stories")), expected.stories)
        self._compare_commands(expected, decisions)
        for term in streams.WORDS[:6]:
            until(lambda term=term: HistoryReader(link).counts(term) == expected.history_of(term), "the history", 30)
        assert not pipeline.values("dead")

    def _compare_commands(self, expected, decisions):
        pipeline = self.pipeline
        assert pipeline.printed("tail", "relations", "--no-follow") == expected.relations
        last_day = [pair for pair in expected.relations if pair["day"] == expected.relations[-1]["day"]]
        # The commands leave out examples and stories that were withdrawn after they were published.
        _assert_equal(
            "`relate`", _without("examples", pipeline.printed("relate", self.file)), _without("examples", last_day)
        )
        tailed = pipeline.printed("tail", "bursts", "--no-follow")
        _assert_equal("`tail`", _without("stories", tailed), _without("stories", expected.windows))
        if expected.has_stories:
            assert {"new", "ended"} <= {message["state"] for message in expected.stories}
            assert any("revision" in message for message in expected.stories)
            if all(change.adjustments.sensitivity is None for change in decisions.changes):
                _assert_equal("`stories`", pipeline.printed("stories", self.file), expected.stories)

    def adjust(self, _):
        """Change a setting, from whichever window the listener has reached."""
        result = self.pipeline.run("adjust", *self.chance.choice(ADJUSTMENTS))
        assert result.returncode == 0, result.stderr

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


def _without(field, messages):
    return [message | {field: None} for message in messages]


def _assert_equal(source, found, wanted):
    for one, other in zip_longest(found, wanted):
        assert one == other, f"{source} has\n{one}\nin place of\n{other}"


def random_faults(chance, count, nodes):
    kinds = ["kill", "kill_mid_write", "kill_mid_write", "kill_mid_recovery", "pause", "pause", "terminate"]
    choices = [(kind, name) for kind in kinds for name in [*SERVICES, "ranker"]]
    choices += [(kind, name) for kind in ["add_replica", "add_replica", "remove_replica"] for name in REPLICATED]
    choices += [("adjust", "listener")] * 6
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
        settings["window"] = chance.choice(["5m", "30m", "1h", "6h"])
        settings |= chance.choice([{}, {}, {}, {"score": "paper"}, {"per_language": True}])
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
