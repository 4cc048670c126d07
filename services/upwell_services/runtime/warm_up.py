"""Runs a service's stage on a few generated posts, so that compiled code and models are loaded before it is ready."""

from dataclasses import replace

import polars as pl

from upwell.live.demo_stream import demo_posts
from upwell.model.rules import Rules
from upwell.settings.detection import Filtering, Ranking
from upwell.stages.sequence import Sequencer, split_by_text

MINUTES = 17, 22  # An event begins in the twentieth.


def warm_up(service: str, filtering: Filtering, ranking: Ranking) -> None:
    """Each service goes as far as its own stage, and imports no more than that."""
    posts = demo_posts(*(60 * minute for minute in MINUTES))
    if service == "filter":
        posts = posts.with_columns(lang=pl.when(pl.int_range(pl.len()) > 10).then("lang"))
    piece = split_by_text(Sequencer(60).add(posts, Rules())[0], 2)[0]
    if service == "listener":
        return

    from upwell.stages.filter import Filter, split_by_author

    split_by_author(piece := Filter(filtering if service == "filter" else Filtering()).clean(piece), 2)
    if service == "filter":
        return

    from upwell.stages.bags import split_by_keyword
    from upwell.stages.pack import pack
    from upwell.text.tokenised_span import tokenise_span

    ranking = replace(ranking, window=60)
    bags = split_by_keyword(pack(tokenise_span([piece]), ranking), 2)
    if service == "packer":
        return

    from upwell.stages.daily import DayCounter
    from upwell.stages.merge import Merge
    from upwell.stages.shard import Shard

    merge = Merge(ranking)
    merge.tell(read := merge.read(piece))
    read.discounted[0] = True
    merge.hold(read)
    merge.close(merge.list_keywords([Shard(ranking, recorder=lambda _, describe: describe()).rank(bags)]))
    DayCounter(60).take(replace(piece, closes=piece.closes and replace(piece.closes, ends_day=True)))
