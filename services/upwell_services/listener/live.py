"""The listener on live sources and the inbox."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from upwell.live.feed import Feed
from upwell.live.intake import Intake, Step
from upwell.live.memory import Seen
from upwell.live.merge import merged
from upwell.live.queues import Arrivals
from upwell.live.starting import learn_first
from upwell.model import wire
from upwell.model.rules import Rules
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.kafka.dead import Flood
from upwell_services.kafka.records import Record
from upwell_services.listener.commands import CommandFollower
from upwell_services.listener.feeds import count_reconnect
from upwell_services.listener.journal import IDS, Journal
from upwell_services.listener.topic_feed import INBOX, TopicFeed, is_topic, located, offsets_in
from upwell_services.runtime.lifecycle import Lifecycle

# No story is told before its second is decided, so posts wait for that and share a transaction, within these limits.
GATHER_SECONDS = 2
GATHER_POSTS = 16_000


class LiveListener:
    def __init__(
        self, journal: Journal, lifecycle: Lifecycle, live: Live, reading: Reading, rules: Callable[[], Rules]
    ) -> None:
        self.journal, self.lifecycle, self.live, self.rules = journal, lifecycle, live, rules
        self.id_marks: deque[tuple[float, int]] = deque()  # Ids before the offset are from no later than the time.
        self.ids_until = float("-inf")
        self.intake = Intake(live, reading, journal.sequencer)
        self.flood = Flood(lifecycle.serving.poison_limit)
        self.steps: list[Step] = []
        self.moved = False  # Whether there is anything to commit.
        self.committed_at = time.monotonic()

    def run(self, feeds: Sequence[Feed]) -> bool:
        """Until the service is stopped or all the feeds have ended. Returns whether they ended."""
        journal, link = self.journal, self.journal.link
        inbox = [] if "demo" in self.live.source else [TopicFeed(link, INBOX, link.kafka.named(INBOX))]
        cursors = dict(journal.checkpoint.cursors)
        with (
            merged([*feeds, *inbox], cursors, count_reconnect, self._take_over, self.lifecycle.stopping) as stream,
            closing(CommandFollower(journal)) as commands,
        ):
            self.lifecycle.ready("listener")
            for arrivals in stream:
                self._step(arrivals, commands)
                if len(arrivals.ended) == len(feeds):
                    self._commit()
                    last = [] if self.lifecycle.serving.keep_open else journal.sequencer.finish(self.rules())
                    journal.commit_last(last + commands.hasten(self.rules()), self.rules())
                    return True
            self._commit()
        return False

    def _take_over(self) -> Mapping[str, str]:
        if not self.journal.is_active:
            self.journal.take_over()
        for seen in self._stored_ids():
            self.intake.gate.memory.add(seen)
        learn_first(self.live, self.journal.sequencer)
        self.journal.commit([])  # Commands learn from the checkpoint that a listener is running.
        return dict(self.journal.checkpoint.cursors)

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

    def _step(self, arrivals: Arrivals, commands: CommandFollower) -> None:
        self.lifecycle.beat("listener")
        checkpoint, sequencer, rules = self.journal.checkpoint, self.journal.sequencer, self.rules()
        before = checkpoint.commands, sequencer.state.decided, sequencer.state.span
        commanded = commands.obey(rules)
        self.steps.append(step := self.intake.step(arrivals, rules))
        step.pieces[:0] = commanded
        checkpoint.cursors |= arrivals.cursors
        after = checkpoint.commands, sequencer.state.decided, sequencer.state.span
        is_awaited = bool(step.receipts) or before != after  # By a sender, a moderator or the later stages.
        self.moved |= is_awaited or bool(arrivals.cursors or any(each.records for each in arrivals.deliveries))
        if (
            is_awaited
            or sum(len(each.report.posts) for each in self.steps) > GATHER_POSTS
            or time.monotonic() - self.committed_at > GATHER_SECONDS
        ):
            self._commit()
        self._watch_for_flood(arrivals, step)

    def _commit(self) -> None:
        steps, self.steps = self.steps, []
        seen = [step.seen for step in steps if step.seen]
        # 1. One transaction stores the pieces, dead letters, ids and cursors.
        if self.moved:
            for step in steps:
                self.journal.report(replace(step.report, rejected=list(map(located, step.report.rejected))))
            self.journal.commit([piece for step in steps for piece in step.pieces], seen)
        # 2. Senders are told that their posts are stored.
        for step in steps:
            step.acknowledge()
        self.ids_until = max([self.ids_until, *(ids.at for ids in seen)])
        # 3. What that transaction has outdated is deleted.
        if self.moved and self.journal.trim_due:
            self._trim()
        self.moved, self.committed_at = False, time.monotonic()

    def _trim(self) -> None:
        if not self.id_marks or self.id_marks[-1][0] < self.ids_until:
            self.id_marks.append((self.ids_until, self.journal.link.end(IDS)))
        forgotten = 0
        while self.id_marks and self.id_marks[0][0] < self.intake.forgotten_before:
            forgotten = self.id_marks.popleft()[1]
        read = offsets_in(self.journal.checkpoint.cursors.get(INBOX)).get(0, 0)
        self.lifecycle.in_background(self.journal.trimming({IDS: forgotten, (INBOX, 0): read}))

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
