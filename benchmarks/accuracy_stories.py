"""Measures story alerts: `python -m benchmarks.accuracy_stories --data PATH --judge SCRIPT`.

PATH holds `labelled/`, `streams/` and `daily/`. SCRIPT mixes labelled posts with chatter and scores alerts against
labels and onsets; docs/accuracy.md describes both.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

LABELLED = ["events2012_en", "events2018_fr"]
CHATTER = "daily/london_covid_2020_en.jsonl.gz"
WITH_ONSETS = ["chelsea_arsenal_2015", "mancity_newcastle_2015", "quake_ecuador_2016", "quake_nicaragua_2016"]
OTHERS = ["quake_unfelt_2016", "crisislex_boston_2013", "pheme_sydneysiege_2014"]


def python(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def tell(posts: Path, alerts: Path) -> Path:
    alerts.write_text(python("-m", "upwell_services", "stories", posts, "--format", "jsonl"), encoding="utf-8")
    return alerts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--judge", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, alerts = Path(folder), Path(folder, "alerts.jsonl")
        for name in LABELLED:
            for seed in given.seeds:
                events = given.data / f"labelled/{name}.jsonl.gz"
                python(given.judge, "mix", events, given.data / CHATTER, scratch, "--seed", seed)
                scores = python(given.judge, "labelled", tell(scratch / "posts.jsonl", alerts), scratch / "truth.json")
                print(name, seed, scores, end="", flush=True)
        for name in WITH_ONSETS:
            tell(given.data / f"streams/{name}.jsonl.gz", alerts)
            print(name, python(given.judge, "onsets", alerts, given.data / f"streams/{name}.onsets.json"), end="")
        for name in OTHERS:
            lines = tell(given.data / f"streams/{name}.jsonl.gz", alerts).read_text(encoding="utf-8").split("\n")
            print(name, python(given.judge, "noise", alerts), end="")
            for message in map(json.loads, filter(None, lines[:4])):
                print("   ", message["at"], message["state"], message["title"], flush=True)


if __name__ == "__main__":
    main()
