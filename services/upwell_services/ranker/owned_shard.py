"""One shard, as the replica that owns it holds it, and its snapshot."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from upwell.compiled import Array
from upwell.explaining.history import BlockLabel, blocks_of
from upwell.model import wire
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag
from upwell.stages.shard import HISTORY_WINDOWS, Shard, ShardState
from upwell_services.kafka import snapshots
from upwell_services.kafka.collector import Collector
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link
from upwell_services.kafka.topics import CHANGELOG

STATE = "shard-state"


@wire.tagged("ShardSnapshot")
@dataclass(frozen=True)
class ShardSnapshot:
    spans: int  # Spans before this number are counted in.
    offset: int  # Where later spans begin in the bags topic.
    counts: ShardState


def load_snapshot(link: Link, number: int, dead: DeadLetters | None = None) -> ShardSnapshot | None:
    """Raises UpwellError if the shard's state was lost. Release 0.1 kept it in the changelog, so that comes second."""
    saved = snapshots.load(link, (STATE, number), ShardSnapshot, dead)
    return saved or snapshots.newest(link.scan((CHANGELOG, number)), ShardSnapshot).state


class UnwrittenWindow:
    """Its rows are worked out when first wanted, so that the window's message need not wait for them."""

    def __init__(self, window: int, describe: Callable[[], Array]) -> None:
        self.window = window
        self._rows: Array | Callable[[], Array] = describe

    def rows(self) -> Array:
        rows = self._rows  # Read once, since two threads may ask.
        self._rows = found = rows() if callable(rows) else rows
        return found


class OwnedShard:
    def __init__(self, number: int, ranking: Ranking, packers: int, saved: ShardSnapshot | None) -> None:
        self.number = number
        self.unwritten: deque[UnwrittenWindow] = deque(maxlen=HISTORY_WINDOWS)  # Windows that the table lacks.
        self.shard = Shard(ranking, saved.counts if saved else None, self._record)
        self._latest: UnwrittenWindow | None = None
        self.collector = Collector(Bag, packers, saved.spans, saved.offset) if saved else Collector(Bag, packers)
        self.bags_taken = 0  # From each packer, in the open span.
        self.cadence = snapshots.Cadence()
        self.unsaved: ShardSnapshot | None = None
        self.storing: asyncio.Task[None] | None = None
        self.write_after = 0.0  # On the monotonic clock.
        self.scoring_seconds = 0.0  # Those of the last span.

    def take_blocks(self) -> list[tuple[BlockLabel, bytes]]:
        """The blocks of the unwritten windows. Another thread may be adding more."""
        windows = (self.unwritten.popleft() for _ in range(len(self.unwritten)))
        return [block for each in windows for block in blocks_of(self.number, each.window, each.rows())]

    def _record(self, window: int, describe: Callable[[], Array]) -> None:
        if self._latest:
            self._latest.rows()  # Only one window waits with its counts, which take far more room than its rows.
        self._latest = UnwrittenWindow(window, describe)
        self.unwritten.append(self._latest)
