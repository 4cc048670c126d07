"""The shards: bags in; candidates out. Each also writes its keywords' counts to the Faust table, window by window.

The order of a shard's work is:

1. Add up a span's bags as they arrive. When every packer has closed the span, score it and send the candidates.
2. Write the span's windows to the table, and wait until the changelog has them.
3. Now and then, once Kafka has the candidates too, store a snapshot of the baseline.
4. Only then delete the bags that it covers, older snapshots, and windows that have left the history.

A successor starts from the newest snapshot, and writes the same candidates and blocks again.
"""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from typing import Any

import faust
from aiokafka.errors import IllegalStateError
from confluent_kafka import KafkaException
from faust.types import TP

from upwell.settings.detection import Ranking
from upwell_services.kafka import snapshots
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.lag import watch_lag
from upwell_services.kafka.link import Link, deleted_too_soon
from upwell_services.kafka.records import HEADER, Envelope, Record
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.topics import CHANGELOG
from upwell_services.ranker import history
from upwell_services.ranker.app import Counts
from upwell_services.ranker.owned_shard import STATE, OwnedShard, ShardSnapshot, load_snapshot
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle, Stopped

QUIET_SECONDS = 1  # With records waiting and none delivered for this long, Faust has skipped some.
# After writing to the table, a shard lets this many times as long pass, up to a limit, before it writes again. On a
# backlog of thin windows, most then leave the history unwritten. It pauses after scoring too, which leaves the cores
# to the merge while a window's readers wait.
WRITING_PAUSE, LONGEST_PAUSE_SECONDS = 10, 2


