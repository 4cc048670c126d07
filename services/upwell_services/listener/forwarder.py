"""A further listener. It orders nothing: it passes its sources' posts to the inbox, with its cursors."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from upwell.live.feed import Delivery, Receipt
from upwell.live.intake import read_records
from upwell.live.merge import merged
from upwell.live.queues import Arrivals
from upwell.live.silence import Silence
from upwell.model.errors import UpwellError
from upwell.model.posts import Rejected
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.kafka.dead import DeadLetters, letter
from upwell_services.kafka.link import Link
from upwell_services.kafka.records import RECORD_BYTES, Record
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.transactions import Transactions
from upwell_services.listener.feeds import count_reconnect, feeds_of
from upwell_services.listener.topic_feed import located
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

CURSORS = "inbox-cursors", 0


class Cursors(msgspec.Struct):
    name: str
    cursors: dict[str, str]
    schema: int = 1


def forward(link: Link, lifecycle: Lifecycle, reading: Reading, live: Live) -> bool:
    """Returns whether all the sources ended."""
    if "demo" in live.source:
        raise UpwellError("demo's generated posts cannot be mixed with another source's")
    feeds, forwarder = feeds_of(link, lifecycle.serving, live), Forwarder(link, lifecycle, reading, live)
    with merged(
        feeds, dict(forwarder.stored.cursors), count_reconnect, forwarder.take_over, lifecycle.stopping
    ) as stream:
        return len(forwarder.run(stream)) == len(feeds)


class Forwarder:
    transactions: Transactions

    def __init__(self, link: Link, lifecycle: Lifecycle, reading: Reading, live: Live) -> None:
        self.link, self.lifecycle, self.reading = link, lifecycle, reading
        self.silence = Silence(live.source, live.stall_timeout)
        self.stored = Cursors(lifecycle.serving.to_inbox, {})
        for record in link.scan(CURSORS, wait=False):
            with suppress(ValueError):
                self._recall(record)

    def take_over(self) -> Mapping[str, str]:
        # If it is killed in a transaction, the inbox waits until it is back or this time has passed.
        self.transactions = Transactions(self.link, f"listener-{self.stored.name}", timeout_seconds=60)
        dead = DeadLetters(Sender(self.link), "listener", self.lifecycle.serving.poison_limit)
        for record in self.link.scan(CURSORS):
            dead.offer(record, self._recall)
        return dict(self.stored.cursors)

    def _recall(self, record: Record) -> None:
        if (found := msgspec.json.decode(record.value, type=Cursors)).name == self.stored.name:
            self.stored = found

    def run(self, stream: Iterator[Arrivals]) -> frozenset[str]:
        """Returns the names of the feeds that ended."""
        self.lifecycle.ready("listener")
        for arrivals in stream:
            self.lifecycle.beat("listener")
            if arrivals.deliveries:
                self._forward(arrivals)
            self.silence.watch(arrivals.connected)
        return arrivals.ended

    def _forward(self, arrivals: Arrivals) -> None:
        self.stored.cursors |= arrivals.cursors
        sorted_out = [(delivery, *self._sort_out(delivery)) for delivery in arrivals.deliveries]
        letters = [letter("listener", located(rejected)) for *_, refused in sorted_out for rejected in refused]

        def write(sender: Sender) -> None:
            for delivery, records, _ in sorted_out:
                for record in records:
                    sender.write("inbox", record, timestamp=max(0, delivery.arrived))
            for message in letters:
                sender.write("dead", message)
            sender.write(CURSORS[0], msgspec.json.encode(self.stored), key=self.stored.name)

        # 1. One transaction stores the records, dead letters and cursors. 2. Senders are told that they are stored.
        self.transactions.commit(write)
        for delivery, records, refused in sorted_out:
            metrics.POSTS_IN.labels("listener").inc(len(delivery.records))
            metrics.POSTS_OUT.labels("listener").inc(len(records))
            if records:
                metrics.LAST_POST.set_to_current_time()
            if delivery.done:
                delivery.done(Receipt(len(records), refused))

    def _sort_out(self, delivery: Delivery) -> tuple[list[bytes], list[Rejected]]:
        """Bad records stop here, where their sender can be told and they cannot flood the inbox."""
        batch = read_records(delivery.records, self.reading, delivery.source)
        self.silence.hear(delivery.source, batch)
        faults = {(each.line or 1) - 1: (each.reason, each.detail) for each in batch.rejected}
        records, refused = [], []
        for index, record in enumerate(delivery.records):
            fault = ("too large", f"over {RECORD_BYTES:,} bytes") if len(record) > RECORD_BYTES else faults.get(index)
            if fault:
                line = None if delivery.first_line is None else delivery.first_line + index
                refused.append(Rejected(delivery.source, line, *fault, record.decode(errors="replace")))
            else:
                records.append(record)
        return records, refused
