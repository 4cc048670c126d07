"""From the death of the ranker, in the middle of a backlog, to the first window that it had not yet published."""

import itertools
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks.speed.broker import messages, serve_all, unique_name
from benchmarks.speed.measure import Usage
from benchmarks.speed.plan import Plan, table
from tests.support.broker import Cluster

WINDOWS_BEFORE = 30
LEAST_SILENCE = 1  # Seconds. A message that comes sooner was on its way before the kill.


def ranker(plan: Plan) -> None:
    with Cluster() as cluster:
        usages = plan.medians({"SIGKILL": partial(_recover, cluster.bootstrap, plan.scaled(2_000_000))})
    table("The ranker's recovery", ["Seconds"], {name: [f"{usage.seconds:.1f}"] for name, usage in usages.items()})


def _recover(brokers: str, file: Path) -> Usage:
    prefix = unique_name()
    with serve_all(brokers, prefix, file) as upwell, closing(messages(brokers, f"{prefix}.bursts", upwell)) as windows:
        seen = {window["id"] for window in itertools.islice(windows, WINDOWS_BEFORE)}
        next(child for child in psutil.Process(upwell.process.pid).children() if "ranker" in child.cmdline()).kill()
        killed = time.perf_counter()
        while (window := next(windows)["id"]) in seen or time.perf_counter() - killed < LEAST_SILENCE:
            seen.add(window)
        return Usage(time.perf_counter() - killed, 0, 0)
