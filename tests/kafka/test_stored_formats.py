"""What earlier releases left in Kafka can still be read, and work goes on from it."""

import gzip

import msgspec
import orjson
import pytest

from tests.kafka.samples import FOLDER, JSON_KINDS, KINDS, RANKING, samples
from upwell.model import wire
from upwell.model.messages import Window
from upwell.settings.detection import Filtering
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter
from upwell.stages.merge import Merge
from upwell.stages.sequence import Sequencer
from upwell.stages.shard import Shard
from upwell.text.tokenised_span import tokenise_span

pytestmark = pytest.mark.parametrize("folder", sorted(FOLDER.iterdir()), ids=lambda folder: folder.name)


def test_every_format_has_a_sample_that_is_read(folder):
    written_now = samples()
    assert {file.name for file in folder.iterdir()} == written_now.keys()
    for name, kind in (JSON_KINDS | {"bursts": Window}).items():
        assert msgspec.json.decode((folder / f"{name}.json").read_bytes(), type=kind)
    assert orjson.loads((folder / "dead.json").read_bytes()).keys() <= orjson.loads(written_now["dead.json"]).keys()


def test_each_stage_goes_on_from_its_stored_state_and_input(folder):
    stored = {
        name: wire.decode(kind, gzip.decompress((folder / f"{name}.bin.gz").read_bytes()))
        for name, kind in KINDS.items()
    }
    window = orjson.loads((folder / "bursts.json").read_bytes())

    assert Sequencer(60, stored["listener-state"].sequence).open_from == 22 * 60
    assert dict(Filter(Filtering()).clean(stored["posts"]).posts.schema) == dict(stored["clean"].posts.schema)
    candidates = Shard(RANKING, stored["changelog"].counts).rank([stored["bags"]])
    assert candidates.rows.schema == stored["candidates"].rows.schema and len(candidates.rows)

    tokenised, merge_state = tokenise_span([stored["clean"]]), stored["merge-state"]
    [published] = Merge(RANKING, merge_state.stories).publish([stored["candidates"]], tokenised)
    assert (published["id"], published["posts"]) == (window["id"], window["posts"])
    assert [(story["id"], story["state"]) for story in published["stories"]] == [
        (window["stories"][0]["id"], "ongoing")
    ]

    days = DayCounter(60, merge_state.day)
    days.add(tokenised)
    assert days.state.posts == merge_state.day.posts + window["posts"]
    assert stored["daily"].terms.columns == ["key", "term", "count"]
