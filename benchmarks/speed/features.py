"""What each feature costs, on a small input and on one ten times as large."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import orjson

from benchmarks.data import count_lines
from benchmarks.speed.broker import unique_name
from benchmarks.speed.measure import Usage, run
from benchmarks.speed.plan import COLUMNS, STORIES, UPWELL, Plan, cells, table
from tests.support.broker import Cluster
from upwell.model.posts import WITHDRAW_POST

SIZES = 200_000, 2_000_000
TERM = "people"  # A common word, which is the most work.
WITHDRAWN = 100  # One post in so many.


def on_files(plan: Plan) -> None:
    rows = {}
    for size in SIZES:
        file = plan.scaled(size)
        with tempfile.TemporaryDirectory() as folder:
            cases = {
                "`stories`": partial(run, [*STORIES, file]),
                "`stories --summary`": partial(run, [*STORIES, "--summary", file]),
                "`stories --state`": partial(_with_new_state, [*STORIES, file], Path(folder, "state")),
                "`stories`, 1% withdrawn": partial(
                    run, [*STORIES, _with_withdrawals(file, Path(folder, "posts.jsonl"))]
                ),
                "`explain`": partial(run, [*UPWELL, "explain", TERM, file]),
            }
            run([*UPWELL, "explain", TERM, plan.corpus.scaled(1000, 200)])  # It has kernels of its own to compile.
            usages = plan.medians(cases)
        rows |= {f"{name}, {plan.size(size):,}": cells(count_lines(file), usage) for name, usage in usages.items()}
    table("Features, start-up included", COLUMNS, rows)


def on_kafka(plan: Plan) -> None:
    rows = {}
    with Cluster() as cluster:
        for size in SIZES:
            flags = ["--kafka-brokers", cluster.bootstrap, "--topic-prefix", unique_name()]
            run([*UPWELL, "serve", "all", file := plan.scaled(size), "--exit-when-done", *flags])
            usages = plan.medians({"`explain`": partial(run, [*UPWELL, "explain", TERM, *flags])})
            rows |= {f"{name}, {plan.size(size):,}": cells(count_lines(file), usage) for name, usage in usages.items()}
    table("Asking a pipeline that has taken so many posts, start-up included", COLUMNS, rows)


def _with_new_state(command: Sequence[object], state: Path) -> Usage:
    state.unlink(missing_ok=True)
    return run([*command, "--state", state])


def _with_withdrawals(source: Path, target: Path) -> Path:
    """The same posts. Now and then one is withdrawn, some time after it was posted."""
    with source.open("rb") as lines, target.open("wb") as file:
        earlier = None
        for number, line in enumerate(lines):
            file.write(line)
            if number % WITHDRAWN == 0:
                post = orjson.loads(line)
                if earlier:
                    action = {"action": WITHDRAW_POST, "id": earlier["id"], "created_at": post["created_at"]}
                    file.write(orjson.dumps(action, option=orjson.OPT_APPEND_NEWLINE))
                earlier = post
    return target
