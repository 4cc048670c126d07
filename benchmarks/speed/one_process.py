"""`detect` and `stories`: their start-up, their speed against DuckDB and Counter, and how they grow with the input."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.data import CACHE, WINDOW, count_lines
from benchmarks.speed.measure import run
from benchmarks.speed.plan import COLUMNS, DETECT, STORIES, UPWELL, Plan, cells, comparison, stopwords_file, table

MINUTES_A_YEAR = 365 * 24 * 60


def peer(name: str, posts: Path, *flags: str, folder: Path = CACHE) -> list[object]:
    return [sys.executable, "-m", f"benchmarks.peers.{name}", posts, stopwords_file(folder), WINDOW, *flags]


def startup(plan: Plan) -> None:
    few = plan.corpus.scaled(1000, 200)
    commands = {
        "`upwell --help`": [*UPWELL, "--help"],
        "`detect` on 1,000 posts": [*DETECT, few],
        "`stories` on 1,000 posts": [*STORIES, few],
    }
    usages = plan.medians({name: partial(run, command) for name, command in commands.items()})
    rows = {
        name: [f"{usage.seconds:.2f}", f"{usage.cpu:.2f}", f"{usage.megabytes:.0f}"] for name, usage in usages.items()
    }
    table("Start-up", ["Seconds", "CPU s", "Memory MB"], rows)


def against_peers(plan: Plan, size: int = 0) -> None:
    """On the real posts, or on `size` scaled ones."""
    posts = plan.scaled(size) if size else plan.real()
    commands = {
        **{name: [*program, "detect", "--format", "jsonl", posts] for name, program in plan.programs().items()},
        "Upwell, `stories`": [*STORIES, posts],
        "Upwell, `--score paper`": [*DETECT, "--score", "paper", posts],
        "DuckDB, same detector": peer("duck", posts, "--detect"),
        "Counter, same detector": peer("counter", posts, "--detect"),
        "Counter, no detector": peer("counter", posts),
        "Counter, counting only": peer("counter", posts, "--count-only"),
    }
    usages = plan.medians({name: partial(run, command) for name, command in commands.items()})
    comparison("One process, start-up included", dict.fromkeys(usages, count_lines(posts)), usages)


def scaling(plan: Plan) -> None:
    sizes = {
        "2 million": (2_000_000, 20_000),
        "20 million": (20_000_000, 20_000),
        "300,000 a window": (1_800_000, 300_000),
    }
    files = {name: plan.scaled(*size) for name, size in sizes.items() if plan.wants(name)}
    usages = plan.medians({name: partial(run, [*DETECT, file]) for name, file in files.items()})
    table(
        "`detect` on scaled posts", COLUMNS, {name: cells(plan.size(sizes[name][0]), usages[name]) for name in usages}
    )


def sparse(plan: Plan) -> None:
    """Work should follow posts, and not the time that they cover."""
    posts = plan.size(MINUTES_A_YEAR)
    files = {"dense": plan.corpus.scaled(posts), "one a minute": plan.corpus.scaled(posts, WINDOW // 60)}
    commands = {"`stories`": STORIES, "`detect`": DETECT}
    runs = {f"{name}, {pace}": [*command, file] for name, command in commands.items() for pace, file in files.items()}
    usages = plan.medians({name: partial(run, command) for name, command in runs.items()})
    table("A year of posts at one a minute", COLUMNS, {name: cells(posts, usage) for name, usage in usages.items()})
