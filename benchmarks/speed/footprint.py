"""The memory and CPU that all the services take together on a light live stream."""

import itertools
import statistics
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import orjson

from benchmarks.speed.broker import await_ready, unique_name
from benchmarks.speed.measure import Running
from benchmarks.speed.plan import Plan, table
from tests.support.broker import Cluster

RATE = 100
TICKS_A_SECOND = 20
WINDOW = 60
WINDOWS_TIMED = 3


def light_stream(plan: Plan) -> None:
    with plan.real().open("rb") as lines:
        posts = [orjson.loads(line) for line in itertools.islice(lines, 2 * RATE * WINDOW * (WINDOWS_TIMED + 1))]
    with Cluster() as cluster:
        rows = {
            name: measure(own, cluster.bootstrap, posts, plan.size(WINDOW)) for name, own in plan.programs().items()
        }
    table(f"All services at {RATE} posts/s", ["Proportional set size MB", "Cores"], rows)


def measure(upwell: Sequence[object], brokers: str, posts: list[dict], window: int) -> list[str]:
    """The median memory and the mean CPU, after one window in which to settle. A shared page counts once."""
    flags = ["--kafka-brokers", brokers, "--topic-prefix", unique_name(), "--window", f"{window}s"]
    with Running([*upwell, "serve", "all", "--source", "stdin", *flags]) as running:
        await_ready(running)
        stream = ({**post, "id": str(number)} for number, post in enumerate(itertools.cycle(posts)))
        _feed(running, stream, window)
        began, cpu, sizes = time.monotonic(), running.cpu, []
        for _ in range(WINDOWS_TIMED * window):
            _feed(running, stream, 1)
            sizes.append(running.proportional_megabytes)
        cores = (running.cpu - cpu) / (time.monotonic() - began)
        if running.process.poll() is not None:
            raise running.failure("stopped")
    return [f"{statistics.median(sizes):,.0f}", f"{cores:.3f}"]


def _feed(running: Running, stream, seconds: int) -> None:
    for _ in range(seconds * TICKS_A_SECOND):
        time.sleep(-time.time() % (1 / TICKS_A_SECOND))
        for post in itertools.islice(stream, RATE // TICKS_A_SECOND):
            running.process.stdin.write(orjson.dumps(post | {"created_at": datetime.now(UTC)}) + b"\n")
        running.process.stdin.flush()
