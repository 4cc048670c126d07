"""What docs/subscribing.md tells subscribers."""

import json
import re
import shlex
import subprocess
import sys
from datetime import timedelta

import jsonschema
import polars as pl
import pytest

from tests.support.in_process import run
from tests.support.outputs import publish, told, with_output_topics
from tests.support.programs import ROOT, program
from upwell.live.demo_stream import START, demo_batches
from upwell.relations.daily_counts import count_days
from upwell.relations.pairs import related_pairs
from upwell.relations.recent import RecentDays
from upwell.schemas import schema_files
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.relating import Relating
from upwell.stages.pipeline import detect

SCHEMAS = ROOT / "docs/schemas"


def validate(topic, messages):
    schema = json.loads((SCHEMAS / f"{topic}.schema.json").read_text())
    for definition in schema["$defs"].values():
        definition["additionalProperties"] = False  # So that an undocumented field fails too.
    validator = jsonschema.Draft202012Validator(schema)
    for message in messages:
        validator.validate(json.loads(json.dumps(message)))


def example(language, kafka):
    code = re.search(f"```{language}\n(.*?)```", (ROOT / "docs/subscribing.md").read_text(), re.DOTALL)[1]
    code = code.replace("127.0.0.1:9092", ",".join(kafka.kafka_brokers))
    return code.replace("upwell.stories", kafka.named("stories"))


def test_the_schemas_are_current():
    published = {path.name: path.read_text() for path in SCHEMAS.iterdir()}
    assert published == schema_files(), "run: python -m upwell.schemas docs/schemas"


@pytest.mark.parametrize("ranking", [Ranking(per_language=True), Ranking(score="paper")])
def test_real_windows_fit_their_schema(ranking):
    windows = list(detect(demo_batches(minutes=60), ranking, Filtering(), WordLists()))
    assert any(message["bursts" if ranking.score == "paper" else "stories"] for message in windows)
    validate("bursts", windows)


def test_real_stories_fit_their_schema_and_a_deleted_post_leaves_the_report(tmp_path):
    posts, report = tmp_path / "posts.jsonl", tmp_path / "run.html"
    pl.concat(batch.posts for batch in demo_batches(minutes=50)).write_ndjson(posts)
    quoted = json.loads(run("stories", posts, "--format", "jsonl", "--report", report).stdout.splitlines()[0])[
        "examples"
    ][0]
    assert f'"author":"{quoted["author"]}"' in report.read_text()

    with posts.open("a") as file:
        print(json.dumps({"action": "withdraw post", "id": quoted["id"]}), file=file)
    messages = list(map(json.loads, run("stories", posts, "--format", "jsonl", "--report", report).stdout.splitlines()))
    assert any("revision" in message for message in messages)
    assert f'"author":"{quoted["author"]}"' not in report.read_text()
    validate("stories", messages)


def test_real_relations_fit_their_schema():
    recent = RecentDays(30)
    batches = (batch for day in range(14) for batch in demo_batches(START + timedelta(days=day), minutes=3))
    for day in count_days(batches, Filtering(), WordLists()):
        recent.add(day)
    relations = related_pairs(recent, Relating())
    assert relations
    validate("relations", relations[:100])


def test_the_python_and_kcat_examples_run(brokers):
    kafka = with_output_topics(brokers)
    messages = [told("fire"), told("fire"), told("fire", revision=1), told("fire", 2, "ended"), told("vote")]
    publish(kafka, *messages)

    kcat = [program("kcat"), *shlex.split(example("sh", kafka))[1:]]
    assert list(map(json.loads, subprocess.check_output(kcat).splitlines())) == messages

    with subprocess.Popen(
        [sys.executable, "-c", example("python", kafka)], stdout=subprocess.PIPE, text=True
    ) as reader:
        try:
            printed = [reader.stdout.readline().split(" ", 1)[1] for _ in range(2)]
        finally:
            reader.kill()
    assert printed == ["fire\n", "vote\n"]
