"""Writes a sample of every stored format. Run it once for each new schema, and leave the earlier folders alone."""

import gzip
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import orjson
import polars as pl

from upwell.live.demo_stream import demo_posts
from upwell.live.memory import Seen
from upwell.model import wire
from upwell.model.days import Day
from upwell.model.posts import Rejected
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.relations.messages import Relation
from upwell.relations.pairs import related_pairs
from upwell.relations.recent import RecentDays
from upwell.settings.detection import Filtering, Ranking
from upwell.settings.relating import Relating
from upwell.stages.bags import Bag
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter
from upwell.stages.merge import Merge
from upwell.stages.pack import pack
from upwell.stages.sequence import Sequencer
from upwell.stages.shard import Candidates, Shard
from upwell.text.tokenised_span import tokenise_span
from upwell_services.dtw import Related
from upwell_services.kafka.agreement import SCHEMA, Claim, claim_of
from upwell_services.kafka.dead import letter
from upwell_services.kafka.progress import Progress
from upwell_services.kafka.records import Envelope
from upwell_services.kafka.settings import Serving
from upwell_services.listener.forwarder import Cursors
from upwell_services.listener.journal import Checkpoint
from upwell_services.ranker.merge import MergeSnapshot
from upwell_services.ranker.shards import ShardSnapshot

FOLDER = Path(__file__).with_name("stored")
RANKING = Ranking(window=60)
KINDS = {
    "posts": Piece,
    "clean": Piece,
    "bags": Bag,
    "candidates": Candidates,
    "daily": Day,
    "progress": Progress,
    "listener-state": Checkpoint,
    "listener-ids": Seen,
    "changelog": ShardSnapshot,
    "merge-state": MergeSnapshot,
    "dtw-state": Related,
}
JSON_KINDS = {"header": Envelope, "settings": Claim, "inbox-cursors": Cursors, "relations": Relation}


def samples():
    """Each stage's state while a story is open, and the messages of the next window."""
    sequencer, shard, merge, days = Sequencer(60), Shard(RANKING), Merge(RANKING), DayCounter(60)
    rules, progress = Rules(("meh",), ("gems",), ("bot_1",)), Progress(1, [4, 5], [6, 7], "1970-01-01")
    found = {}
    for start, end in [(10, 21), (21, 22)]:
        found["changelog"] = ShardSnapshot(1, 8, shard.state)
        found["merge-state"] = MergeSnapshot(progress, 2, merge.state, days.state)
        posts = demo_posts(60 * start, 60 * end)
        *pieces, last = sequencer.add(posts[::2], rules) + sequencer.close_before(60 * end, rules)
        found["listener-state"] = Checkpoint(3, 2, 0, sequencer.state, {"bluesky": "1"}, {"f" * 32: (10, 1)})
        found["posts"] = Piece(
            last.span, pl.concat(piece.posts for piece in [*pieces, last]), replace(last.closes, first=start)
        )
        found["clean"] = Filter(Filtering()).clean(found["posts"])
        tokenised = tokenise_span([found["clean"]])
        found["bags"] = pack(tokenised, RANKING)
        found["candidates"] = shard.rank([found["bags"]])
        window = merge.publish([found["candidates"]], tokenised)[-1]
        days.add(tokenised)
    [found["daily"]] = days.add(replace(tokenised, span=replace(tokenised.span, ends_day=True)))
    found |= {"progress": progress, "dtw-state": Related("1970-01-01", 3)}
    found["listener-ids"] = Seen(1.5, np.arange(3, dtype=np.uint64))
    plain = {
        "header": Envelope(topic="clean", span=1, sender=2, index=3, resume=4, copy="c0ffee", part=1, parts=2),
        "settings": claim_of("all", Serving(), Filtering(), RANKING),
        "inbox-cursors": Cursors("side", {"bluesky": "1"}),
        "bursts": window,
        "relations": relation(found["daily"]),
        "dead": orjson.loads(letter("listener", Rejected("posts.jsonl", 3, "malformed", "not JSON", "{"))),
    }
    binary = {f"{name}.bin.gz": gzip.compress(wire.encode(each), mtime=0) for name, each in found.items()}
    return binary | {f"{name}.json": msgspec.json.encode(each) + b"\n" for name, each in plain.items()}


def relation(day):
    recent = RecentDays(30)
    for number in range(1, 11):
        rises = (pl.col("key") % 5 == number % 5).cast(pl.UInt32)
        recent.add(Day(f"2024-03-{number:02}", 5000, day.terms.with_columns(pl.col("count") * (1 + 9 * rises))))
    return related_pairs(recent, Relating(terms=30))[0]


if __name__ == "__main__":
    (folder := FOLDER / f"schema-{SCHEMA}").mkdir(parents=True, exist_ok=True)
    for name, content in samples().items():
        (folder / name).write_bytes(content)
