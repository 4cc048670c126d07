"""The shards: bags in; candidates out. Each keeps its keywords' counts in the Faust table, under their last window."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from typing import Any

import faust
from aiokafka.errors import IllegalStateError
from confluent_kafka import KafkaException
from faust.types import TP

from upwell.model import wire
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag
from upwell.stages.shard import Shard, ShardState
from upwell_services.kafka import snapshots
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.lag import watch_lag
from upwell_services.kafka.link import Link, deleted_too_soon
from upwell_services.kafka.records import HEADER, Envelope, Record, cut
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.topics import CHANGELOG
from upwell_services.ranker.app import Counts
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle, Stopped

QUIET_SECONDS = 1  # With records waiting and none delivered for this long, Faust has skipped some.


@wire.tagged("ShardSnapshot")
@dataclass(frozen=True)
class ShardSnapshot:
    spans: int  # Spans before this number are counted in.
    offset: int  # Where later spans begin in the bags topic.
    counts: ShardState


class OwnedShard:
    def __init__(self, ranking: Ranking, packers: int, saved: ShardSnapshot | None) -> None:
        self.shard = Shard(ranking, saved.counts if saved else None)
        self.collector = Collector(Bag, packers, saved.spans, saved.offset) if saved else Collector(Bag, packers)
        self.cadence = snapshots.Cadence()
        self.saving: asyncio.Task[None] | None = None


class Shards:
    def __init__(self, app: faust.App, link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
        self.app, self.link, self.lifecycle, self.ranking = app, link, lifecycle, ranking
        self.sender = Sender(link)
        self.dead = DeadLetters(self.sender, "ranker", lifecycle.serving.poison_limit)
        self.held: dict[int, OwnedShard] = {}
        self.busy = False
        self.worked_at = time.monotonic()
        table: Any = app.Table("counts", key_type=bytes, value_type=bytes, recovery_buffer_size=8)
        self.table: Counts = table.tumbling(ranking.window).table
        self.table.on_bad_record = self.dead.report
        self.table.on_recover(self._on_recover)
        self.topic = link.kafka.named("bags")
        app.agent(app.topic(self.topic, key_type=bytes, value_type=bytes, acks=False), name="shards")(self._agent)
        app.consumer.positions = self._positions  # type: ignore[attr-defined]
        watch_lag(link, lifecycle, lambda: {("bags", tp.partition): offset for tp, offset in self._positions().items()})

    def _positions(self) -> dict[TP, int]:
        return {
            TP(self.topic, shard): owned_shard.collector.position for shard, owned_shard in self.held.copy().items()
        }

    async def _on_recover(self) -> None:
        try:
            owned = {tp.partition for tp in self.app.assignor.assigned_actives() if tp.topic == self.topic}
            self.table.discard([key for key, shard in self.table.shard_of.items() if shard not in owned])
            self.held = {shard: owned_shard for shard, owned_shard in self.held.items() if shard in owned}
            metrics.TABLE_BYTES.clear()
            metrics.TABLE_KEYS.clear()
            for shard in owned:
                blocks = self.table.blocks(shard)
                records = [Record(CHANGELOG, shard, 0, key[0].encode(), block) for key, block in blocks.items()]
                self._restore(shard, snapshots.newest(records, ShardSnapshot).state)
                self._measure(shard)
        except Exception as error:  # Faust would drop it.
            self.lifecycle.fail(error)

    def _restore(self, shard: int, saved: ShardSnapshot | None) -> bool:
        newer = shard not in self.held or (saved is not None and saved.spans > self.held[shard].collector.span)
        if newer:
            self.held[shard] = OwnedShard(self.ranking, self.lifecycle.serving.partitions, saved)
        return newer

    async def _agent(self, stream: Any) -> None:
        async for event in stream.events():
            message = event.message
            owned_shard = self.held.get(message.partition)
            if owned_shard is None or message.offset != owned_shard.collector.position:
                continue
            self.busy = True
            try:
                header = dict(message.headers or ()).get(HEADER)
                record = Record("bags", message.partition, message.offset, header, message.value or b"")
                self.dead.offer(record, owned_shard.collector.add)
                while owned_shard.collector.complete:
                    await self._close_span(message.partition, owned_shard)
            except Exception as error:
                self.held.clear()
                self.lifecycle.fail(error)
            self.busy, self.worked_at = False, time.monotonic()
            self.lifecycle.beat("shards")

    async def _close_span(self, shard: int, owned_shard: OwnedShard) -> None:
        bags, _ = owned_shard.collector.take()
        span = bags[0].span
        envelope = Envelope(topic="candidates", span=span.number, sender=shard)
        with owned_shard.cadence.working():
            await asyncio.to_thread(lambda: self.sender.send(envelope, owned_shard.shard.rank(bags)))
        if (owned_shard.cadence.due or span.ends_day) and (owned_shard.saving is None or owned_shard.saving.done()):
            snapshot = ShardSnapshot(span.number + 1, owned_shard.collector.resume, owned_shard.shard.state)
            owned_shard.saving = asyncio.create_task(self._save(shard, owned_shard.cadence, snapshot, span.last))

    async def _save(self, shard: int, cadence: snapshots.Cadence, snapshot: ShardSnapshot, window: int) -> None:
        """Runs beside the next spans, which replace the shard's state and never change it."""
        try:
            with cadence.saving():
                await asyncio.to_thread(self.sender.flush)
                payload = await asyncio.to_thread(wire.encode, snapshot)
                self.table.replace(shard, window, cut(Envelope(topic=CHANGELOG, span=snapshot.spans), payload))
                await self.table.stored()
            self._measure(shard)
            await asyncio.to_thread(self.link.trim, {("bags", shard): snapshot.offset})
            await asyncio.to_thread(snapshots.trim, self.link, (CHANGELOG, shard), ShardSnapshot, self.dead)
        except Stopped:
            pass
        except Exception as error:
            self.lifecycle.fail(error)

    def _measure(self, shard: int) -> None:
        blocks = self.table.blocks(shard)
        metrics.TABLE_KEYS.labels(shard).set(len(blocks))
        metrics.TABLE_BYTES.labels(shard).set(sum(map(len, blocks.values())))

    async def tend(self) -> None:
        """Called a few times a second: answers the probes, and goes back for any record that was skipped."""
        self.sender.check()
        settled = self.app.tables.recovery.completed.is_set() and not self.app.rebalancing  # type: ignore[attr-defined]
        self.lifecycle.ready("shards", settled)
        if self.busy or not settled:
            return
        self.lifecycle.beat("shards")
        if time.monotonic() - self.worked_at > QUIET_SECONDS:
            self.worked_at = time.monotonic()
            for partition, position in self._positions().items():
                # These fail while a broker is away or a rebalance begins. The next call tries again.
                with contextlib.suppress(KafkaException, AssertionError, IllegalStateError):
                    if (self.app.consumer.highwater(partition) or 0) > position:
                        await self._rewind(partition, position)

    async def _rewind(self, partition: TP, position: int) -> None:
        shard, place = partition.partition, ("bags", partition.partition)
        following = await asyncio.to_thread(lambda: next(self.link.scan(place, position), None))
        if (await asyncio.to_thread(self.link.bounds, place))[0] <= position:
            if following and self._positions().get(partition) == position:
                # Offsets have gaps if a stranger wrote to the topic in a transaction.
                self.held[shard].collector.position = following.offset
        else:
            # A former owner has deleted these bags, so it has stored a snapshot that includes them.
            saved = await asyncio.to_thread(snapshots.load, self.link, (CHANGELOG, shard), ShardSnapshot)
            if self._positions().get(partition) == position and not self._restore(shard, saved):
                raise deleted_too_soon(self.topic)
        if shard in self.held:
            await self.app.consumer.seek(partition, self.held[shard].collector.position)
