"""One step from live arrivals to pieces, which one process and the listener share."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

import numpy as np
import polars as pl

from upwell.live.feed import Delivery, Receipt
from upwell.live.gate import GRACE, Gate
from upwell.live.memory import Seen
from upwell.live.queues import Arrivals
from upwell.live.silence import Silence
from upwell.model.posts import APPROVE_STORY, SCHEMA, WITHDRAW_STORY, Batch, Rejected
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.reading import read_json_records
from upwell.reading.limits import KEPT_CHARACTERS
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.stages.sequence import Sequencer


@dataclass
class Step:
    """Store the pieces, `seen` and the arrivals' cursors together, and then acknowledge."""

    pieces: list[Piece] = field(default_factory=list)
    report: Batch = field(default_factory=Batch)
    seen: Seen | None = None
    receipts: list[tuple[Callable[[Receipt], None], Receipt]] = field(default_factory=list)

    def acknowledge(self) -> None:
        for done, receipt in self.receipts:
            done(receipt)


class Intake:
    def __init__(self, live: Live, reading: Reading, sequencer: Sequencer, seen: Iterable[Seen] = ()) -> None:
        self.silence = Silence(live.source, live.stall_timeout)
        self.reading = reading
        self.sequencer = sequencer
        self.gate = Gate(live.max_lateness, seen)

    @property
    def forgotten_before(self) -> float:
        """A stored `Seen` from before this stream time is no longer needed."""
        return self.gate.memory.forgotten_before

    @property
    def remembered(self) -> list[Seen]:
        return self.gate.memory.runs

    def step(self, arrivals: Arrivals, rules: Rules) -> Step:
        step = (
            self._admit(arrivals, rules) if any(each.records or each.done for each in arrivals.deliveries) else Step()
        )
        self.silence.watch(arrivals.connected)
        if arrivals.until > -math.inf:
            step.pieces += self.sequencer.close_before(math.floor(arrivals.until - GRACE), rules)
        return step

    def _admit(self, arrivals: Arrivals, rules: Rules) -> Step:
        deliveries = sorted(arrivals.deliveries, key=lambda delivery: delivery.source)
        records = [record for delivery in deliveries for record in delivery.records]
        batch = self._read(deliveries)
        sequencer = self.sequencer
        verdict = self.gate.admit(batch.posts, arrivals.since, arrivals.until, sequencer.open_from, sequencer.reached)
        for line, created_at in verdict.too_old.select("line", "created_at").iter_rows():
            detail = (
                f"dated {created_at:%Y-%m-%d %H:%M:%S} UTC, later to arrive than --max-lateness allows; "
                "give old posts as a file, or on standard input as -"
            )
            record = records[line - 1].decode(errors="replace")[:KEPT_CHARACTERS]
            batch.rejected.append(Rejected("", line, "too old", detail, record))
        if verdict.repeats:
            batch.dropped["repeat"] += verdict.repeats

        step = Step(report=replace(batch, posts=verdict.posts.select(*SCHEMA), rejected=[]), seen=verdict.seen)
        for delivery, receipt in _receipts(deliveries, verdict.posts["line"], batch.rejected):
            step.report.rejected += receipt.rejected
            if delivery.done:
                step.receipts.append((delivery.done, receipt))
        if len(verdict.posts):
            step.pieces = self.sequencer.add(step.report.posts, rules, verdict.times)
        return step

    def _read(self, deliveries: list[Delivery]) -> Batch:
        """Parse each source's records in one call, and number their lines straight through."""
        whole, frames, before = Batch(), [], 0
        for source, group in groupby(deliveries, lambda delivery: delivery.source):
            records = [record for delivery in group for record in delivery.records]
            batch = read_records(records, self.reading, source)
            frames.append(batch.posts.with_columns(pl.col("line") + before).sort("line"))
            self.silence.hear(source, batch)
            whole.rejected += [replace(rejected, line=(rejected.line or 1) + before) for rejected in batch.rejected]
            whole.dropped += batch.dropped
            before += len(records)
        whole.posts = pl.concat(frames)
        return whole


def read_records(records: Sequence[bytes], reading: Reading, source: str) -> Batch:
    """A source's posts and deletions, with their `line` and `key`. No source may approve its own story."""
    batch = read_json_records(records, reading, source, keyed=True)
    if (moderates := batch.posts["action"].is_in([WITHDRAW_STORY, APPROVE_STORY]).fill_null(False)).any():
        detail = "only `upwell withdraw` and `upwell approve` decide about stories"
        for line in batch.posts["line"].filter(moderates):
            record = records[line - 1].decode(errors="replace")[:KEPT_CHARACTERS]
            batch.rejected.append(Rejected(source, line, "not allowed", detail, record))
        batch.posts = batch.posts.filter(~moderates)
    return batch


def _receipts(
    deliveries: list[Delivery], accepted: pl.Series, rejected: list[Rejected]
) -> Iterator[tuple[Delivery, Receipt]]:
    """Trace lines back to their deliveries, for those that have a rejected record or a waiting sender."""
    ends = list(accumulate(len(delivery.records) for delivery in deliveries))
    counts = np.bincount(np.searchsorted(ends, accepted.to_numpy()), minlength=len(ends))
    refusals: dict[int, list[Rejected]] = {index: [] for index, delivery in enumerate(deliveries) if delivery.done}
    for record in sorted(rejected, key=lambda record: record.line or 0):
        assert record.line is not None
        index = bisect_left(ends, record.line)
        delivery = deliveries[index]
        offset = record.line - 1 - (ends[index] - len(delivery.records))
        line = None if delivery.first_line is None else delivery.first_line + offset
        refusals.setdefault(index, []).append(replace(record, source=delivery.source, line=line))
    for index, records in refusals.items():
        yield deliveries[index], Receipt(int(counts[index]), records)
