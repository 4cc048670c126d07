"""The merge: every shard's candidates and the span's posts in; windows and days out. One replica does it."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime

import orjson

from upwell.model import wire
from upwell.model.messages import Window
from upwell.model.spans import Piece
from upwell.settings.detection import Ranking
from upwell.stages.daily import DayCounter, DayState
from upwell.stages.merge import Merge, MergeState
from upwell.stages.shard import Candidates
from upwell.text.tokenised_span import TokenisedSpan, tokenise_span
from upwell_services.kafka import progress, snapshots
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.group_worker import GroupWorker
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.progress import Progress
from upwell_services.kafka.records import Envelope, Record
from upwell_services.kafka.sender import Sender
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

CANDIDATES = "candidates", 0
STATE = "merge-state", 0


@wire.tagged("MergeSnapshot")
@dataclass(frozen=True)
class MergeSnapshot:
    progress: Progress
    offset: int  # Where later spans begin in the candidates topic.
    stories: MergeState
    day: DayState


class MergeJob:
    """Starts from its snapshot, and replays without publishing up to the recorded progress."""

    def __init__(self, lifecycle: Lifecycle, dead: DeadLetters, ranking: Ranking) -> None:
        self.lifecycle, self.dead, self.sender, self.link = lifecycle, dead, dead.sender, dead.sender.link
        saved = snapshots.load(self.link, STATE, MergeSnapshot, dead)
        self.published = progress.Follower(self.link, dead).latest.spans
        self.progress = saved.progress if saved else Progress()
        self.merge = Merge(ranking, saved.stories if saved else None)
        self.days = DayCounter(ranking.window, saved.day if saved else None)
        lanes, span = lifecycle.serving.partitions, self.progress.spans
        self.candidates = Collector(Candidates, lifecycle.serving.shards, span, saved.offset if saved else 0)
        self.clean = [Collector(Piece, lanes, span, self.progress.start("clean", n)) for n in range(lanes)]
        self.inputs: dict[Place, Collector] = {("clean", n): lane for n, lane in enumerate(self.clean)}
        self.inputs[CANDIDATES] = self.candidates
        self.starts = {place: collector.position for place, collector in self.inputs.items()}
        self.tokenised: TokenisedSpan | None = None
        self.markers: list[Envelope] = []
        self.cadence = snapshots.Cadence()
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
        if self.tokenised is None and all(lane.complete for lane in self.clean):
            with self.cadence.working():
                taken = [lane.take() for lane in self.clean]
                self.tokenised = tokenise_span([piece for pieces, _ in taken for piece in pieces])
                self.markers = taken[0][1]
            metrics.POSTS_IN.labels("ranker").inc(len(self.tokenised.posts))
            return {}
        if self.tokenised is None or not self.candidates.complete:
            return None
        tokenised, self.tokenised = self.tokenised, None
        with self.cadence.working():
            self._close(tokenised, replay=not self.recovered)
        if (self.cadence.due or tokenised.span.ends_day) and not (self.saver and self.saver.is_alive()):
            self._save()
        return {CANDIDATES: self.candidates.resume}

    def _close(self, tokenised: TokenisedSpan, replay: bool) -> None:
        with ThreadPoolExecutor(1) as beside:
            counting = beside.submit(self.days.add, tokenised)
            windows = self.merge.publish(self.candidates.take()[0], tokenised)
            if not replay:
                self._publish(windows)
        if windows:
            metrics.show_bursts(windows[-1])
            metrics.closed_until("ranker", _end(windows[-1]))
        days = counting.result()
        self.progress = Progress(
            spans=tokenised.span.number + 1,
            posts=[marker.resume for marker in self.markers],
            clean=[lane.resume for lane in self.clean],
            day=days[-1].day if days else self.progress.day,
        )
        if not replay:
            for day in days:
                self.sender.send(Envelope(topic="daily", span=date.fromisoformat(day.day).toordinal()), day)
                metrics.DAYS.inc()
            self.sender.flush()
            self.sender.send(Envelope(topic=progress.PLACE[0], span=self.progress.spans), self.progress)

    def _publish(self, windows: list[Window]) -> None:
        for window in windows:
            self.sender.write("bursts", orjson.dumps(window))
        self.sender.flush()
        for window in windows:
            metrics.WINDOW_LATENCY.observe(max(0, time.time() - _end(window)))
            metrics.POSTS_OUT.labels("ranker").inc(window["posts"])
            metrics.WINDOWS.inc()
            metrics.LAST_WINDOW.set_to_current_time()

    def _save(self) -> None:
        reached, offset = self.progress, self.candidates.resume
        with self.cadence.saving():
            payload = wire.encode(MergeSnapshot(reached, offset, self.merge.state, self.days.state))
            self.sender.send_encoded(Envelope(topic=STATE[0], span=reached.spans), payload)
            self.sender.flush()

        def trim() -> None:
            lanes = range(len(self.clean))
            inputs = {(topic, n): reached.start(topic, n) for topic in ("posts", "clean") for n in lanes}
            self.link.trim(inputs | {CANDIDATES: offset})
            snapshots.trim(self.link, STATE, MergeSnapshot, self.dead)
            snapshots.trim(self.link, progress.PLACE, Progress)

        self.saver = self.lifecycle.in_background(trim)


def _end(window: Window) -> int:
    return int(datetime.fromisoformat(window["window_end"]).timestamp())


def run_merge(link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
    dead = DeadLetters(Sender(link), "ranker", lifecycle.serving.poison_limit)
    GroupWorker(lifecycle, dead, "merge", CANDIDATES[0], lambda _: MergeJob(lifecycle, dead, ranking)).run()
