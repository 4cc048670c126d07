"""Writes a sample of every stored format. Run it for each release, and leave the earlier releases' folders alone."""

import gzip
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import orjson
import polars as pl

from upwell.explaining.history import BlockLabel, blocks_of
from upwell.live.commands import ADJUST, Command
from upwell.live.demo_stream import demo_posts
from upwell.live.memory import Seen
from upwell.model import wire
from upwell.model.days import Day
from upwell.model.messages import StoryMessage, Window
from upwell.model.posts import Rejected
from upwell.model.rules import Adjustments, Rules
from upwell.model.spans import Piece, joined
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
from upwell.stages.pipeline import Pipeline
from upwell.stages.saving import Saved
from upwell.stages.sequence import Sequencer
from upwell.stages.shard import Candidates, Shard
from upwell.text.tokenised_span import tokenise_span
from upwell_services.dtw import Related
from upwell_services.kafka.agreement import Claim, claim_of
from upwell_services.kafka.dead import letter
from upwell_services.kafka.progress import Published
from upwell_services.kafka.records import Envelope
from upwell_services.kafka.settings import Serving
from upwell_services.listener.forwarder import Cursors
from upwell_services.listener.journal import Checkpoint
from upwell_services.ranker.merge import MergeSnapshot
from upwell_services.ranker.owned_shard import ShardSnapshot

FOLDER = Path(__file__).with_name("stored")
FIRST_RELEASE, THIS_RELEASE = FOLDER / "schema-1", FOLDER / "release-0.2"
RANKING = Ranking(window=60)
KINDS = {
    "posts": Piece,
    "clean": Piece,
    "bags": Bag,
    "candidates": Candidates,
    "daily": Day,
    "progress": Published,
    "listener-state": Checkpoint,
    "listener-ids": Seen,
    "changelog": ShardSnapshot,  # Only in the first release.
    "shard-state": ShardSnapshot,
    "merge-state": MergeSnapshot,
    "dtw-state": Related,
    "state-file": Saved,
}
JSON_KINDS = {
    "header": Envelope,
    "settings": Claim,
    "inbox-cursors": Cursors,
    "commands": Command,
    "history-label": BlockLabel,
    "stories": StoryMessage,
    "bursts": Window,
    "relations": Relation,
    "dead": dict,
}


def sample_posts(start, end):
    """Half of the demo's posts. One of its events begins in minute 20, and another word bursts in minute 21."""
    bursts = (pl.col("created_at").dt.minute() == 21) & (pl.int_range(pl.len()) % 3 == 0)
    return demo_posts(start, end)[::2].with_columns(
        text=pl.when(bursts).then(pl.col("text") + ". Thunder").otherwise("text")
    )


def samples():
    """Each stage's state while a story is open, and the messages of the next window."""
    history, found, stories = {}, {}, []
    sequencer, shard = Sequencer(60), Shard(RANKING, recorder=lambda window, rows: history.update({window: rows()}))
    merge, days = Merge(RANKING), DayCounter(60)
    rules, progress = Rules(("meh",), ("gems",), ("bot_1",)), Published(1, [4, 5], [6, 7], "1970-01-01", 8)
    for start, end in [(10, 21), (21, 22)]:
        # Encoded at once, since the stages go on to change their state.
        found["shard-state"] = wire.encode(ShardSnapshot(1, 8, shard.state))
        found["merge-state"] = wire.encode(MergeSnapshot(progress, 2, merge.state, days.state))
        posts = sample_posts(60 * start, 60 * end)
        *pieces, last = sequencer.add(posts, rules) + sequencer.close_before(60 * end, rules)
        piece = replace(joined([*pieces, last]), span=last.span, closes=replace(last.closes, first=start))
        clean = Filter(Filtering()).clean(piece)
        bag = pack(tokenise_span([clean]), RANKING)
        candidates = shard.rank([bag])
        stories += merge.tell(read := merge.read(clean))
        merge.hold(read)
        window = merge.close(merge.list_keywords([candidates]))[-1]
        days.take(clean)
    [day] = days.take(replace(clean, posts=clean.posts[:0], closes=replace(clean.closes, ends_day=True)))
    [(label, block)] = blocks_of(0, 21, history[21])
    dataclasses = {
        "posts": piece,
        "clean": clean,
        "bags": bag,
        "candidates": candidates,
        "daily": day,
        "progress": progress,
        "dtw-state": Related("1970-01-01", 3, 8),
        "listener-state": Checkpoint(3, 2, 0, sequencer.state, {"bluesky": "1"}, {"f" * 32: (10, 1)}),
        "listener-ids": Seen(1.5, np.arange(3, dtype=np.uint64)),
        "state-file": state_file(),
    }
    plain = {
        "header": Envelope(topic="clean", span=1, sender=2, index=3, resume=4, copy="c0ffee", part=1, parts=2),
        "settings": claim_of("all", Serving(), Filtering(), RANKING),
        "inbox-cursors": Cursors("side", {"bluesky": "1"}),
        "commands": Command(ADJUST, adjustments=Adjustments(top=3), start=60),
        "history-label": label,
        "stories": stories[0],
        "bursts": window,
        "relations": relation(day),
        "dead": orjson.loads(letter("listener", Rejected("posts.jsonl", 3, "malformed", "not JSON", "{"))),
    }
    found |= {name: wire.encode(each) for name, each in dataclasses.items()}
    files = {f"{name}.bin.gz": gzip.compress(each, mtime=0) for name, each in found.items()}
    files |= {f"{name}.json": msgspec.json.encode(each) + b"\n" for name, each in plain.items()}
    return files | {"history-block.parquet": block}


def state_file():
    """What `--state` holds in the middle of a window."""
    pipeline = Pipeline(RANKING, Filtering())
    pipeline.take(pipeline.sequencer.add(sample_posts(60 * 18, 60 * 21 + 30), Rules()))
    return Saved(RANKING, Filtering(), {}, pipeline.state)


def relation(day):
    recent = RecentDays(30)
    for number in range(1, 11):
        rises = (pl.col("key") % 5 == number % 5).cast(pl.UInt32)
        recent.add(Day(f"2024-03-{number:02}", 5000, day.terms.with_columns(pl.col("count") * (1 + 9 * rises))))
    return related_pairs(recent, Relating(terms=30))[0]


if __name__ == "__main__":
    THIS_RELEASE.mkdir(exist_ok=True)
    for name, content in samples().items():
        (THIS_RELEASE / name).write_bytes(content)
