import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from tests.support.streams import Stream
from upwell.explaining import history
from upwell.explaining.from_posts import explain
from upwell.explaining.history import Count, blocks_of, counts_in
from upwell.explaining.reasons import REASONS
from upwell.model.errors import UpwellError
from upwell.scoring.scored import SCORED
from upwell_services.cli.explain import explain as command


@pytest.fixture(scope="module")
def stream():
    stream = Stream(minutes=16)
    for minute in range(16):
        stream.event(minute, "the rain", posts={8: 32, 9: 12}.get(minute, 20))
    stream.event(10, "big eruption", posts=60)
    stream.event(10, "landslide", posts=15)
    stream.event(11, "whisper", posts=3)
    stream.event(12, "scam", posts=30)
    for _ in range(40):
        stream.post(13, "Everyone must support the glorious Quillon plan")
    for number in range(60):
        stream.post(14, f"Claim your MoonBux bonus before the vault shuts forever q{number}z")
    return stream


@pytest.mark.parametrize(
    ("term", "minute", "reason"),
    [
        ("Big Eruption", 10, "listed"),
        ("eruption", 10, "in a phrase"),
        ("eruption", 9, "not used"),
        ("landslide", 10, "below the top"),
        ("rain", 0, "no baseline"),
        ("rain", 8, "under the threshold"),
        ("rain", 9, "no rise"),
        ("the rain", 8, "stopword"),
        ("whisper", 11, "too few voices"),
        ("scam", 12, "blocked"),
        ("Quillon", 13, "copies"),
        ("MoonBux", 14, "copies"),
    ],
)
def test_each_reason(stream, tmp_path, term, minute, reason):
    (tmp_path / "blocked").write_text("scam\n")
    found = explain(term, stream.frame(), window="1m", top=1, blocklist=tmp_path / "blocked")
    assert len(found) == 16 and set(found["reason"]) <= REASONS.keys()
    assert found["reason"][minute] == reason


def test_a_habit_is_named():
    stream = Stream(minutes=190, posts=30)
    for minute in (5, 65, 125, 185):
        stream.event(minute, "chime", posts=20)
    used = explain("chime", stream.frame(), window="1m").filter(pl.col("posts") > 0)
    assert used["reason"].to_list() == ["listed", "listed", "listed", "habit"]


@pytest.mark.parametrize(("score", "term"), [("surprise", "big eruption"), ("paper", "rain")])
def test_the_figures_are_those_of_the_lists(stream, score, term):
    windows = stream.detect(score=score, top=0)
    listed = [b for window in windows for b in window["bursts"] if b["keyword"] == term]
    found = explain(term, stream.frame(), window="1m", score=score, top=0).filter(reason="listed")
    assert found["rank", "voices", "expected", "score"].rows() == [
        (b["rank"], b["count"], b["expected"], b["score"]) for b in listed
    ]
    assert listed


def test_the_story_is_named(stream):
    [story] = [s for s in stream.detect()[10]["stories"] if "eruption" in " ".join(s["keywords"])]
    assert explain("eruption", stream.frame(), window="1m")["story", "story_title"].row(10) == (
        story["id"],
        story["title"],
    )


@pytest.mark.parametrize(("term", "said"), [("!!!", "no word"), ("one two three four", "at most 3 words")])
def test_what_can_be_no_keyword_is_refused(stream, term, said):
    with pytest.raises(UpwellError, match=said):
        explain(term, stream.frame())


def test_the_command_prints_a_chart_and_rows(stream, tmp_path):
    def printed(*arguments):
        result = CliRunner().invoke(command, [*arguments, stream.write(tmp_path / "posts.jsonl"), "--window", "1m"])
        assert result.exit_code == 0, result.exception
        return result.stdout

    chart = printed("eruption")
    assert "listed in 1 of 16 windows, first at 2024-03-01 12:10:00" in chart and "█" * 30 in chart
    assert "12:11:00 UTC, its best window, too few people used it" in printed("whisper", "--format", "table")
    rows = list(map(json.loads, printed("whisper", "--format", "jsonl").splitlines()))
    assert (rows[11]["window_start"], rows[11]["voices"]) == ("2024-03-01T12:11:00Z", 3)


def test_history_blocks_give_back_each_keyword(monkeypatch):
    monkeypatch.setattr(history, "BLOCK_ROWS", 7)
    keys = np.sort(np.random.default_rng(1).integers(1, 2**53, 30, np.uint64) << np.uint64(11))
    rows = np.zeros(30, SCORED)
    rows["entry"], rows["count"], rows["expected"] = keys + np.uint64(677), np.arange(3, 33), [np.nan, *[12.34] * 29]
    blocks = list(blocks_of(0, 5, rows))
    found = [[count for block in blocks for count in counts_in(*block, [key])] for key in [*keys.tolist(), 2**63]]
    assert found == [[Count(3, None, 0.0)], *([Count(voices, 12.3, 0.0)] for voices in range(4, 33)), []]
    with pytest.raises(ValueError):
        counts_in(blocks[0][0], b"junk", [int(keys[0])])
