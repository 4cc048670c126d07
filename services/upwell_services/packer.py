"""The packer service: a span's clean posts in; its keyword counts out, split by shard."""

from upwell.model.spans import Piece
from upwell.settings.detection import Ranking
from upwell.stages.bags import split_by_keyword
from upwell.stages.pack import pack
from upwell.text.tokenised_span import tokenise_span
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.group_worker import GroupWorker
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.progress import Follower
from upwell_services.kafka.records import Envelope, Record
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle


class PackerJob:
    recovered = True

    def __init__(self, sender: Sender, ranking: Ranking, lanes: int, shards: int, partitions: list[int]) -> None:
        self.sender, self.ranking, self.shards = sender, ranking, shards
        self.progress = Follower(sender.link)
        latest = self.progress.latest
        self.lanes = {n: Collector(Piece, lanes, latest.spans, latest.start("clean", n)) for n in partitions}
        self.starts = self.progress.starts | {("clean", n): lane.position for n, lane in self.lanes.items()}

    def receive(self, record: Record) -> None:
        if record.topic == "clean":
            self.lanes[record.partition].add(record)
        else:
            self.progress.receive(record)
            for lane in self.lanes.values():
                lane.skip_to(self.progress.latest.spans)

    def full_inputs(self) -> set[Place]:
        return set()  # The filters' lead is bounded, so what there is to read is too.

    def step(self) -> dict[Place, int] | None:
        complete = [(lane.span, partition) for partition, lane in self.lanes.items() if lane.complete]
        if not complete:
            return None
        span, partition = min(complete)
        pieces, _ = self.lanes[partition].take()
        tokenised = tokenise_span(pieces)
        for shard, bag in enumerate(split_by_keyword(pack(tokenised, self.ranking), self.shards)):
            self.sender.send(Envelope(topic="bags", span=span, sender=partition), bag, shard)
        metrics.POSTS_IN.labels("packer").inc(sum(len(piece.posts) for piece in pieces))
        metrics.POSTS_OUT.labels("packer").inc(len(tokenised.posts))
        metrics.closed_until("packer", (tokenised.span.last + 1) * self.ranking.window)
        return {("clean", partition): self.lanes[partition].resume}


def run(link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
    sender = Sender(link)
    dead = DeadLetters(sender, "packer", lifecycle.serving.poison_limit)
    lanes, shards = lifecycle.serving.partitions, lifecycle.serving.shards
    GroupWorker(lifecycle, dead, "packer", "clean", lambda own: PackerJob(sender, ranking, lanes, shards, own)).run()
