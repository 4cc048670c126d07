"""The speed benchmark is only as good as its inputs, and as its peers' answers."""

import json

import polars as pl
import pytest

from benchmarks import data
from benchmarks.speed.measure import run
from benchmarks.speed.one_process import peer
from upwell.live.demo_stream import demo_batches


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(data, "CACHE", tmp_path / "cache")
    posts = pl.concat(batch.posts for batch in demo_batches(minutes=30)).head(3000)
    posts.with_columns(text=pl.format("@name{} {}", pl.int_range(pl.len()), "text")).write_ndjson(tmp_path / "a.jsonl")
    return data.Corpus([tmp_path])


def test_scaled_posts_are_distinct_evenly_paced_and_keep_bringing_new_words(corpus):
    posts = pl.read_ndjson(corpus.scaled(20_000, per_window=1000))
    assert len(posts) == posts["text"].n_unique() == posts["id"].n_unique() == 20_000
    windows = posts["created_at"].str.to_datetime("%+").dt.truncate("5m")
    assert windows.is_sorted()
    assert set(windows.unique_counts()) == {1000}
    half, whole = (posts["text"][:size].str.split(" ").explode().n_unique() for size in (10_000, 20_000))
    assert whole > 1.5 * half


def test_the_peers_agree(corpus, tmp_path):
    posts, answers = corpus.scaled(3000, per_window=1000), []
    for name in ("counter", "duck"):
        run(peer(name, posts, "--detect", folder=tmp_path), tmp_path / name)
        answers.append([json.loads(line) for line in (tmp_path / name).read_text().splitlines()])

    assert [len(window["top"]) for window in answers[1]] == [0, 10, 10]
    for counter, duck in zip(*answers, strict=True):
        assert counter["start"] == duck["start"]
        assert counter["top"] == duck["top"]
