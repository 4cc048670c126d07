"""Measures how well bursts are found: `python -m benchmarks.accuracy --data PATH --judge SCRIPT`.

PATH holds `streams/`, `daily/` and `langid/`. SCRIPT plants events in a stream, runs five published formulas and scores
a run against labels; docs/accuracy.md describes both.
"""

import argparse
import importlib.util
import io
import json
import tempfile
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from statistics import mean
from types import ModuleType, SimpleNamespace
from typing import Any

import polars as pl

from benchmarks.accuracy_lda import overlap_with_lda
from upwell.model.messages import Window
from upwell.reading import read_in_order
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.reading import Reading
from upwell.stages.pipeline import detect
from upwell.text.copies import bare_texts
from upwell.text.languages import UNWANTED, languages_of

MATCHES = ["streams/chelsea_arsenal_2015", "streams/mancity_newcastle_2015"]
BOSTON = "streams/crisislex_boston_2013"
BACKGROUNDS = [*MATCHES, "streams/sample_2019", BOSTON, "daily/congress_2021_2022_en"]


def run(path: Path, window: int = 60, score: str = "surprise") -> list[Window]:
    return list(
        detect(read_in_order([str(path)], Reading()), Ranking(window=window, score=score), Filtering(), WordLists())
    )


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def new_stories(windows: Iterable[Window]) -> int:
    return sum(story["state"] == "new" for window in windows for story in window["stories"])


class Judge:
    """The scoring script, called in this process so that its five formulas share one count of a stream."""

    def __init__(self, script: Path, scratch: Path) -> None:
        spec = importlib.util.spec_from_file_location("judge", script)
        assert spec is not None and spec.loader is not None
        self.script: ModuleType = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.script)
        self.scratch = scratch

    def _call(self, command: str, **arguments: object) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            getattr(self.script, command)(SimpleNamespace(**arguments))
        return printed.getvalue()

    def plant(self, background: Path, seed: int) -> tuple[Path, Path]:
        self._call("plant", stream=background, dir=self.scratch, seed=seed)
        return self.scratch / "posts.jsonl", self.scratch / "truth.json"

    def score(self, lines: str, truth: Path, tuned: bool = False) -> Any:
        (self.scratch / "bursts.jsonl").write_text(lines)
        return json.loads(self._call("score", bursts=self.scratch / "bursts.jsonl", truth=truth, tuned=tuned))

    def score_windows(self, windows: list[Window], truth: Path) -> Any:
        return self.score("\n".join(map(json.dumps, windows)), truth)

    def score_peers(self, posts: Path, truth: Path, tuned: bool) -> dict[str, Any]:
        count = self.script.count_windows
        counted = cache(lambda: list(count(self.script.read(posts), 60)))
        vars(self.script)["count_windows"] = lambda *_: counted()
        try:
            runs = {name: self._call("peer", name=name, stream=posts, window=60) for name in self.script.PEERS}
        finally:
            vars(self.script)["count_windows"] = count
        return {name: self.score(lines, truth, tuned) for name, lines in runs.items()}


def planted(data: Path, judge: Judge, seeds: list[int]) -> None:
    heading("Background", "Seed", "Upwell F1", "Best peer", "Its F1", "Share of its error")
    ours, theirs = [], []
    for background in BACKGROUNDS:
        for seed in seeds:
            posts, truth = judge.plant(data / f"{background}.jsonl.gz", seed)
            peers = {name: result["f1"] for name, result in judge.score_peers(posts, truth, tuned=True).items()}
            best = max(peers, key=peers.__getitem__)
            ours.append(judge.score_windows(run(posts), truth)["f1"])
            theirs.append(peers[best])
            row(Path(background).name, seed, ours[-1], best, theirs[-1], (1 - ours[-1]) / (1 - theirs[-1]))
    row("Mean", "", mean(ours), "", mean(theirs), (1 - mean(ours)) / (1 - mean(theirs)))


def labelled(data: Path, judge: Judge) -> None:
    heading("Match", "Events", "Surprise", "Paper's score", "Peers", "New stories an hour")
    for match in MATCHES:
        posts, truth = data / f"{match}.jsonl.gz", data / f"{match}.truth.json"
        windows = run(posts)
        result, paper = judge.score_windows(windows, truth), judge.score_windows(run(posts, score="paper"), truth)
        peers = ", ".join(f"{name} {r['found']}" for name, r in judge.score_peers(posts, truth, tuned=False).items())
        rate = round(60 * new_stories(windows) / len(windows))
        row(Path(match).name, result["events"], result["found"], paper["found"], peers, rate)
    hours = run(data / f"{BOSTON}.jsonl.gz", 3600)
    first_full = [hour["window_start"] for hour in hours].index("2013-04-15T19:00:00Z")
    listed = [(burst["keyword"], burst["score"]) for burst in hours[first_full]["bursts"]]
    print(f"\nBoston: {new_stories(hours[:first_full])} stories before the bombing's first full hour, then {listed}")


def lda(data: Path) -> None:
    heading("Match", "Score", "Windows with keywords", "Overlap with 10 topics", "Overlap with 100 topics")
    for match in MATCHES:
        path = data / f"{match}.jsonl.gz"
        posts = pl.concat(batch.posts for batch in read_in_order([str(path)], Reading()))
        runs = {score: run(path, 300, score) for score in ("paper", "surprise")}
        few, many = (overlap_with_lda(posts, runs, topics) for topics in (10, 100))
        for score in runs:
            row(Path(match).name, score, len(few[score]), mean(few[score]), mean(many[score]))


def languages(data: Path) -> None:
    heading("Set", "--languages", "Posts in it", "Of those, kept", "Of the others, kept")
    for path in sorted((data / "langid").glob("*.jsonl.gz")):
        posts = pl.read_ndjson(path).with_columns(pl.col("lang").str.strip_suffix("-Latn"))
        posts = posts.filter(pl.col("lang").str.contains("^(..|not-en|other)$"))  # Not mixed or ambiguous.
        bare, no_tags = bare_texts(posts["text"]), posts["lang"].clear(len(posts))
        for code in sorted(code for code in posts["lang"].unique() if len(code) == 2):
            kept, own = languages_of(no_tags, bare, Filtering((code,))) != UNWANTED, (posts["lang"] == code).to_numpy()
            row(path.name.split(".")[0], code, own.sum(), float(kept[own].mean()), float(kept[~own].mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--judge", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        judge = Judge(arguments.judge, Path(scratch))
        labelled(arguments.data, judge)
        planted(arguments.data, judge, arguments.seeds)
    languages(arguments.data)
    lda(arguments.data)


if __name__ == "__main__":
    main()