class Shards:
    def __init__(self, app: faust.App, link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
        self.app, self.link, self.lifecycle, self.ranking = app, link, lifecycle, ranking
        self.sender = Sender(link)
        self.dead = DeadLetters(self.sender, "ranker", lifecycle.serving.poison_limit)
        self.held: dict[int, OwnedShard] = {}
        self.busy, self.finishing = False, asyncio.Event()
        self.worked_at = time.monotonic()
        table: Any = app.Table("counts", key_type=bytes, value_type=bytes, recovery_buffer_size=8)
        self.table: Counts = table.tumbling(ranking.window).table
        self.table.on_bad_record = self.dead.report
        self.table.changelog_end = lambda number: link.bounds((CHANGELOG, number))[1]
        self.table.on_recover(self._on_recover)
        self.topic = link.kafka.named("bags")
        app.agent(app.topic(self.topic, key_type=bytes, value_type=bytes, acks=False), name="shards")(self._agent)
        app.consumer.positions = self._positions  # type: ignore[attr-defined]
        watch_lag(link, lifecycle, lambda: {("bags", tp.partition): offset for tp, offset in self._positions().items()})

    def _positions(self) -> dict[TP, int]:
        return {TP(self.topic, number): owned.collector.position for number, owned in self.held.copy().items()}

    async def _on_recover(self) -> None:
        with self._failing_loudly():
            assigned = {tp.partition for tp in self.app.assignor.assigned_actives() if tp.topic == self.topic}
            self.table.keep_only(assigned)
            self.held = {number: owned for number, owned in self.held.items() if number in assigned}
            metrics.TABLE_BYTES.clear()
            metrics.TABLE_KEYS.clear()
            for number in assigned:
                self._restore(number, await asyncio.to_thread(load_snapshot, self.link, number, self.dead))
                self._measure(number)

    @contextlib.contextmanager
    def _failing_loudly(self) -> Iterator[None]:
        """Faust and asyncio would drop an error in a callback or a task."""
        try:
            yield
        except Stopped:
            pass
        except Exception as error:
            self.lifecycle.fail(error)

    def _restore(self, number: int, saved: ShardSnapshot | None) -> bool:
        """Start from the snapshot, unless the shard is held already and has got as far. Returns whether it did."""
        newer = number not in self.held or (saved is not None and saved.spans > self.held[number].collector.span)
        if newer:
            self.held[number] = OwnedShard(number, self.ranking, self.lifecycle.serving.partitions, saved)
        return newer

    async def _agent(self, stream: Any) -> None:
        async for event in stream.events():
            message = event.message
            owned = self.held.get(message.partition)
            if owned is None or message.offset != owned.collector.position:
                continue
            self.busy = True
            try:
                header = dict(message.headers or ()).get(HEADER)
                record = Record("bags", message.partition, message.offset, header, message.value or b"")
                self.dead.offer(record, owned.collector.add)
                while owned.collector.complete:
                    await self._close_span(owned)
                while owned.collector.has_all(owned.bags_taken):
                    await asyncio.to_thread(owned.shard.add, owned.collector.take_all(owned.bags_taken))
                    owned.bags_taken += 1
            except Exception as error:
                self.held.clear()
                self.lifecycle.fail(error)
            self.busy, self.worked_at = False, time.monotonic()
            self.lifecycle.beat("shards")

    async def _close_span(self, owned: OwnedShard) -> None:
        (bags, _), owned.bags_taken = owned.collector.take(), 0
        span = next(bag.span for bag in bags if bag.span)
        envelope = Envelope(topic="candidates", span=span.number, sender=owned.number)
        started = time.monotonic()
        with owned.cadence.working():
            await asyncio.to_thread(lambda: self.sender.send(envelope, owned.shard.rank(bags)))
        owned.scoring_seconds = time.monotonic() - started
        if span.ends_day or (owned.cadence.due and not owned.unsaved):
            owned.unsaved = ShardSnapshot(span.number + 1, owned.collector.resume, owned.shard.state)
        self._store_if_due(owned)

    def _store_if_due(self, owned: OwnedShard) -> None:
        due = owned.unsaved or (owned.unwritten and time.monotonic() > owned.write_after)
        if due and (owned.storing is None or owned.storing.done()):
            owned.storing = asyncio.create_task(self._store(owned))

    async def _store(self, owned: OwnedShard) -> None:
        """Runs beside the next spans, which replace the shard's state and never change it."""
        pause = min(WRITING_PAUSE * owned.scoring_seconds, LONGEST_PAUSE_SECONDS)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.finishing.wait(), pause)
        if self.held.get(owned.number) is not owned:  # It has moved to another replica meanwhile.
            return
        snapshot, started = owned.unsaved, time.monotonic()
        with self._failing_loudly():
            await self.table.write(await asyncio.to_thread(owned.take_blocks))
            self._measure(owned.number)
            now = time.monotonic()
            owned.write_after = now + min(WRITING_PAUSE * (now - started), LONGEST_PAUSE_SECONDS)
            if snapshot:
                with owned.cadence.saving():
                    await asyncio.to_thread(self._save, owned.number, snapshot)
                if owned.unsaved is snapshot:
                    owned.unsaved = None
                await asyncio.to_thread(self._trim, owned.number, snapshot)

    async def finish(self) -> None:
        """Write the history before the service stops, so that `explain` finds every published window."""
        self.finishing.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_PAUSE_SECONDS):
                for owned in list(self.held.values()):
                    while owned.unwritten or (owned.storing and not owned.storing.done()):
                        owned.write_after = 0.0
                        self._store_if_due(owned)  # It lets only one task write for a shard at a time.
                        await asyncio.sleep(0.01)

    def _save(self, number: int, snapshot: ShardSnapshot) -> None:
        self.sender.flush()
        self.sender.send(Envelope(topic=STATE, span=snapshot.spans), snapshot, number)
        self.sender.flush()

    def _trim(self, number: int, snapshot: ShardSnapshot) -> None:
        self.link.trim({("bags", number): snapshot.offset})
        snapshots.trim(self.link, (STATE, number), ShardSnapshot, self.dead)
        history.trim(self.link, number, snapshot.counts.window, self.dead)

    def _measure(self, number: int) -> None:
        sizes = self.table.block_sizes(number)
        metrics.TABLE_KEYS.labels(number).set(len(sizes))
        metrics.TABLE_BYTES.labels(number).set(sum(sizes))

    async def tend(self) -> None:
        """Called a few times a second: answers the probes, stores what is due, and goes back for skipped records."""
        self.sender.check()
        settled = self.app.tables.recovery.completed.is_set() and not self.app.rebalancing  # type: ignore[attr-defined]
        self.lifecycle.ready("shards", settled)
        if self.busy or not settled:
            return
        self.lifecycle.beat("shards")
        for owned in self.held.values():
            self._store_if_due(owned)
        if time.monotonic() - self.worked_at > QUIET_SECONDS:
            self.worked_at = time.monotonic()
            for partition, position in self._positions().items():
                # These fail while a broker is away or a rebalance begins. The next call tries again.
                with contextlib.suppress(KafkaException, AssertionError, IllegalStateError):
                    if (self.app.consumer.highwater(partition) or 0) > position:
                        await self._rewind(partition, position)

    async def _rewind(self, partition: TP, position: int) -> None:
        number, place = partition.partition, ("bags", partition.partition)
        following = await asyncio.to_thread(lambda: next(self.link.scan(place, position), None))
        if (await asyncio.to_thread(self.link.bounds, place))[0] <= position:
            if following and self._positions().get(partition) == position:
                # Offsets have gaps if a stranger wrote to the topic in a transaction.
                self.held[number].collector.position = following.offset
        else:
            # A former owner has deleted these bags, so it has stored a snapshot that includes them.
            saved = await asyncio.to_thread(load_snapshot, self.link, number)
            if self._positions().get(partition) == position and not self._restore(number, saved):
                raise deleted_too_soon(self.topic)
        if number in self.held:
            await self.app.consumer.seek(partition, self.held[number].collector.position)
