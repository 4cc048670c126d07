"""One step from live arrivals to pieces, which `detect` and the listener share."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

import numpy as np
import polars as pl

from upwell.live.feed import Delivery, Receipt
from upwell.live.gate import GRACE, Gate
from upwell.live.memory import Seen
from upwell.live.merge import merged
from upwell.live.queues import Arrivals
from upwell.live.sources import make_feeds
from upwell.model.posts import SCHEMA, Batch, Rejected
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.reading import read_json_records
from upwell.reading.limits import KEPT_CHARACTERS
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.stages.sequence import Sequencer
from upwell.text.rule_files import RuleFiles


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
        self.reading = reading
        self.sequencer = sequencer
        self.gate = Gate(live.max_lateness, seen)

    @property
    def forgotten_before(self) -> float:
        """A stored `Seen` from before this stream time is no longer needed."""
        return self.gate.memory.forgotten_before

    def step(self, arrivals: Arrivals, rules: Rules) -> Step:
        step = self._admit(arrivals, rules) if arrivals.deliveries else Step()
        if arrivals.until > -math.inf:
            step.pieces += self.sequencer.close_before(math.floor(arrivals.until - GRACE), rules)
        return step

    def _admit(self, arrivals: Arrivals, rules: Rules) -> Step:
        deliveries = sorted(arrivals.deliveries, key=lambda delivery: delivery.source)
        records = [record for delivery in deliveries for record in delivery.records]
        batch = self._read(deliveries)
        verdict = self.gate.admit(batch.posts, arrivals.since, arrivals.until, self.sequencer.open_from)
        for line, created_at in verdict.too_old.select("line", "created_at").iter_rows():
            detail = (
                f"dated {created_at:%Y-%m-%d %H:%M:%S} UTC, later to arrive than --max-lateness allows; "
                "give old posts as a file, or on standard input as -"
            )
            record = records[line - 1].decode(errors="replace")[:KEPT_CHARACTERS]
            batch.rejected.append(Rejected("", line, "too old", detail, record))
        if verdict.repeats:
            batch.dropped["repeat"] += verdict.repeats

        step = Step(report=Batch(verdict.posts.select(*SCHEMA), dropped=batch.dropped), seen=verdict.seen)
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
            batch = read_json_records(records, self.reading, source, keyed=True)
            frames.append(batch.posts.with_columns(pl.col("line") + before))
            whole.rejected += [replace(rejected, line=(rejected.line or 1) + before) for rejected in batch.rejected]
            whole.dropped += batch.dropped
            before += len(records)
        whole.posts = pl.concat(frames)
        return whole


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


def live_pieces(
    live: Live, reading: Reading, sequencer: Sequencer, rule_files: RuleFiles, report: Callable[[Batch], None]
) -> Iterator[Piece]:
    """The pieces of `live.source`, in one process and with nothing stored. Ends only if every source does."""
    intake = Intake(live, reading, sequencer)
    with merged(make_feeds(live)) as stream:
        for arrivals in stream:
            step = intake.step(arrivals, rule_files.current())
            if arrivals.deliveries:
                report(step.report)
            yield from step.pieces
            step.acknowledge()
    yield from sequencer.finish(rule_files.current())
