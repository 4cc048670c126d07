"""A Kafka topic of posts as a live source: a user's own, or the inbox."""

import time
from collections import deque
from dataclasses import replace
from heapq import merge
from itertools import groupby
from operator import itemgetter

import orjson
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import TopicMetadata

from upwell.live.feed import Outlet, kind_of
from upwell.model.errors import UpwellError
from upwell.model.posts import Rejected
from upwell_services.kafka.link import CONNECT_SECONDS, Link, check

INBOX = "inbox"
LINES_A_PARTITION = 1 << 48  # A feed numbers its records with one integer, which here holds the partition too.
RECORDS_A_TURN = 5000
HELD_RECORDS = 20_000
DISCOVER_SECONDS = 5
PATIENCE_SECONDS = 5  # How long the other partitions wait for one that has records and delivers none.

Held = tuple[int, int, int, bytes]  # The second of arrival, partition, offset and value.


def offsets_in(cursor: str | None) -> dict[int, int]:
    """The next offset of each partition."""
    return {int(partition): offset for partition, offset in orjson.loads(cursor or "{}").items()}


def is_topic(source: str) -> bool:
    return kind_of(source) in (INBOX, "kafka")


def located(rejected: Rejected) -> Rejected:
    """Give a topic's bad record its partition and offset."""
    if not is_topic(rejected.source) or rejected.line is None:
        return rejected
    partition, offset = divmod(rejected.line, LINES_A_PARTITION)
    return replace(rejected, source=f"{rejected.source.removeprefix('kafka:')}/{partition}", line=offset)


class Interleaver:
    """Puts the partitions' records in order of arrival, so that a backlog falls in its own windows."""

    def __init__(self) -> None:
        self.held: dict[int, deque[Held]] = {}
        self.behind: dict[int, float] = {}  # Partitions with more to read, and when each was last heard from.

    def include(self, partition: int) -> None:
        self.held[partition], self.behind[partition] = deque(), time.monotonic()

    def reached_end(self, partition: int) -> None:
        self.behind.pop(partition, None)

    def add(self, record: Held) -> None:
        self.held[record[1]].append(record)
        self.behind[record[1]] = time.monotonic()

    def release(self) -> list[Held]:
        """The records that nothing still to be read comes before."""
        awaited = [n for n, heard in self.behind.items() if self.held[n] or time.monotonic() - heard < PATIENCE_SECONDS]
        horizon = min((max(self.held[n])[0] if self.held[n] else -1 for n in awaited), default=float("inf"))
        runs: list[list[Held]] = []
        for records in self.held.values():
            runs.append([])
            while records and records[0][0] <= horizon:
                runs[-1].append(records.popleft())
        return list(merge(*runs, key=itemgetter(0)))


def _is_missing(topic: TopicMetadata) -> bool:
    if topic.error:
        check(topic.error)
    return bool(topic.error and topic.error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART)


class TopicFeed:
    def __init__(self, link: Link, name: str, topic: str) -> None:
        self.link, self.name, self.topic = link, name, topic
        self.positions: dict[int, int] = {}
        self.was_missing = False
        if _is_missing(link.patiently(lambda: link.admin.list_topics(topic, CONNECT_SECONDS)).topics[topic]):
            raise UpwellError(f"there is no topic {topic}; check --source-topic")

    def run(self, outlet: Outlet) -> None:
        self.positions = offsets_in(outlet.cursor)
        interleaver = Interleaver()
        consumer = self.link.consumer("source", {"enable.partition.eof": True, "fetch.wait.max.ms": 500})
        discovered_at = float("-inf")
        paused: set[int] = set()
        try:
            while not outlet.stopped.is_set():
                if not interleaver.held or time.monotonic() - discovered_at > DISCOVER_SECONDS:
                    self._discover(consumer, interleaver)
                    discovered_at = time.monotonic()
                self._read(consumer, interleaver)
                self._hand_over(interleaver.release(), outlet)
                if interleaver.held and not interleaver.behind:
                    outlet.put([])
                full = {n for n, records in interleaver.held.items() if len(records) > HELD_RECORDS}
                consumer.pause([TopicPartition(self.topic, n) for n in full - paused])
                consumer.resume([TopicPartition(self.topic, n) for n in paused - full])
                interleaver.behind |= dict.fromkeys(paused & interleaver.behind.keys(), time.monotonic())
                paused = full
        finally:
            consumer.close()

    def _hand_over(self, released: list[Held], outlet: Outlet) -> None:
        """One call for each run of consecutive offsets that arrived in the same second."""
        runs = groupby(enumerate(released), key=lambda pair: (*pair[1][:2], pair[1][2] - pair[0]))
        for (second, partition, _), run in runs:
            records = [record for _, record in run]
            self.positions[partition] = records[-1][2] + 1
            cursor = orjson.dumps(self.positions, option=orjson.OPT_NON_STR_KEYS).decode()
            first_line = partition * LINES_A_PARTITION + records[0][2]
            outlet.put([value for *_, value in records], cursor=cursor, arrived=second, first_line=first_line)

    def _discover(self, consumer: Consumer, interleaver: Interleaver) -> None:
        try:
            found = consumer.list_topics(self.topic, CONNECT_SECONDS).topics[self.topic]
        except KafkaException:
            return
        # Only a second finding counts, since a broker that has just started may not know the topic yet.
        if (is_missing := _is_missing(found)) and self.was_missing:
            raise UpwellError(f"the topic {self.topic} was deleted while it was being read")
        self.was_missing = is_missing
        for partition in found.partitions.keys() - interleaver.held.keys():
            interleaver.include(partition)
            start = self.positions.get(partition, OFFSET_BEGINNING)
            consumer.incremental_assign([TopicPartition(self.topic, partition, start)])

    def _read(self, consumer: Consumer, interleaver: Interleaver) -> None:
        first = consumer.poll(0.25)  # Returns with the first record, where `consume` would wait for them all.
        messages = [] if first is None else [first, *consumer.consume(RECORDS_A_TURN, 0.05)]
        now = int(time.time())
        for message in messages:
            partition = message.partition() or 0
            if (error := message.error()) is None:
                stamp = message.timestamp()[1] // 1000
                second = stamp if 0 < stamp < now else now
                interleaver.add((second, partition, message.offset() or 0, message.value() or b""))
            elif error.code() == KafkaError._PARTITION_EOF:
                interleaver.reached_end(partition)
            else:
                check(error)
