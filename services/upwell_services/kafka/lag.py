"""Keeps the lag gauge current, also while a partition is paused or its reader is busy."""

import contextlib
from collections.abc import Callable

from confluent_kafka import KafkaException

from upwell_services.kafka.link import Link, Place
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

EVERY_SECONDS = 2


def watch_lag(link: Link, lifecycle: Lifecycle, positions: Callable[[], dict[Place, int]]) -> None:
    """`positions` gives the next offset to read in each partition that this replica owns."""

    def watch() -> None:
        shown: set[Place] = set()
        while not lifecycle.stopping.wait(EVERY_SECONDS):
            with contextlib.suppress(KafkaException):
                owned = positions()
                ends = {place: link.bounds(place)[1] for place in owned}
                for place in shown - ends.keys():
                    metrics.LAG.remove(lifecycle.service, *place)
                for place, end in ends.items():
                    metrics.LAG.labels(lifecycle.service, *place).set(max(0, end - owned[place]))
                shown = set(ends)

    if lifecycle.serving.metrics_port:
        lifecycle.in_background(watch)
