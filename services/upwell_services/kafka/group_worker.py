"""The consumer loop of the filter, the packer, the merge and the DTW service.

Kafka's consumer group only says which replica works on which partitions. Where to start reading them is in the
pipeline's own state, which does not expire as a group's offsets do.
"""

import contextlib
from collections.abc import Callable
from typing import Protocol

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.lag import watch_lag
from upwell_services.kafka.link import Place, check, deleted_too_soon
from upwell_services.kafka.records import Record
from upwell_services.runtime.lifecycle import Lifecycle

RECORDS_A_TURN = 64
ATTEMPTS = 5
IDLE_SECONDS = 0.5  # A record ends this wait at once.


class Job(Protocol):
    """A service's work on some partitions. It is made anew, from stored state, whenever the group deals them out."""

    starts: dict[Place, int]  # The first offset to read in each partition. It may add others to those it was given.

    @property
    def recovered(self) -> bool:
        """Whether it has caught up with what was published before it began. Until then the service is not ready."""

    def receive(self, record: Record) -> None:
        """Hold a record for `step`. Raises ValueError for a bad one, which goes to the dead-letter topic."""

    def step(self) -> dict[Place, int] | None:
        """Do one piece of work, or return None if more records are needed first.

        It returns the offsets that it has finished with, if any. They are committed only so that tools can show lag.
        """

    def full_inputs(self) -> set[Place]:
        """The partitions of which it holds enough records. They are not read until it has worked on those."""


class GroupWorker:
    """Joins `group` on `topic`, calls `begin` with the partitions that it is given, and feeds the job it returns."""

    def __init__(
        self, lifecycle: Lifecycle, dead: DeadLetters, group: str, topic: str, begin: Callable[[list[int]], Job]
    ) -> None:
        self.lifecycle, self.dead, self.group, self.topic, self.begin = lifecycle, dead, group, topic, begin
        self.link = dead.sender.link
        self.consumer = self.link.consumer(group, {"auto.offset.reset": "error"})
        self.job: Job | None = None
        self.owned: list[int] | None = None  # None while the group deals the partitions out.
        self.begun = False  # Whether `begin` has run for the partitions now owned.
        self.paused: set[Place] = set()
        self.positions: dict[Place, int] = {}
        self.failed_starts: list[dict[Place, int]] = []  # The starts of the last jobs that found their records gone.

    def run(self) -> None:
        watch_lag(self.link, self.lifecycle, self._owned_positions)
        self.consumer.subscribe([self.link.kafka.named(self.topic)], on_assign=self._assigned, on_revoke=self._revoked)
        try:
            busy = False
            while not self.lifecycle.stopping.is_set():
                self.lifecycle.beat(self.group)
                # A job that has work in hand is given one record, so that a backlog stays in Kafka and not in memory.
                self._read(*((0, 1) if busy else (IDLE_SECONDS, RECORDS_A_TURN)))
                if self.owned is not None and not self.begun:
                    self._begin(self.owned)
                busy = bool(self.job and self._work(self.job))
                self.lifecycle.ready(self.group, self.begun and (not self.job or self.job.recovered))
                self.dead.sender.check()
            self.dead.sender.flush()
        finally:
            self.consumer.close()

    def _owned_positions(self) -> dict[Place, int]:
        return {place: offset for place, offset in self.positions.copy().items() if place[0] == self.topic}

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._end_job()
        self.owned = sorted(partition.partition for partition in partitions)
        consumer.assign([])

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._end_job()
        self.owned = None

    def _end_job(self) -> None:
        self._pause(set())
        self.job, self.begun, self.positions = None, False, {}

    def _begin(self, partitions: list[int]) -> None:
        self.job = self.begin(partitions) if partitions else None
        self.positions = dict(self.job.starts) if self.job else {}
        self.consumer.assign([self.link.at(place, offset) for place, offset in self.positions.items()])
        self.begun = True

    def _read(self, timeout: float, most: int) -> None:
        for turn in range(most):
            message = self.consumer.poll(0 if turn else timeout)
            if message is None or self.job is None:
                return
            if error := message.error():
                self._on_error(self.job, error, message.topic())
                return
            record = Record.of(message, str(message.topic()).removeprefix(self.link.kafka.named("")))
            self.positions[record.topic, record.partition] = record.offset + 1
            self.dead.offer(record, self.job.receive)

    def _on_error(self, job: Job, error: KafkaError, topic: str | None) -> None:
        if error.code() != KafkaError._AUTO_OFFSET_RESET:
            return check(error)
        # The records to read are gone. Usually another replica finished with them, and stored newer state to begin
        # from. If the job begins at the same offsets time after time, they are lost.
        self.failed_starts = [starts for starts in self.failed_starts if starts == job.starts] + [job.starts]
        if len(self.failed_starts) == ATTEMPTS:
            raise deleted_too_soon(topic)
        self._end_job()
        self.consumer.assign([])
        return None

    def _work(self, job: Job) -> bool:
        finished = job.step()
        if finished:
            with contextlib.suppress(KafkaException):
                self.consumer.commit(offsets=[self.link.at(*each) for each in finished.items()], asynchronous=True)
        self._pause(job.full_inputs())
        return finished is not None

    def _pause(self, places: set[Place]) -> None:
        if more := places - self.paused:
            self.consumer.pause([self.link.at(place) for place in more])
        if fewer := self.paused - places:
            self.consumer.resume([self.link.at(place) for place in fewer])
        self.paused = places
