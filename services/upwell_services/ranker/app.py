"""Faust, set up so that it can count exactly. This uses its private hooks, which is why its version is pinned.

As it comes, Faust expires windows by the wall clock, commits offsets apart from the changelog, and skips records in
a rebalance. Here the table keeps what it is given, and the shards say where to read and check every offset.
"""

import asyncio
import ssl
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import faust
import mode
import msgspec
from faust.transport.drivers import aiokafka
from faust.types import TP

from upwell_services.kafka.link import SESSION_SECONDS
from upwell_services.kafka.records import HEADER, Record
from upwell_services.kafka.settings import Kafka
from upwell_services.kafka.topics import CHANGELOG

# A block's header, and the start and end of its window.
Key = tuple[str, tuple[float, float]]


class Counts(faust.Table):
    """A tumbling-window table of columnar blocks of keyword counts. Each key is written once, so no write is stale."""

    on_bad_record: Callable[[Record, ValueError], None]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._unconfirmed: list[Any] = []
        self.shard_of: dict[Key, int] = {}

    def blocks(self, shard: int) -> dict[Key, bytes]:
        return {key: self.data[key] for key, owner in self.shard_of.items() if owner == shard}

    def replace(self, shard: int, window: int, blocks: Iterable[tuple[bytes, bytes]]) -> None:
        """Hold a shard's counts as of this window, in place of its earlier ones."""
        tumbling: Any = self.window
        self.discard(self.blocks(shard))
        for header, block in blocks:
            key = header.decode(), tumbling.current(window * tumbling.size)
            self.shard_of[key] = shard
            self[key] = block

    def partition_for_key(self, key: Any) -> int:
        return self.shard_of[key]

    def discard(self, keys: Iterable[Key]) -> None:
        """Drop blocks from memory. The changelog is trimmed, so it needs no tombstones."""
        for key in keys:
            del self.data[key], self.shard_of[key]

    async def stored(self) -> None:
        """Wait until the changelog has every write."""
        writes, self._unconfirmed = self._unconfirmed, []
        await asyncio.gather(*writes)

    def send_changelog(self, partition: Any, key: Any, value: Any, *_: Any, **__: Any) -> Any:
        write = self.changelog_topic.send_soon(
            key=msgspec.json.encode(key),
            value=value,
            partition=partition,
            headers={HEADER: key[0].encode()},
            eager_partitioning=True,
        )
        self._unconfirmed.append(write)
        return write

    def apply_changelog_batch(self, batch: Iterable[Any]) -> None:
        for message in (event.message for event in batch):
            try:
                key = msgspec.json.decode(message.key or b"", type=Key)
            except ValueError as error:
                self.on_bad_record(
                    Record(CHANGELOG, message.partition, message.offset, None, message.value or b""), error
                )
            else:
                self.data[key], self.shard_of[key] = message.value or b"", message.partition

    def _should_expire_keys(self) -> bool:
        return False


class _NothingRead(dict):
    def __getitem__(self, partition: TP) -> None:
        return None


class _ConsumerThread(aiokafka.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        # A partition waits for the fetch in flight, which Faust lets last 1.5 s.
        consumer._fetch_max_wait_ms = 50
        return consumer


class Consumer(aiokafka.Consumer):
    """Delivers every record, rewound ones too, and resumes where the shards are."""

    positions: Callable[[], Mapping[TP, int]]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._read_offset = _NothingRead()

    def _new_consumer_thread(self) -> Any:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        await self.seek_wait({tp: offset for tp, offset in self.positions().items() if tp in self.assignment()})
        return {}

    async def seek(self, partition: TP, offset: int) -> None:
        """Faust's own changes the fetcher's buffers from outside the fetcher's thread."""
        await self.seek_wait({partition: offset})

    def getmany(self, timeout: float) -> Any:
        return super().getmany(0.1)

    def on_buffer_full(self, tp: TP) -> None:
        """A full buffer blocks the reader anyway; Faust's own pause adds a second's sleep."""


def make_app(kafka: Kafka, shards: int, folder: str) -> faust.App:
    app = faust.App(
        kafka.named("ranker"),
        broker=[f"kafka://{address}" for address in kafka.kafka_brokers],
        broker_credentials=_credentials(kafka),
        store="memory://",
        datadir=folder,
        key_serializer="raw",
        value_serializer="raw",
        Table=Counts,
        agent_supervisor=mode.CrashingSupervisor,
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        topic_partitions=shards,
        table_standby_replicas=0,
        broker_session_timeout=SESSION_SECONDS,
        broker_heartbeat_interval=1,
        broker_check_crcs=False,
        consumer_max_fetch_size=4 << 20,
        stream_recovery_delay=0,
        stream_buffer_maxsize=16,
    )
    app.finalize()
    app.transport.Consumer = Consumer  # type: ignore[misc]
    return app


def _credentials(kafka: Kafka) -> Any:
    context = ssl.create_default_context(cafile=kafka.kafka_ca) if kafka.uses_tls else None
    if context and kafka.kafka_cert:
        context.load_cert_chain(kafka.kafka_cert, kafka.kafka_key)
    if kafka.kafka_username:
        return faust.SASLCredentials(
            username=kafka.kafka_username,
            password=kafka.kafka_password,
            mechanism=kafka.kafka_sasl.upper(),
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None
