"""The listener on live sources and the inbox."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from upwell.live.intake import Intake, Step
from upwell.live.memory import Seen
from upwell.live.queues import Arrivals
from upwell.model import wire
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.text.rule_files import RuleFiles
from upwell_services.kafka.dead import Flood
from upwell_services.kafka.records import Record
from upwell_services.listener.journal import IDS, Journal
from upwell_services.listener.topic_feed import INBOX, is_topic, located, offsets_in

# Posts wait this long, or for this many, to share a transaction. A window's end and a waiting sender do not wait.
GATHER_SECONDS = 0.5
GATHER_POSTS = 16_000


class LiveListener:
    def __init__(self, journal: Journal, live: Live, reading: Reading, rule_files: RuleFiles) -> None:
        self.journal, self.rule_files = journal, rule_files
        self.id_marks: deque[tuple[float, int]] = deque()  # Ids before the offset are from no later than the time.
        self.ids_until = float("-inf")
        self.intake = Intake(live, reading, journal.sequencer, self._stored_ids())
        self.flood = Flood(journal.lifecycle.serving.poison_limit)
        self.steps: list[Step] = []
        self.moved = False
        self.committed_at = time.monotonic()

    def _stored_ids(self) -> Iterator[Seen]:
        found: list[Seen] = []

        def keep(record: Record) -> None:
            found.append(wire.decode(Seen, record.value))
            self.ids_until = max(self.ids_until, found[-1].at)
            self.id_marks.append((self.ids_until, record.offset + 1))

        for record in self.journal.link.scan(IDS):
            self.journal.dead.offer(record, keep)
            while found:
                yield found.pop()

    def run(self, stream: Iterator[Arrivals], sources: int) -> None:
        """Until the service is stopped, or all its own `sources` have ended."""
        lifecycle = self.journal.lifecycle
        lifecycle.ready("listener")
        for arrivals in stream:
            lifecycle.beat("listener")
            self.steps.append(step := self.intake.step(arrivals, self.rule_files.current()))
            self.journal.checkpoint.cursors |= arrivals.cursors
            self.moved |= bool(arrivals.cursors or step.pieces or any(each.records for each in arrivals.deliveries))
            ended = len(arrivals.ended) == sources
            if ended and not lifecycle.serving.keep_open:
                step.pieces += self.journal.sequencer.finish(self.rule_files.current())
            leaving = ended or lifecycle.stopping.is_set()
            if leaving or self._due(step):
                self._commit()
            if leaving:
                return
            self._watch_for_flood(arrivals, step)

    def _due(self, step: Step) -> bool:
        return (
            bool(step.receipts)
            or any(piece.closes for piece in step.pieces)
            or sum(len(each.report.posts) for each in self.steps) > GATHER_POSTS
            or time.monotonic() - self.committed_at > GATHER_SECONDS
        )

    def _commit(self) -> None:
        steps, self.steps = self.steps, []
        pieces = [piece for step in steps for piece in step.pieces]
        seen = [step.seen for step in steps if step.seen]
        if self.moved or pieces:
            reports = [replace(step.report, rejected=list(map(located, step.report.rejected))) for step in steps]
            self.journal.commit(pieces, reports, seen)
        for step in steps:
            step.acknowledge()
        self.moved, self.committed_at = False, time.monotonic()
        self.ids_until = max([self.ids_until, *(ids.at for ids in seen)])
        if self.journal.trim_due:
            self._trim()

    def _trim(self) -> None:
        if not self.id_marks or self.id_marks[-1][0] < self.ids_until:
            self.id_marks.append((self.ids_until, self.journal.link.end(IDS)))
        forgotten = 0
        while self.id_marks and self.id_marks[0][0] < self.intake.forgotten_before:
            forgotten = self.id_marks.popleft()[1]
        read = offsets_in(self.journal.checkpoint.cursors.get(INBOX)).get(0, 0)
        self.journal.trim({IDS: forgotten, (INBOX, 0): read})

    def _watch_for_flood(self, arrivals: Arrivals, step: Step) -> None:
        # Only topics count: a stranger on a network must not be able to halt the listener.
        topics = {each.source for each in arrivals.deliveries if is_topic(each.source)}
        for topic in topics:
            read = sum(len(each.records) for each in arrivals.deliveries if each.source == topic)
            bad = sum((each.source, each.reason) == (topic, "malformed") for each in step.report.rejected)
            try:
                self.flood.count(topic, read, bad)
            except Exception:
                self._commit()
                raise
