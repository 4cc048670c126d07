"""No result depends on batches, lanes or shards, nor on a stage being stored and restored."""

import random
from collections import Counter

import polars as pl
import pytest

from tests.support.streams import NOON, Stream, all_keywords, detect
from upwell.live.demo_stream import demo_batches
from upwell.model import wire
from upwell.model.posts import Batch
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages import daily
from upwell.stages.bags import split_by_keyword
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter, split_by_author
from upwell.stages.merge import Merge
from upwell.stages.pack import pack
from upwell.stages.pipeline import count_days
from upwell.stages.sequence import Sequencer, split_by_text
from upwell.stages.shard import Shard
from upwell.text.tokenised_span import tokenise_span


def sent(message):
    kind = wire.tagged(type(message).__name__)(type(message))
    return wire.decode(kind, wire.encode(message))


def scattered(posts, ranking, rng):
    lanes = rng.randint(2, 5)
    sequencer, pieces = Sequencer(60), []
    for batch in posts.iter_slices(rng.choice([250, 900])):
        pieces += sequencer.add(batch, Rules())
        sequencer = Sequencer(60, sent(sequencer.state))
    filters, shards = [Filter(Filtering()) for _ in range(lanes)], [Shard(ranking) for _ in range(rng.randint(2, 5))]
    merge, counter, clean, windows, days = Merge(ranking), DayCounter(60), [[] for _ in range(lanes)], [], []
    for piece in pieces + sequencer.finish(Rules()):
        for lane_filter, part in zip(filters, split_by_text(piece, lanes), strict=True):
            for lane, own in zip(clean, split_by_author(lane_filter.clean(sent(part)), lanes), strict=True):
                lane.insert(rng.randint(0, len(lane)), sent(own))
        if piece.closes:
            bags = zip(
                *(split_by_keyword(pack(tokenise_span(lane), ranking), len(shards)) for lane in clean), strict=True
            )
            candidates = [sent(shard.rank(list(map(sent, own)))) for shard, own in zip(shards, bags, strict=True)]
            tokenised = tokenise_span([part for lane in clean for part in lane])
            windows += merge.publish(candidates, tokenised)
            days += counter.add(tokenised)
            shards, clean = [Shard(ranking, sent(shard.state)) for shard in shards], [[] for _ in range(lanes)]
            merge, counter = Merge(ranking, sent(merge.state)), DayCounter(60, sent(counter.state))
    return windows, days


def plain(days):
    return [(day.day, day.posts, day.terms.rows()) for day in days]


@pytest.mark.parametrize("score", ["surprise", "paper"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_scattered_run_equals_one_process(score, seed, monkeypatch):
    monkeypatch.setattr(daily, "ROUND", 1000)
    starts = [NOON.replace(hour=23, minute=40), NOON.replace(day=2, hour=1, minute=35)]
    posts = pl.concat(batch.posts for start in starts for batch in demo_batches(start, 25, seed))
    posts = posts.with_columns(pl.col("author").str.head(8))  # Authors who post again and again.
    settings = {"score": score, "per_language": seed == 1, "top": 3 * seed}
    windows, days = scattered(posts, Ranking(window=60, **settings), random.Random(seed))
    assert windows == detect(posts, **settings)
    assert all_keywords(windows)
    assert plain(days) == plain(count_days([Batch(posts)], Filtering(), WordLists()))
    assert [day.day for day in days] == ["2024-03-01", "2024-03-02"]


def test_a_days_counts_are_the_posts_that_contain_each_term():
    stream = Stream(minutes=10)
    expected = Counter()
    for text in stream.frame()["text"]:
        words = text.split()
        expected.update({" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words) - size + 1)})
    [day] = count_days([Batch(stream.frame())], Filtering(), WordLists())
    assert day.posts == 2000
    assert dict(day.terms.select("term", "count").rows()) == {term: n for term, n in expected.items() if n >= 3}


def test_a_late_post_counts_in_the_open_window():
    posts = Stream(minutes=3, posts=10).frame()
    assert [window["posts"] for window in detect(pl.concat([posts[1:15], posts[:1], posts[15:]]))] == [9, 11, 10]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-40], lambda data: b"", lambda data: data.replace(b":1,", b":2,", 1)]
)
def test_damaged_bytes_are_refused(damage):
    with pytest.raises(ValueError, match="not a Piece of schema 1"):
        wire.decode(Piece, damage(wire.encode(Piece(0, Stream(minutes=1).frame()))))
