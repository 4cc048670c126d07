"""No result depends on batches, partitions or shards, nor on a stage being stored and restored."""

import random
from collections import Counter

import polars as pl
import pytest

from tests.support.streams import NOON, Stream, all_keywords, detect
from upwell.live.demo_stream import demo_batches
from upwell.model import wire
from upwell.model.posts import Batch
from upwell.model.rules import Rules
from upwell.model.spans import Piece, joined
from upwell.relations.daily_counts import count_days
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages import daily, pack
from upwell.stages.bags import split_by_keyword
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter, split_by_author
from upwell.stages.merge import Merge
from upwell.stages.pipeline import Pipeline
from upwell.stages.sequence import Sequencer, split_by_text
from upwell.stages.shard import Shard
from upwell.text.tokenised_span import tokenise_piece


def sent(message):
    kind = type(message)
    if kind not in wire._TAGS:  # A state that is only ever stored inside another.
        wire.tagged(kind.__name__)(kind)
    return wire.decode(kind, wire.encode(message))


def scattered(posts, ranking, rng):
    """The windows, story messages and days of stages that are split up as the services are."""
    partitions = rng.randint(2, 5)
    sequencer, pieces = Sequencer(60), []
    for batch in posts.iter_slices(rng.choice([250, 900])):
        pieces += sequencer.add(batch, Rules())
        sequencer = Sequencer(60, sent(sequencer.state))
    filters = [Filter(Filtering()) for _ in range(partitions)]
    packers = [pack.Packer(ranking, Rules()) for _ in range(partitions)]
    shards = [Shard(ranking) for _ in range(rng.randint(2, 5))]
    merge, counter, windows, stories, days = Merge(ranking), DayCounter(60), [], [], []
    for piece in pieces + sequencer.finish(Rules()):
        clean, bags = [[] for _ in range(partitions)], [[] for _ in shards]
        for own_filter, part in zip(filters, split_by_text(piece, partitions), strict=True):
            for arrived, own in zip(clean, split_by_author(own_filter.clean(sent(part)), partitions), strict=True):
                arrived.insert(rng.randint(0, len(arrived)), sent(own))
        for packer, arrived in zip(packers, clean, strict=True):
            packer.add(tokenise_piece(joined(arrived)))
            if bag := packer.close(piece.closes) if piece.closes else packer.take():
                for received, own in zip(bags, split_by_keyword(bag, len(shards)), strict=True):
                    received.append(sent(own))
        whole = joined([part for arrived in clean for part in arrived])
        stories += merge.tell(read := merge.read(whole))
        merge.hold(read)
        days += counter.take(whole, tokenise_piece(whole).tokens)
        if not piece.closes:
            for shard, received in zip(shards, bags, strict=True):
                shard.add(received)
            continue
        windows += merge.close(
            merge.list_keywords([sent(shard.rank(received)) for shard, received in zip(shards, bags, strict=True)])
        )
        packers = [pack.Packer(ranking, Rules()) for _ in packers]
        shards = [Shard(ranking, sent(shard.state)) for shard in shards]
        merge, counter = Merge(ranking, sent(merge.state)), DayCounter(60, sent(counter.state))
    return windows, stories, days


def plain(days):
    return [(day.day, day.posts, day.terms.rows()) for day in days]


@pytest.mark.parametrize("score", ["surprise", "paper"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_scattered_run_equals_one_process(score, seed, monkeypatch):
    monkeypatch.setattr(daily, "ROUND", 1000)
    monkeypatch.setattr(pack, "BATCH_POSTS", 10)
    starts = [NOON.replace(hour=23, minute=40), NOON.replace(day=2, hour=1, minute=35)]
    posts = pl.concat(batch.posts for start in starts for batch in demo_batches(start, 25, seed))
    posts = posts.with_columns(pl.col("author").str.head(8))  # Authors who post again and again.
    settings = {"score": score, "per_language": seed == 1, "top": 3 * seed}
    ranking = Ranking(window=60, **settings)
    windows, stories, days = scattered(posts, ranking, random.Random(seed))
    whole = Pipeline(ranking, Filtering())
    assert (windows, stories) == whole.take(whole.sequencer.add(posts, Rules()) + whole.sequencer.finish(Rules()))
    assert all_keywords(windows) and (stories or score == "paper")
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
