"""What a run was asked for, and the tables that it prints."""

import json
import os
import re
import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from benchmarks.data import CACHE, PER_WINDOW, WINDOW, Corpus
from benchmarks.speed.measure import Usage, run
from upwell.text.stopwords import built_in_stopwords

UPWELL = [sys.executable, "-m", "upwell_services"]
DETECT = [*UPWELL, "detect", "--format", "jsonl"]
STORIES = [*UPWELL, "stories", "--format", "jsonl"]
RELEASE = "Earlier release"
COLUMNS = ["Posts", "Seconds", "Posts/s", "CPU s", "Memory MB"]


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    repeats: int = 1
    scale: float = 1.0
    only: str = ""
    windows: int = 1
    release: Path | None = None

    def programs(self) -> dict[str, list[str]]:
        """The `upwell` command of this tree, and of the earlier release's if one was given."""
        if self.release is None:
            return {"Upwell": UPWELL}
        source = os.pathsep.join(str(self.release.resolve() / folder) for folder in ("shared", "services"))
        return {"Upwell": UPWELL, RELEASE: ["env", f"PYTHONPATH={source}", *UPWELL]}

    def size(self, posts: int) -> int:
        return max(1, round(posts * self.scale))

    def real(self, share: float = 1.0) -> Path:
        """The real posts, 20,000 to a window. A share of them fills as many windows, each thinner."""
        return self.corpus.real(share * self.scale)

    def scaled(self, posts: int, per_window: int = PER_WINDOW, window: int = WINDOW, pattern: str = "") -> Path:
        return Corpus(self.corpus.files, pattern).scaled(self.size(posts), self.size(per_window), window)

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name, re.IGNORECASE))

    def medians(self, rows: Mapping[str, Callable[[], Usage]]) -> dict[str, Usage]:
        """Rows take turns, so that a slow spell of the machine falls on all of them."""
        for program in self.programs().values():
            _warm_up(*program)
        runs: dict[str, list[Usage]] = {name: [] for name in rows if self.wants(name)}
        for _ in range(self.repeats):
            for name, usages in runs.items():
                usages.append(rows[name]())
                print(f"{name}: {usages[-1].seconds:.2f} s", file=sys.stderr)
        return {
            name: Usage(*map(statistics.median, zip(*map(astuple, usages), strict=True)))
            for name, usages in runs.items()
        }


@cache
def _warm_up(*program: str) -> None:
    """The first run after an install compiles the kernels."""
    run([*program, "detect", "--source", "demo"])


def stopwords_file(folder: Path = CACHE) -> Path:
    """Upwell's own lists, for the peers."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stopwords.json").write_text(json.dumps(built_in_stopwords()))
    return folder / "stopwords.json"


def cells(posts: int, usage: Usage) -> list[str]:
    """The values of `COLUMNS`."""
    rate = posts / usage.seconds
    return [f"{posts:,}", f"{usage.seconds:.2f}", f"{rate:,.0f}", f"{usage.cpu:.1f}", f"{usage.megabytes:,.0f}"]


def table(title: str, columns: list[str], rows: Mapping[str, list[str]]) -> None:
    lines = [["", *columns], ["---", *["---:"] * len(columns)], *([name, *row] for name, row in rows.items())]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def comparison(title: str, posts: Mapping[str, int], usages: Mapping[str, Usage]) -> None:
    """A table with each row's speed set against Upwell's."""
    rates = {name: posts[name] / usage.seconds for name, usage in usages.items()}
    leads = {name: f"{rates['Upwell'] / rate:,.1f}x" if "Upwell" in rates else "" for name, rate in rates.items()}
    table(
        title, [*COLUMNS, "Upwell's lead"], {name: [*cells(posts[name], usages[name]), leads[name]] for name in rates}
    )
