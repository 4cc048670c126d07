"""`serve all`: what it does when one of its processes is stopped or killed."""

import contextlib
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest

from tests.kafka import streams
from tests.kafka.pipeline import ROOT, Pipeline, until
from upwell.model.errors import UpwellError
from upwell_services.runtime import supervisor
from upwell_services.runtime.processes import FINISHED

SMALL = {"partitions": 1, "shards": 1, "metrics_port": ""}


class Ended:
    def __init__(self, exitcode):
        self.exitcode = exitcode


class Scripted:
    """Stands in for the processes. A service's work is the list of the statuses with which it ends."""

    def __init__(self):
        self.starts = []

    def start(self, name, statuses):
        self.starts.append((name, time.monotonic()))
        return Ended(statuses.pop(0))


def supervise(services, *, reads_stdin=False, publication=FINISHED):
    processes = Scripted()
    watching = supervisor.Supervisor(processes, threading.Event(), reads_stdin=reads_stdin)
    return processes, partial(watching.run, services, [publication], exit_when_done=True)


def test_a_killed_service_starts_again_later_each_time_and_not_for_ever(monkeypatch):
    monkeypatch.setattr(supervisor, "RESTART_DELAYS", (0.01, 0.6))
    processes, run = supervise({"ranker": [-9] * 10})
    with pytest.raises(UpwellError, match="the ranker was killed 3 times"):
        run()
    _, second, third = (at for _, at in processes.starts)
    assert third - second >= 0.6


def test_a_killed_listener_goes_on_unless_it_read_standard_input():
    processes, run = supervise({"listener": [-9, FINISHED]})
    run()
    assert [name for name, _ in processes.starts] == ["listener", "listener", supervisor.PUBLICATION]
    with pytest.raises(UpwellError, match="standard input"):
        supervise({"listener": [-9, FINISHED]}, reads_stdin=True)[1]()


@pytest.mark.parametrize(
    ("listener", "publication"), [(0, FINISHED), (-signal.SIGTERM, FINISHED), (1, 0), (FINISHED, 0)]
)
def test_only_finished_work_is_success(listener, publication):
    with pytest.raises(UpwellError, match="so all have stopped"):
        supervise({"listener": [listener]}, publication=publication)[1]()


def child(service, name):
    def named():
        with contextlib.suppress(psutil.NoSuchProcess):
            children = psutil.Process(service.process.pid).children()
            return [one for one in children if f"serve {name}" in " ".join(one.cmdline())]

    return until(named, f"the {name} to start")[0]


def test_stopping_the_listener_is_no_success(brokers, tmp_path):
    with Pipeline(brokers, tmp_path, **SMALL) as pipeline:
        everything = pipeline.start("all", "--source", "stdin", "--exit-when-done", stdin=subprocess.PIPE)
        until(lambda: "listener: ready" in everything.log, "the listener")
        child(everything, "listener").terminate()
        assert everything.process.wait(60) == 1
        assert "the listener was stopped" in everything.log and "all is published" not in everything.log


def test_a_killed_service_is_replaced_and_none_outlives_a_killed_supervisor(brokers, tmp_path):
    with Pipeline(brokers, tmp_path, source="demo", **SMALL) as pipeline:
        everything = pipeline.start("all")
        (first := child(everything, "board")).kill()
        until(lambda: not first.is_running() and child(everything, "board"), "another board")
        children = psutil.Process(everything.process.pid).children()
        everything.end()
        until(lambda: all(not one.is_running() or one.status() == "zombie" for one in children), "all to end", 30)


def test_it_also_runs_where_processes_cannot_be_forked(brokers, tmp_path):
    """As on macOS and Windows, which has no SIGKILL either."""
    file = streams.write(tmp_path / "posts.jsonl", streams.posts(5, 1000, days=1))
    elsewhere = (
        "import signal; del signal.SIGKILL\n"
        "from upwell_services.runtime import processes; processes.START_METHOD = 'spawn'\n"
        "from upwell_services.cli.main import main; main()"
    )
    with Pipeline(brokers, tmp_path, window="1h", **SMALL) as pipeline, file.open("rb") as posts:
        command = [sys.executable, "-c", elsewhere, "serve", "all", "-", "--exit-when-done"]
        subprocess.run(command, env=pipeline.environment({}), cwd=ROOT, stdin=posts, check=True)
        assert pipeline.printed("tail", "bursts", "--no-follow") == pipeline.printed("detect", file)
