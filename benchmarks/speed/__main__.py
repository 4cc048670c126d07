"""Prints the chosen suites as Markdown tables."""

import os
import platform
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import psutil

from benchmarks.data import Corpus
from benchmarks.speed import cases, features, footprint, formats, latency, on_kafka, one_process, recovery
from benchmarks.speed.plan import Plan

SUITES = {
    "startup": one_process.startup,
    "detect": one_process.against_peers,
    "detect-2m": partial(one_process.against_peers, size=2_000_000),
    "scaling": one_process.scaling,
    "sparse": one_process.sparse,
    "features": features.on_files,
    "features-kafka": features.on_kafka,
    "cases": cases.commands,
    "board": cases.board,
    "formats": formats.reading,
    "kafka": on_kafka.against_peers,
    "kafka-2m": partial(on_kafka.against_peers, size=2_000_000),
    "recovery": recovery.ranker,
    "latency": latency.short_windows,
    "latency-5m": latency.long_windows,
    "latency-stories": latency.stories,
    "footprint": footprint.light_stream,
}


@click.command(context_settings={"show_default": True})
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
@click.option("--data", multiple=True, required=True, type=click.Path(exists=True), help="JSON Lines, or a folder.")
@click.option("--repeats", default=3, type=click.IntRange(1), help="Runs of which the median is given.")
@click.option("--scale", default=1.0, type=click.FloatRange(0.001, 1), help="Shrink every input, for a trial.")
@click.option("--only", default="", help="Run only the rows whose names match this pattern.")
@click.option("--windows", default=100, type=click.IntRange(1), help="10 s windows, or stories, whose delay is taken.")
@click.option(
    "--release",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The source tree of an earlier release, to time beside this one.",
)
def main(suites: tuple[str, ...], data: tuple[str, ...], **choices: Any) -> None:
    """Time SUITES, by default all, on the real posts in --data. Inputs and peers are built once, in ~/.cache/upwell."""
    plan = Plan(Corpus(data), **choices)
    memory = psutil.virtual_memory().total / 2**30
    print(f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}.")
    print(f"Medians of {plan.repeats}. Memory is the peak resident size, summed over processes.", flush=True)
    for suite in suites or SUITES:
        began = time.monotonic()
        SUITES[suite](plan)
        print(f"({suite} took {time.monotonic() - began:.0f} s)", file=sys.stderr)


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())


if __name__ == "__main__":
    main()
