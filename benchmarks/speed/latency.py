"""From a window's end to its bursts message, while posts come to a Kafka topic at Twitter's average rate.

The topic starts with the window before as a backlog, so that every window that is timed is full and has a baseline.
"""

import itertools
import math
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import orjson
from confluent_kafka import Producer

from benchmarks.speed.broker import await_ready, messages, new_topic, send, serve_all, unique_name
from benchmarks.speed.plan import Plan, table
from tests.support.broker import Cluster

RATE = 5700
CATCH_UP_RATE = 40_000  # Windows that end before the backlog would be gone at this rate are not timed.


def short_windows(plan: Plan) -> None:
    _measure(plan, 10, plan.windows)


def long_windows(plan: Plan) -> None:
    _measure(plan, 300, 1)


def _measure(plan: Plan, window: int, count: int) -> None:
    rate, prefix, stop = plan.size(RATE), unique_name(), threading.Event()
    # Without the id and time with which each line begins. Two million outlast a window, so none holds a text twice.
    with plan.scaled(2_000_000).open("rb") as lines:
        bodies = [line[line.index(b'"text"') : -1] for line in lines]
    with Cluster() as cluster, ThreadPoolExecutor() as pool:
        topic = new_topic(cluster.bootstrap, 1)
        first = int(time.time() // window - 1) * window
        level = threading.Event()
        sending = pool.submit(_send_paced, cluster.bootstrap, topic, bodies, first, rate, level, stop)
        try:
            while not level.wait(1):
                if sending.done():
                    sending.result()
            flags = ["--source", "kafka", "--source-topic", topic, "--window", f"{window}s"]
            with (
                serve_all(cluster.bootstrap, prefix, *flags) as upwell,
                closing(messages(cluster.bootstrap, f"{prefix}.bursts", upwell)) as windows,
            ):
                await_ready(upwell)
                began, cpu = time.time(), upwell.cpu
                settled = began + (began - first) * rate / CATCH_UP_RATE + 5
                ends = ((datetime.fromisoformat(one["window_end"]).timestamp(), one["posts"]) for one in windows)
                timed = list(itertools.islice(((time.time() - end, n) for end, n in ends if end > settled), count))
                cores, megabytes = (upwell.cpu - cpu) / (time.time() - began), upwell.megabytes
        finally:
            stop.set()
        sending.result()
    delays, posts = zip(*timed, strict=True)
    figures = {
        "Windows": str(count),
        "Posts in each": f"{statistics.median(posts):,.0f}",
        "Median s": f"{statistics.median(delays):.2f}",
        "99th percentile s": f"{sorted(delays)[math.ceil(0.99 * count) - 1]:.2f}" if count >= 100 else "",
        "Worst s": f"{max(delays):.2f}",
        "Cores, with the backlog": f"{cores:.2f}",
        "Memory MB": f"{megabytes:,.0f}",
    }
    table(f"Window's end to its message, at {rate:,} posts/s", list(figures), {f"{window} s": list(figures.values())})


def _send_paced(
    brokers: str, topic: str, bodies: list[bytes], first: int, rate: int, level: threading.Event, stop: threading.Event
) -> None:
    """Send each post when it is due, stamped with that time, in ticks of 50 ms. `level` is set once none is overdue."""
    producer = Producer({"bootstrap.servers": brokers, "compression.type": "lz4"})
    for tick in itertools.count():
        due = first + tick / 20
        if due > time.time():
            level.set()
        if stop.wait(due - time.time()):
            break
        created_at = orjson.dumps(datetime.fromtimestamp(due, UTC))
        for number in range(tick * rate // 20, (tick + 1) * rate // 20):
            value = b'{"id":"%d","created_at":%b,%b' % (number, created_at, bodies[number % len(bodies)])
            send(producer, topic, value, timestamp=int(due * 1000))
        producer.poll(0)
    producer.flush()
