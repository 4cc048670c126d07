"""What each release has stored can still be read, and work goes on from it."""

import gzip

import msgspec
import orjson
import pytest

import upwell
from tests.kafka.samples import FIRST_RELEASE, FOLDER, JSON_KINDS, KINDS, RANKING, THIS_RELEASE, sample_posts, samples
from upwell.explaining.history import counts_in
from upwell.explaining.term import Term
from upwell.model import wire
from upwell.settings.detection import Filtering
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter
from upwell.stages.merge import Merge
from upwell.stages.sequence import Sequencer
from upwell.stages.shard import Shard

RELEASES = sorted(FOLDER.iterdir())
LATER_RELEASES = [folder for folder in RELEASES if folder != FIRST_RELEASE]


def each_of(folders):
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: folder.name)


def stored_in(folder):
    files = {file.name.removesuffix(".bin.gz"): file for file in folder.glob("*.bin.gz")}
    stored = {name: wire.decode(KINDS[name], gzip.decompress(file.read_bytes())) for name, file in files.items()}
    for file in folder.glob("*.json"):
        stored[file.stem] = msgspec.json.decode(file.read_bytes(), type=JSON_KINDS[file.stem])
    return stored


def test_every_format_has_a_sample():
    written_now = samples()
    assert {file.name for file in THIS_RELEASE.iterdir()} == written_now.keys()
    for folder in RELEASES:
        assert stored_in(folder)["dead"].keys() <= orjson.loads(written_now["dead.json"]).keys()


@each_of(RELEASES)
def test_each_stage_goes_on_from_its_stored_state_and_input(folder):
    stored = stored_in(folder)
    window, snapshot = stored["bursts"], stored["merge-state"]

    assert Sequencer(60, stored["listener-state"].sequence).open_from == 22 * 60
    assert stored["clean"].posts.schema.items() <= Filter(Filtering()).clean(stored["posts"]).posts.schema.items()
    counts = stored["changelog" if folder == FIRST_RELEASE else "shard-state"].counts
    candidates = Shard(RANKING, counts).rank([stored["bags"]])
    assert candidates.rows.schema == stored["candidates"].rows.schema and len(candidates.rows)

    merge = Merge(RANKING, snapshot.stories)
    merge.tell(read := merge.read(stored["clean"]))
    merge.hold(read)
    [published] = merge.close(merge.list_keywords([stored["candidates"]]))
    assert (published["id"], published["posts"]) == (window["id"], window["posts"])
    assert published["bursts"][0]["keyword"] == window["bursts"][0]["keyword"]
    # The first release's stories were of another kind, so they are ended.
    [open_story] = [story for story in window["stories"] if story["state"] == "ongoing"]
    story = open_story["id"], "ended" if folder == FIRST_RELEASE else "ongoing"
    assert story in [(story["id"], story["state"]) for story in published["stories"]]

    days = DayCounter(60, snapshot.day)
    days.take(stored["clean"])
    assert days.state.posts == snapshot.day.posts + window["posts"]
    assert {"key", "term", "count"} <= set(stored["daily"].terms.columns)


@each_of(LATER_RELEASES)
def test_a_history_block_has_the_listed_keywords(folder):
    stored = stored_in(folder)
    burst, block = stored["bursts"]["bursts"][0], (folder / "history-block.parquet").read_bytes()
    [count] = counts_in(stored["history-label"], block, list(Term(burst["keyword"]).variants))
    assert count.voices >= burst["count"]


@each_of(LATER_RELEASES)
def test_a_state_file_goes_on_in_the_middle_of_its_window(folder, tmp_path):
    (tmp_path / "state").write_bytes(gzip.decompress((folder / "state-file.bin.gz").read_bytes()))
    later = sample_posts(60 * 21 + 30, 60 * 22 + 10)
    [window] = upwell.Detector.load(tmp_path / "state").update(later).windows
    assert window["window_start"] == "1970-01-01T00:21:00Z" and window["bursts"]
    assert window["posts"] > (later["created_at"].dt.minute() == 21).sum()
