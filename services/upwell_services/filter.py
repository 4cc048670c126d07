"""The filter service: posts in, grouped by text; clean posts out, grouped by author.

It stores nothing. The order of its work is:

1. Clean a partition's next piece, and send a part of it to every partition of the clean topic.
2. After a span's last piece, commit the offset, which only shows the lag. A successor starts again at the first span
   that is not published, sends the same parts under the same numbers, and their readers keep one of each.
"""

from collections import Counter

from upwell.model.spans import Piece
from upwell.settings.detection import Filtering, Ranking
from upwell.stages.filter import Filter, split_by_author
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.group_worker import GroupWorker
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.progress import Follower
from upwell_services.kafka.records import Envelope, Record
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

# A filter begins no new span while so many spans or posts are unpublished. That bounds the memory of all later stages.
SPANS_AHEAD = 8
POSTS_AHEAD = 300_000


class Partition:
    """One partition of the posts topic. Its pieces are cleaned in order as they arrive, each span from its first."""

    def __init__(self, filtering: Filtering, span: int, offset: int) -> None:
        self.filter = Filter(filtering)
        self.collector = Collector(Piece, 1, span, offset)
        self.index = 0  # Of the open span's next piece.
        self.unpublished: Counter[int] = Counter()  # Posts sent, by span.

    @property
    def has_piece(self) -> bool:
        return self.collector.has_all(self.index)


class FilterJob:
    recovered = True

    def __init__(self, sender: Sender, filtering: Filtering, window: int, count: int, owned: list[int]) -> None:
        self.sender, self.filtering, self.window, self.partition_count = sender, filtering, window, count
        self.published = Follower(sender.link)
        self.partitions = {number: self._partition(number) for number in owned}
        self.starts = self.published.starts | {
            ("posts", n): partition.collector.position for n, partition in self.partitions.items()
        }

    def _partition(self, number: int) -> Partition:
        latest = self.published.latest
        return Partition(self.filtering, latest.spans, latest.start("posts", number))

    def receive(self, record: Record) -> None:
        if record.topic == "posts":
            return self.partitions[record.partition].collector.add(record)
        self.published.receive(record)
        published = self.published.latest.spans
        for partition in self.partitions.values():
            partition.unpublished = Counter(
                {span: posts for span, posts in partition.unpublished.items() if span >= published}
            )
            if partition.collector.span < published:  # The former owner had done this span.
                partition.collector.skip_to(published)
                partition.filter, partition.index = Filter(self.filtering), 0
        return None

    def full_inputs(self) -> set[Place]:
        return {
            ("posts", n) for n, partition in self.partitions.items() if partition.has_piece and partition.collector.full
        }

    def step(self) -> dict[Place, int] | None:
        waiting = [
            (partition.collector.span, partition.index, n)
            for n, partition in self.partitions.items()
            if self._may_go_on(partition)
        ]
        if not waiting:
            return None
        span, index, number = min(waiting)
        partition = self.partitions[number]
        piece = partition.collector.take_all(index)[0]
        clean = partition.filter.clean(piece)
        partition.index += 1
        partition.unpublished[span] += len(clean.posts)
        if piece.closes:
            partition.collector.skip_to(span + 1)
            partition.index = 0
            metrics.closed_until("filter", (piece.closes.last + 1) * self.window)
        resume = partition.collector.resume
        envelope = Envelope(
            topic="clean", span=span, sender=number, index=index, last=bool(piece.closes), resume=resume
        )
        for destination, part in enumerate(split_by_author(clean, self.partition_count)):
            self.sender.send(envelope, part, destination)
        metrics.POSTS_IN.labels("filter").inc(len(piece.posts))
        metrics.POSTS_OUT.labels("filter").inc(len(clean.posts))
        metrics.count_dropped("filter", partition.filter.dropped)
        partition.filter.dropped.clear()
        return {("posts", number): resume} if piece.closes else {}

    def _may_go_on(self, partition: Partition) -> bool:
        near = partition.collector.span < self.published.latest.spans + SPANS_AHEAD
        light = partition.unpublished.total() * self.partition_count < POSTS_AHEAD
        return partition.has_piece and (partition.index > 0 or (near and light))


def run(link: Link, lifecycle: Lifecycle, filtering: Filtering, ranking: Ranking) -> None:
    sender = Sender(link)
    dead = DeadLetters(sender, "filter", lifecycle.serving.poison_limit)
    count = lifecycle.serving.partitions
    GroupWorker(
        lifecycle, dead, "filter", "posts", lambda own: FilterJob(sender, filtering, ranking.window, count, own)
    ).run()
