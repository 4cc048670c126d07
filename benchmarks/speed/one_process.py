"""`upwell detect`: its start-up, its speed against DuckDB and Counter, and how it grows with its input."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.data import CACHE, WINDOW, count_lines
from benchmarks.speed.measure import run
from benchmarks.speed.plan import COLUMNS, DETECT, UPWELL, Plan, cells, comparison, stopwords_file, table


def peer(name: str, posts: Path, *flags: str, folder: Path = CACHE) -> list[object]:
    return [sys.executable, "-m", f"benchmarks.peers.{name}", posts, stopwords_file(folder), WINDOW, *flags]


def startup(plan: Plan) -> None:
    few = plan.corpus.scaled(1000, 200)
    commands = {"`upwell --help`": [*UPWELL, "--help"], "`detect` on 1,000 posts": [*DETECT, few]}
    usages = plan.medians({name: partial(run, command) for name, command in commands.items()})
    rows = {
        name: [f"{usage.seconds:.2f}", f"{usage.cpu:.2f}", f"{usage.megabytes:.0f}"] for name, usage in usages.items()
    }
    table("Start-up", ["Seconds", "CPU s", "Memory MB"], rows)


def against_peers(plan: Plan, size: int = 0) -> None:
    """On the real posts, or on `size` scaled ones."""
    posts = plan.scaled(size) if size else plan.real()
    commands = {
        "Upwell": [*DETECT, posts],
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
