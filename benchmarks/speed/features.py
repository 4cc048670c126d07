"""What each feature costs through the command, the API and Kafka, on a small input and on one ten times as large."""

import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import orjson
import polars as pl
from xlsxwriter import Workbook

from benchmarks.data import count_lines
from benchmarks.speed.broker import unique_name
from benchmarks.speed.measure import Usage, run
from benchmarks.speed.plan import COLUMNS, STORIES, UPWELL, Plan, cells, table
from tests.support.broker import Cluster
from upwell.model.posts import WITHDRAW_POST
from upwell.model.windows import DAY

SIZES = 100_000, 1_000_000
TERM = "people"  # A common word, which is the most work.
WITHDRAWN = 100  # One post in so many.
DAYS, POSTS_A_TERM = 30, 200  # For groups of related terms, whose number then grows with the input.


class Inputs(NamedTuple):
    """One size of input, in each form that a feature needs."""

    posts: Path
    with_withdrawals: Path
    workbook: Path
    month: Path
    terms: int


def on_files(plan: Plan) -> None:
    rows = {}
    for number, size in enumerate([SIZES[0] // 20, *SIZES]):  # The first only compiles each feature's kernels.
        with tempfile.TemporaryDirectory() as folder:
            inputs, state = _inputs(plan, size, Path(folder)), Path(folder, "state")
            commands = _commands(inputs, state) | _api_calls(inputs, state)
            usages = plan.medians({name: partial(_afresh, command, state) for name, command in commands.items()})
        if number:
            rows |= _rows(inputs, usages)
    table("Features, start-up included", COLUMNS, dict(sorted(rows.items())))


def on_kafka(plan: Plan) -> None:
    rows = {}
    with Cluster() as cluster:
        for number, size in enumerate([SIZES[0] // 20, *SIZES]):
            with tempfile.TemporaryDirectory() as folder:
                inputs = _inputs(plan, size, Path(folder))
                usages = _through_kafka(plan, inputs, ["--kafka-brokers", cluster.bootstrap])
            if number:
                rows |= _rows(inputs, usages)
    table("Features on Kafka, start-up included", COLUMNS, dict(sorted(rows.items())))


def _commands(inputs: Inputs, state: Path) -> dict[str, list[object]]:
    return {
        "`stories`": [*STORIES, inputs.posts],
        "`stories --summary`": [*STORIES, "--summary", inputs.posts],
        "`stories --state`": [*STORIES, "--state", state, inputs.posts],
        "`stories`, 1% withdrawn": [*STORIES, inputs.with_withdrawals],
        "`stories`, .xlsx": [*STORIES, inputs.workbook],
        "`explain`": [*UPWELL, "explain", TERM, inputs.posts],
        "`relate`, with groups": [*UPWELL, "relate", "--terms", inputs.terms, inputs.month],
    }


def _api_calls(inputs: Inputs, state: Path) -> dict[str, list[object]]:
    calls = {
        "`find_stories`": ("upwell.find_stories(file)", inputs.posts),
        "`find_stories`, summary": ("upwell.find_stories(file, summary=True)", inputs.posts),
        "`Detector`, saved": (f"own = upwell.Detector(); own.update(file); own.save({str(state)!r})", inputs.posts),
        "`find_stories`, 1% withdrawn": ("upwell.find_stories(file)", inputs.with_withdrawals),
        "`find_stories`, .xlsx": ("upwell.find_stories(file)", inputs.workbook),
        "`upwell.explain`": (f"upwell.explain({TERM!r}, file)", inputs.posts),
        "`find_related`, with groups": (f"upwell.find_related(file, terms={inputs.terms})", inputs.month),
    }
    program = "import sys, upwell; file = sys.argv[1]; "
    return {name: [sys.executable, "-c", program + call, file] for name, (call, file) in calls.items()}


def _through_kafka(plan: Plan, inputs: Inputs, brokers: list[str]) -> dict[str, Usage]:
    def serve(*arguments: object, prefix: str = "") -> Usage:
        own = ["--topic-prefix", prefix or unique_name()]
        return run([*UPWELL, "serve", "all", "--exit-when-done", *brokers, *own, *arguments])

    served = serve(inputs.posts, prefix=(prefix := unique_name()))
    flags = [*brokers, "--topic-prefix", prefix]
    cases = {
        "`serve all`, 1% withdrawn": partial(serve, inputs.with_withdrawals),
        "`serve all`, .xlsx": partial(serve, inputs.workbook),
        "`serve all`, a month with groups": partial(serve, "--terms", inputs.terms, inputs.month),
        "`explain`, afterwards": partial(run, [*UPWELL, "explain", TERM, *flags]),
        "`withdraw`, afterwards": partial(run, [*UPWELL, "withdraw", "author", "someone", *flags]),
    }
    return {"`serve all`": served} | plan.medians(cases)


def _rows(inputs: Inputs, usages: dict[str, Usage]) -> dict[str, list[str]]:
    posts = count_lines(inputs.posts)
    return {f"{name}, {posts:,}": cells(posts, usage) for name, usage in usages.items()}


def _afresh(command: Sequence[object], state: Path) -> Usage:
    state.unlink(missing_ok=True)
    return run(command)


def _inputs(plan: Plan, size: int, folder: Path) -> Inputs:
    posts, workbook = plan.scaled(size), folder / "posts.xlsx"
    with Workbook(workbook, {"strings_to_urls": False, "strings_to_formulas": False}) as book:
        pl.read_ndjson(posts, infer_schema_length=None).write_excel(book)
    month, terms = plan.scaled(size, size // DAYS + 1, DAY), max(plan.size(size) // POSTS_A_TERM, 10)
    return Inputs(posts, _with_withdrawals(posts, folder / "posts.jsonl"), workbook, month, terms)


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
