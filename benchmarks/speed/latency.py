"""The delay to a window's or a story's message, while posts come to a Kafka topic at Twitter's average rate.

The topic starts with the window before as a backlog, so that every window that is timed is full and has a baseline.
"""

import itertools
import math
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
from confluent_kafka import Producer

from benchmarks.data import WINDOW
from benchmarks.speed.broker import await_ready, messages, new_topic, send, serve_all, unique_name
from benchmarks.speed.measure import Running
from benchmarks.speed.plan import UPWELL, Plan, table
from tests.support.broker import Cluster

RATE = 5700
CATCH_UP_RATE = 40_000  # Windows that end before the backlog would be gone at this rate are not timed.
TICKS_A_SECOND = 20
# A made-up event begins every so many ticks, and has one post in each of its first ticks. The first number shares no
# factor with a second, so events begin at every point in one.
EVENT_EVERY, EVENT_POSTS = 83, 60
COLUMNS = ["Median s", "99th percentile s", "Worst s", "Cores, with the backlog", "Resident MB", "Proportional MB"]


@dataclass(frozen=True)
class Flowing:
    """A pipeline under load."""

    messages: Iterator[dict[str, Any]]
    first: int  # The Unix time of the first post.
    settled: float  # The Unix time by which the backlog is gone.
    cells: Callable[[Sequence[float]], list[str]]  # The values of `COLUMNS`, given the delays.


def short_windows(plan: Plan) -> None:
    _windows(plan, 10, plan.windows)


def long_windows(plan: Plan) -> None:
    _windows(plan, WINDOW, 1)


def _windows(plan: Plan, window: int, count: int) -> None:
    rows = {}
    for name in filter(plan.wants, programs := plan.programs()):
        with _flowing(plan, programs[name], window, "bursts") as flow:
            ends = ((_seconds(one["window_end"]), one["posts"]) for one in flow.messages)
            timed = itertools.islice(((time.time() - end, posts) for end, posts in ends if end > flow.settled), count)
            delays, posts = zip(*timed, strict=True)
            rows[name] = [str(count), f"{statistics.median(posts):,.0f}", *flow.cells(delays)]
    title = f"From a {window} s window's end to its message, at {plan.size(RATE):,} posts/s"
    table(title, ["Windows", "Posts in each", *COLUMNS], rows)


def stories(plan: Plan) -> None:
    """A message's deciding post is its event's last one up to the second at which the message was decided."""
    delays: dict[int, float] = {}
    with _flowing(plan, UPWELL, WINDOW, "stories") as flow:
        first_event = math.ceil((flow.settled - flow.first) * TICKS_A_SECOND / EVENT_EVERY)
        for message in flow.messages:
            tick = round((_seconds(message["at"]) - flow.first) * TICKS_A_SECOND)
            event = tick // EVENT_EVERY
            if event >= first_event + plan.windows:
                break
            told = message["state"] == "new" and _event_words(event)[0] in " ".join(message["keywords"])
            if told and event >= first_event:
                deciding = min(tick, event * EVENT_EVERY + EVENT_POSTS - 1)
                delays.setdefault(event, time.time() - flow.first - deciding / TICKS_A_SECOND)
        if not delays:
            raise RuntimeError("no planted event was told before the next began")
        row = [str(plan.windows), str(len(delays)), *flow.cells(list(delays.values()))]
    title = f"From a story's deciding post to its message, at {plan.size(RATE):,} posts/s"
    table(title, ["Events planted", "Told before the next", *COLUMNS], {"Upwell": row})


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _event_words(event: int) -> list[str]:
    name = "".join("bdfgklmprv"[int(digit)] + "a" for digit in f"{event:04}")
    return [f"Zo{name}", f"Qui{name}", f"Xe{name}"]


@contextmanager
def _flowing(plan: Plan, program: Sequence[str], window: int, output: str) -> Iterator[Flowing]:
    rate, prefix, level, stop = plan.size(RATE), unique_name(), threading.Event(), threading.Event()
    # Without the id and time with which each line begins. Two million outlast a window, so none holds a text twice.
    with plan.scaled(2_000_000).open("rb") as lines:
        bodies = [line[line.index(b'"text"') : -1] for line in lines]
    with Cluster() as cluster, ThreadPoolExecutor() as pool:
        topic, first = new_topic(cluster.bootstrap, 1), int(time.time() // window - 1) * window
        ticks = _ticks(bodies, first, rate, with_events=output == "stories")
        sending = pool.submit(_send_paced, cluster.bootstrap, topic, ticks, level, stop)
        try:
            while not level.wait(1):
                if sending.done():
                    sending.result()
            flags = ["--source", "kafka", "--source-topic", topic, "--window", f"{window}s"]
            with (
                serve_all(cluster.bootstrap, prefix, *flags, program=program) as upwell,
                closing(messages(cluster.bootstrap, f"{prefix}.{output}", upwell)) as published,
            ):
                await_ready(upwell)
                proportional = pool.submit(_peak_proportional_size, upwell, stop)
                began, cpu = time.time(), upwell.cpu

                def cells(delays: Sequence[float]) -> list[str]:
                    rare = f"{sorted(delays)[math.ceil(0.99 * len(delays)) - 1]:.2f}" if len(delays) >= 90 else ""
                    used = [f"{(upwell.cpu - cpu) / (time.time() - began):.2f}", f"{upwell.megabytes:,.0f}"]
                    stop.set()
                    used.append(f"{proportional.result():,.0f}")
                    return [f"{statistics.median(delays):.2f}", rare, f"{max(delays):.2f}", *used]

                yield Flowing(published, first, began + (began - first) * rate / CATCH_UP_RATE + 5, cells)
        finally:
            stop.set()
        sending.result()


def _peak_proportional_size(upwell: Running, stop: threading.Event) -> float:
    """Sampled seldom, since it goes through every page."""
    peak = 0.0
    while not stop.wait(3):
        peak = max(peak, upwell.proportional_megabytes)
    return peak


def _ticks(bodies: list[bytes], first: int, rate: int, with_events: bool) -> Iterator[tuple[float, list[bytes]]]:
    """The Unix time of each tick, and its posts. An event's post is a real one, after the event's words."""
    for tick in itertools.count():
        due = first + tick / TICKS_A_SECOND
        numbers = range(tick * rate // TICKS_A_SECOND, (tick + 1) * rate // TICKS_A_SECOND)
        own = {b"%d" % number: bodies[number % len(bodies)] for number in numbers}
        if with_events and tick % EVENT_EVERY < EVENT_POSTS:
            text = orjson.loads(b"{" + bodies[tick * 7919 % len(bodies)])["text"]
            post = {"text": f"{' '.join(_event_words(tick // EVENT_EVERY))}: {text}", "author": f"witness{tick}"}
            own[b"event%d" % tick] = orjson.dumps(post)[1:]
        created_at = orjson.dumps(datetime.fromtimestamp(due, UTC))
        yield due, [b'{"id":"%b","created_at":%b,%b' % (name, created_at, body) for name, body in own.items()]


def _send_paced(
    brokers: str, topic: str, ticks: Iterator[tuple[float, list[bytes]]], level: threading.Event, stop: threading.Event
) -> None:
    """Send each tick's posts when they are due. `level` is set once none is overdue."""
    producer = Producer({"bootstrap.servers": brokers, "compression.type": "lz4"})
    for due, posts in ticks:
        if due > time.time():
            level.set()
        if stop.wait(due - time.time()):
            break
        for post in posts:
            send(producer, topic, post, timestamp=int(due * 1000))
        producer.poll(0)
    producer.flush()
