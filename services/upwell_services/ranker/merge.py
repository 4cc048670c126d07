"""The merge: every shard's candidates and every post in; stories, windows and days out. One replica does it."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import orjson

from upwell.model import wire
from upwell.model.days import Day
from upwell.model.messages import Window
from upwell.model.spans import Piece, Span, joined
from upwell.model.windows import seconds_of
from upwell.settings.detection import Ranking
from upwell.stages.daily import DayCounter, DayState
from upwell.stages.merge import Merge, MergeState
from upwell.stages.shard import Candidates
from upwell_services.kafka import progress, snapshots
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.group_worker import GroupWorker
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.progress import Published
from upwell_services.kafka.records import Envelope, Record
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle
from upwell_services.runtime.story_metrics import StoryMetrics
from upwell_services.runtime.tuning import LARGE_WINDOW, return_free_memory

CANDIDATES = "candidates", 0
STATE = "merge-state", 0
POSTS_AT_ONCE = 30_000


@wire.tagged("MergeSnapshot")
@dataclass(frozen=True)
class MergeSnapshot:
    progress: Published
    offset: int  # Where later spans begin in the candidates topic.
    stories: MergeState
    day: DayState


class MergeJob:
    """Starts from its snapshot, which is of a span's start, and replays without publishing the spans that were.

    Each step waits until Kafka has the one before it:
    1. Story messages, as each piece gives them.
    2. When the span closes, its windows and days.
    3. The record of what is published.
    4. At times, a snapshot.
    5. Deleting the input and the snapshots before that one.
    """

    def __init__(self, lifecycle: Lifecycle, dead: DeadLetters, ranking: Ranking) -> None:
        self.lifecycle, self.dead, self.sender, self.link = lifecycle, dead, dead.sender, dead.sender.link
        saved = snapshots.load(self.link, STATE, MergeSnapshot, dead)
        self.published = progress.Follower(self.link, dead).latest.spans
        self.progress = saved.progress if saved else Published()
        self.merge = Merge(ranking, saved.stories if saved else None)
        self.days = DayCounter(ranking.window, saved.day if saved else None)
        partitions, span = lifecycle.serving.partitions, self.progress.spans
        self.candidates = Collector(Candidates, lifecycle.serving.shards, span, saved.offset if saved else 0)
        self.clean = [Collector(Piece, partitions, span, self.progress.start("clean", n)) for n in range(partitions)]
        self.inputs: dict[Place, Collector] = {("clean", n): own for n, own in enumerate(self.clean)}
        self.inputs[CANDIDATES] = self.candidates
        self.starts = {place: collector.position for place, collector in self.inputs.items()}
        self.pieces_taken = 0  # Of the open span.
        self.closing: Span | None = None  # Set once its last piece is taken.
        self.days_ended: list[Day] = []
        self.saved_spans, self.save_soon = span, False
        self.cadence, self.story_metrics = snapshots.Cadence(), StoryMetrics()
        self.saver: threading.Thread | None = None
        metrics.show_bursts(None)

    @property
    def recovered(self) -> bool:
        return self.progress.spans >= self.published

    def receive(self, record: Record) -> None:
        # The packers report the clean topic's bad records.
        with contextlib.suppress(ValueError) if record.topic == "clean" else contextlib.nullcontext():
            self.inputs[record.topic, record.partition].add(record)

    def full_inputs(self) -> set[Place]:
        # Once it has caught up, the filters' bounded lead bounds what there is to read.
        return (
            set() if self.recovered else {place for place, held in self.inputs.items() if held.complete and held.full}
        )

    def step(self) -> dict[Place, int] | None:
        between_spans = not self.pieces_taken and self.progress.spans > self.saved_spans
        if between_spans and (self.cadence.due or self.save_soon) and not (self.saver and self.saver.is_alive()):
            self._save()
        if self.closing is None and (pieces := self._arrived()):
            with self.cadence.working():
                self._take(joined(pieces))
            return {}
        if self.closing is None or not self.candidates.complete:
            return None
        with self.cadence.working():
            self._close(self.closing)
        return {CANDIDATES: self.candidates.resume}

    def _arrived(self) -> list[Piece]:
        """The parts of the next pieces that are here whole. Several are taken together when the merge is behind."""
        parts: list[Piece] = []
        while all(own.has_all(self.pieces_taken) for own in self.clean):
            parts += [part for own in self.clean for part in own.take_all(self.pieces_taken)]
            self.pieces_taken += 1
            if sum(len(part.posts) for part in parts) >= POSTS_AT_ONCE:
                break
        return parts

    def _take(self, piece: Piece) -> None:
        read = self.merge.read(piece)
        with ThreadPoolExecutor(1) as beside:
            counting = beside.submit(self.days.take, piece, read.tokenised.tokens)
            messages = self.merge.tell(read)
            self.merge.hold(read)
            for message in messages if self.recovered else ():
                self.sender.write("stories", orjson.dumps(message), key=message["id"])
            self.sender.flush()  # Step 1.
        for message in messages:
            (self.story_metrics.published if self.recovered else self.story_metrics.replayed)(message)
        metrics.POSTS_IN.labels("ranker").inc(len(piece.posts))
        self.closing, self.days_ended = piece.closes, self.days_ended + counting.result()

    def _close(self, span: Span) -> None:
        windows = self.merge.close(self.merge.list_keywords(self.candidates.take()[0]))
        days, is_replay = self.days_ended, not self.recovered
        markers = [own.take()[1] for own in self.clean][0]  # noqa: RUF015 (every partition must move on)
        if days:
            self.progress = replace(self.progress, day=days[-1].day, day_posts=days[-1].posts)
        self.progress = replace(
            self.progress,
            spans=span.number + 1,
            posts=[marker.resume for marker in markers],
            clean=[own.resume for own in self.clean],
        )
        self.pieces_taken, self.closing, self.days_ended, self.save_soon = 0, None, [], self.save_soon or span.ends_day
        if not is_replay:
            self._publish(windows, days)  # Step 2.
            self.sender.send(Envelope(topic=progress.PLACE[0], span=self.progress.spans), self.progress)  # Step 3.
        if windows:
            metrics.show_bursts(windows[-1])
            metrics.closed_until("ranker", seconds_of(windows[-1]["window_end"]))
            self.story_metrics.show_window(windows[-1])
        if any(window["posts"] > LARGE_WINDOW for window in windows):
            return_free_memory()

    def _publish(self, windows: list[Window], days: list[Day]) -> None:
        for window in windows:
            self.sender.write("bursts", orjson.dumps(window))
        for day in days:
            self.sender.send(Envelope(topic="daily", span=day.ordinal), day)
        self.sender.flush()
        metrics.DAYS.inc(len(days))
        for window in windows:
            metrics.WINDOW_LATENCY.observe(max(0, time.time() - seconds_of(window["window_end"])))
            metrics.POSTS_OUT.labels("ranker").inc(window["posts"])
            metrics.WINDOWS.inc()
            metrics.LAST_WINDOW.set_to_current_time()

    def _save(self) -> None:
        reached, offset = self.progress, self.candidates.resume
        self.saved_spans, self.save_soon = reached.spans, False
        with self.cadence.saving():
            self.sender.flush()
            payload = wire.encode(MergeSnapshot(reached, offset, self.merge.state, self.days.state))
            self.sender.send_encoded(Envelope(topic=STATE[0], span=reached.spans), payload)
            self.sender.flush()  # Step 4.

        def trim() -> None:
            partitions = range(len(self.clean))
            inputs = {(topic, n): reached.start(topic, n) for topic in ("posts", "clean") for n in partitions}
            self.link.trim(inputs | {CANDIDATES: offset})
            snapshots.trim(self.link, STATE, MergeSnapshot, self.dead)
            snapshots.trim(self.link, progress.PLACE, Published)

        self.saver = self.lifecycle.in_background(trim)  # Step 5.


def run_merge(link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
    dead = DeadLetters(Sender(link), "ranker", lifecycle.serving.poison_limit)
    GroupWorker(lifecycle, dead, "merge", CANDIDATES[0], lambda _: MergeJob(lifecycle, dead, ranking)).run()
