"""The packer service: a span's clean posts in; its keyword counts out, split by shard.

It stores nothing. The order of its work is:

1. Count a span's pieces as they arrive from the filters, and send each finished batch's counts as a bag.
2. Send the last bag when every filter has closed the span.
3. Commit the offset, which only shows the lag. A successor starts again at the first span that is not published,
   sends the same bags under the same numbers, and the shards keep one of each.
"""

from upwell.model.spans import Piece, joined
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag, split_by_keyword
from upwell.stages.pack import Packer
from upwell.text.tokenised_span import tokenise_piece
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.group_worker import GroupWorker
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.progress import Follower
from upwell_services.kafka.records import Envelope, Record
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

# Small pieces are joined before they are tokenised, since each call has a fixed cost. Like the sizes in `stages.pack`,
# these decide where a span's bags are cut.
POSTS_JOINED, PIECES_JOINED = 4000, 256


class Partition:
    """One partition of the clean topic, and how far its open span is counted."""

    def __init__(self, collector: Collector[Piece]) -> None:
        self.collector = collector
        self.begin_span()

    def begin_span(self) -> None:
        self.packer: Packer | None = None
        self.waiting: list[Piece] = []
        self.pieces_taken = self.bags_sent = 0

    def count_next_piece(self, ranking: Ranking) -> Bag | None:
        """Returns a bag if one is ready. The span's last has its `span`."""
        self.waiting += self.collector.take_all(self.pieces_taken)
        self.pieces_taken += 1
        closes = self.waiting[-1].closes
        if not closes and len(self.waiting) < PIECES_JOINED and sum(len(p.posts) for p in self.waiting) < POSTS_JOINED:
            return None
        piece, self.waiting = joined(self.waiting), []
        self.packer = self.packer or Packer(ranking, piece.rules)
        self.packer.add(tokenise_piece(piece))
        metrics.POSTS_IN.labels("packer").inc(len(piece.posts))
        metrics.POSTS_OUT.labels("packer").inc(len(piece.posts))
        return self.packer.close(closes) if closes else self.packer.take()


class PackerJob:
    recovered = True

    def __init__(self, sender: Sender, ranking: Ranking, filters: int, shards: int, owned: list[int]) -> None:
        self.sender, self.ranking, self.shards = sender, ranking, shards
        self.published = Follower(sender.link)
        latest = self.published.latest
        starts = {number: latest.start("clean", number) for number in owned}
        self.partitions = {n: Partition(Collector(Piece, filters, latest.spans, start)) for n, start in starts.items()}
        self.starts = self.published.starts | {("clean", number): start for number, start in starts.items()}

    def receive(self, record: Record) -> None:
        if record.topic == "clean":
            return self.partitions[record.partition].collector.add(record)
        self.published.receive(record)
        for partition in self.partitions.values():
            if partition.collector.span < self.published.latest.spans:  # The former owner had done this span.
                partition.collector.skip_to(self.published.latest.spans)
                partition.begin_span()
        return None

    def full_inputs(self) -> set[Place]:
        return set()  # The filters' lead is bounded, so what there is to read is too.

    def step(self) -> dict[Place, int] | None:
        ready = [
            (partition.collector.span, partition.pieces_taken, number)
            for number, partition in self.partitions.items()
            if partition.collector.has_all(partition.pieces_taken)
        ]
        if not ready:
            return None
        span, _, number = min(ready)
        partition = self.partitions[number]
        if (bag := partition.count_next_piece(self.ranking)) is None:
            return {}
        envelope = Envelope(topic="bags", span=span, sender=number, index=partition.bags_sent, last=bool(bag.span))
        for shard, own in enumerate(split_by_keyword(bag, self.shards)):
            self.sender.send(envelope, own, shard)
        partition.bags_sent += 1
        if bag.span is None:
            return {}
        partition.collector.skip_to(span + 1)
        partition.begin_span()
        metrics.closed_until("packer", (bag.span.last + 1) * self.ranking.window)
        return {("clean", number): partition.collector.resume}


def run(link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
    sender = Sender(link)
    dead = DeadLetters(sender, "packer", lifecycle.serving.poison_limit)
    filters, shards = lifecycle.serving.partitions, lifecycle.serving.shards
    GroupWorker(lifecycle, dead, "packer", "clean", lambda own: PackerJob(sender, ranking, filters, shards, own)).run()
