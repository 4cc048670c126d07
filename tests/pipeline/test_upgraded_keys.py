"""A baseline that release 0.1 stored goes on under today's keys."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson
import polars as pl

from tests.support.streams import keywords
from upwell.model import wire
from upwell.model.spans import Piece
from upwell.scoring.lists import KeywordLists
from upwell.settings.detection import Filtering, Ranking
from upwell.stages.filter import Filter
from upwell.stages.pack import pack
from upwell.stages.shard import Shard
from upwell.text.tokenised_span import tokenise_span
from upwell.text.upgrade import keyed_anew
from upwell_services.ranker.owned_shard import ShardSnapshot

STORED = Path(__file__).parents[1] / "kafka/stored/schema-1"
RANKING = Ranking(window=60, top=0)
# The stored baseline has none of these, just as it would have none after a month of them.
KEYED_ANEW = ["$NOW", "C++", "5%", "Node.js", "WHO", "@town-hall.bsky.social", "#第7回鷺森祭", "il·legal"]


def stored(name, kind):
    return wire.decode(kind, gzip.decompress((STORED / f"{name}.bin.gz").read_bytes()))


def lists_after_the_upgrade(*added):
    """The keywords of the stored window of posts, again for each of `added`, whose words each join 15 of its posts."""
    shard, lists = Shard(RANKING, stored("changelog", ShardSnapshot).counts), KeywordLists(RANKING)
    piece = stored("posts", Piece)
    for later, words in enumerate(added):
        suffixes = pl.Series([f", {word}" for word in (words + [""] * 12)[:12]] * 15).extend_constant("", 8)
        posts = piece.posts.with_columns(pl.col("text") + suffixes, pl.col("window") + later)
        span = replace(piece.closes, first=piece.closes.first + later, last=piece.closes.last + later)
        tokenised = tokenise_span([Filter(Filtering()).clean(Piece(piece.span, posts, span))])
        ranked = lists.rank_parts([shard.rank([pack(tokenised, RANKING)])], [(tokenised, np.zeros(len(posts), bool))])
        yield set(keywords(ranked[span.last]))


def test_the_first_window_lists_what_the_release_listed():
    assert list(lists_after_the_upgrade([])) == [set(keywords(orjson.loads((STORED / "bursts.json").read_bytes())))]


def test_steady_words_with_new_keys_never_burst_and_news_still_does():
    added = [[*KEYED_ANEW, "eruption"], *[KEYED_ANEW] * 10, [*KEYED_ANEW, "$ZORB"]]
    first, *between, last = (found - {"Brinwick", "cup final"} for found in lists_after_the_upgrade(*added))
    assert (first, between, last) == ({"eruption"}, [set()] * 10, {"$ZORB"})


def test_every_kind_of_new_key_is_known():
    changed = [*KEYED_ANEW, "C#", "Zähler", "bão", "Pará", "Uber", "the US CDC", "#ミラ・ノヴァ", "#NHK紅白", ".NET"]
    assert keyed_anew(pl.Series(changed)).all()
    assert not keyed_anew(pl.Series(["Bank of England", "#Derby", "2-0", "7.8", "BBC", "東京", "Москва"])).any()
