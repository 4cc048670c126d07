"""The filter service: posts in, grouped by text; clean posts out, grouped by author."""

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

# No span is begun this far ahead of the last one published, which bounds the memory of all later stages.
SPANS_AHEAD = 8
POSTS_AHEAD = 300_000


class Lane:
    """One partition. Its pieces are cleaned in order as they arrive, each span from its first."""

    def __init__(self, filtering: Filtering, span: int, offset: int) -> None:
        self.filter = Filter(filtering)
        self.collector = Collector(Piece, 1, span, offset)
        self.index = 0
        self.unpublished: Counter[int] = Counter()  # Posts sent, by span.

    @property
    def has_piece(self) -> bool:
        return self.collector.has(self.index)


class FilterJob:
    recovered = True

    def __init__(self, sender: Sender, filtering: Filtering, window: int, lanes: int, partitions: list[int]) -> None:
        self.sender, self.filtering, self.window, self.lane_count = sender, filtering, window, lanes
        self.progress = Follower(sender.link)
        self.lanes = {partition: self._lane(partition) for partition in partitions}
        self.starts = self.progress.starts | {("posts", n): lane.collector.position for n, lane in self.lanes.items()}

    def _lane(self, partition: int) -> Lane:
        latest = self.progress.latest
        return Lane(self.filtering, latest.spans, latest.start("posts", partition))

    def receive(self, record: Record) -> None:
        if record.topic == "posts":
            return self.lanes[record.partition].collector.add(record)
        self.progress.receive(record)
        published = self.progress.latest.spans
        for lane in self.lanes.values():
            lane.unpublished = Counter({span: posts for span, posts in lane.unpublished.items() if span >= published})
            if lane.collector.span < published:  # The former owner had done this span.
                lane.collector.skip_to(published)
                lane.filter, lane.index = Filter(self.filtering), 0
        return None

    def full_inputs(self) -> set[Place]:
        return {("posts", n) for n, lane in self.lanes.items() if lane.has_piece and lane.collector.full}

    def step(self) -> dict[Place, int] | None:
        waiting = [(lane.collector.span, lane.index, n) for n, lane in self.lanes.items() if self._may_go_on(lane)]
        if not waiting:
            return None
        span, index, partition = min(waiting)
        lane = self.lanes[partition]
        piece = lane.collector.take_one(index)
        clean = lane.filter.clean(piece)
        lane.index += 1
        lane.unpublished[span] += len(clean.posts)
        if piece.closes:
            lane.collector.skip_to(span + 1)
            lane.index = 0
            metrics.closed_until("filter", (piece.closes.last + 1) * self.window)
        resume = lane.collector.resume
        envelope = Envelope(
            topic="clean", span=span, sender=partition, index=index, last=bool(piece.closes), resume=resume
        )
        for destination, part in enumerate(split_by_author(clean, self.lane_count)):
            self.sender.send(envelope, part, destination)
        metrics.POSTS_IN.labels("filter").inc(len(piece.posts))
        metrics.POSTS_OUT.labels("filter").inc(len(clean.posts))
        metrics.count_dropped("filter", lane.filter.dropped)
        lane.filter.dropped.clear()
        return {("posts", partition): resume} if piece.closes else {}

    def _may_go_on(self, lane: Lane) -> bool:
        near = lane.collector.span < self.progress.latest.spans + SPANS_AHEAD
        light = lane.unpublished.total() * self.lane_count < POSTS_AHEAD
        return lane.has_piece and (lane.index > 0 or (near and light))


def run(link: Link, lifecycle: Lifecycle, filtering: Filtering, ranking: Ranking) -> None:
    sender = Sender(link)
    dead = DeadLetters(sender, "filter", lifecycle.serving.poison_limit)
    lanes = lifecycle.serving.partitions
    GroupWorker(
        lifecycle, dead, "filter", "posts", lambda own: FilterJob(sender, filtering, ranking.window, lanes, own)
    ).run()
