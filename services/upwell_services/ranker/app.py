"""Faust, set up so that it can count exactly. This uses its private hooks, which is why its version is pinned.

As it comes, Faust expires windows by the wall clock, commits offsets apart from the changelog, and skips records in
a rebalance. Here the table expires by stream time, and the shards say where to read and check every offset.
"""

import asyncio
import contextlib
import ssl
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby, islice
from typing import Any

import faust
import mode
import msgspec
from aiokafka.abc import AbstractTokenProvider
from confluent_kafka import KafkaException
from faust.transport.drivers import aiokafka
from faust.types import TP

from upwell.explaining.history import BlockLabel
from upwell.stages.shard import HISTORY_WINDOWS
from upwell_services.kafka import oauth
from upwell_services.kafka.link import SESSION_SECONDS
from upwell_services.kafka.records import HEADER, Record
from upwell_services.kafka.settings import Kafka
from upwell_services.kafka.topics import CHANGELOG
from upwell_services.ranker.history import label_of

# A block's label as JSON, and the start and end of its window.
Key = tuple[str, tuple[float, float]]
# So many of a shard's newest blocks are held in memory and read on recovery. On most streams that is the whole history.
# On a very busy one, the rest is only in the changelog.
BLOCKS_IN_MEMORY = 512


class Counts(faust.Table):
    """The window history: a tumbling-window table of columnar blocks of keyword counts.

    A key always gets the same value, so neither a replay nor a former owner's late write can spoil it.
    """

    on_bad_record: Callable[[Record, ValueError], None]
    changelog_end: Callable[[int], int]  # A partition's next offset.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._unconfirmed: list[Any] = []
        self._labels: dict[Key, BlockLabel] = {}

    async def write(self, blocks: Iterable[tuple[BlockLabel, bytes]]) -> None:
        """Add blocks, and wait until the changelog has them."""
        for label, block in blocks:
            self[self._register(label)] = block
        self._expire()
        writes, self._unconfirmed = self._unconfirmed, []
        await asyncio.gather(*writes)

    def block_sizes(self, shard: int) -> list[int]:
        return [len(self.data[key]) for key, label in self._labels.items() if label.shard == shard]

    def keep_only(self, shards: set[int]) -> None:
        self._discard(lambda label: label.shard not in shards)

    def _register(self, label: BlockLabel) -> Key:
        tumbling: Any = self.window
        key = msgspec.json.encode(label).decode(), tumbling.current(label.window * tumbling.size)
        self._labels[key] = label
        return key

    def _expire(self) -> None:
        kept: set[BlockLabel] = set()
        for _, labels in groupby(sorted(self._labels.values(), reverse=True), lambda label: label.shard):
            newest = list(islice(labels, BLOCKS_IN_MEMORY))
            kept.update(label for label in newest if label.window > newest[0].window - HISTORY_WINDOWS)
        self._discard(lambda label: label not in kept)

    def _discard(self, unwanted: Callable[[BlockLabel], bool]) -> None:
        """Drop blocks from memory. The changelog is trimmed, so it needs no tombstones."""
        for key in [key for key, label in self._labels.items() if unwanted(label)]:
            del self.data[key], self._labels[key]

    # Faust calls the methods below.

    def persisted_offset(self, tp: TP) -> int | None:
        """Recovery reads the changelog from after this offset, or all of it."""
        with contextlib.suppress(KafkaException):
            if (skipped := self.changelog_end(tp.partition) - BLOCKS_IN_MEMORY) > 0:
                return skipped - 1
        return None

    def partition_for_key(self, key: Any) -> int:
        return self._labels[key].shard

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
            header = dict(message.headers or ()).get(HEADER)
            record = Record(CHANGELOG, message.partition, message.offset, header, message.value or b"")
            try:
                if label := label_of(record):
                    self.data[self._register(label)] = record.value
            except ValueError as error:
                self.on_bad_record(record, error)
        self._expire()

    def _should_expire_keys(self) -> bool:
        return False


class _NothingRead(dict):
    """Stands in for Faust's record of the offsets that it has read, by which it would drop rewound records."""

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


class _Tokens(AbstractTokenProvider):
    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka

    async def token(self) -> str:
        return (await asyncio.to_thread(oauth.token, self._kafka))[0]

    def extensions(self) -> dict[str, str]:
        return dict(self._kafka.kafka_oauth_extensions)


def _credentials(kafka: Kafka) -> Any:
    context = ssl.create_default_context(cafile=kafka.kafka_ca) if kafka.uses_tls else None
    if context and kafka.kafka_cert:
        context.load_cert_chain(kafka.kafka_cert, kafka.kafka_key)
    if kafka.uses_oauth:
        return faust.OAuthCredentials(oauth_cb=_Tokens(kafka), ssl_context=context)
    if kafka.kafka_username:
        return faust.SASLCredentials(
            username=kafka.kafka_username,
            password=kafka.kafka_password,
            mechanism=kafka.kafka_sasl.upper(),
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None
