"""The listener's transactions. Each holds pieces, dead letters, new ids and the position that follows them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from upwell.live.memory import Seen
from upwell.model import wire
from upwell.model.posts import Batch
from upwell.model.spans import Piece, joined
from upwell.stages.sequence import Sequencer, SequenceState, split_by_text
from upwell_services.kafka import snapshots
from upwell_services.kafka.dead import DeadLetters, letter
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.records import Envelope
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.transactions import Transactions
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle

STATE = "listener-state", 0
IDS = "listener-ids", 0
TRIM_SECONDS = 10


@wire.tagged("Checkpoint")
@dataclass
class Checkpoint:
    transactions: int = 0
    spans: int = 0  # Spans before this number are closed.
    pieces: int = 0  # Sent so far in the open span.
    sequence: SequenceState | None = None
    cursors: dict[str, str] = field(default_factory=dict)  # By live feed.
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # By fingerprint: posts and bad records taken.


class Journal:
    def __init__(self, link: Link, lifecycle: Lifecycle, window: int, synthetic: bool = False) -> None:
        self.link, self.lifecycle, self.window = link, lifecycle, window
        self.transactions = Transactions(link, "listener", timeout_seconds=600)
        self.dead = DeadLetters(Sender(link), "listener", lifecycle.serving.poison_limit)
        self.checkpoint = snapshots.load(link, STATE, Checkpoint, self.dead) or Checkpoint()
        self.sequencer = Sequencer(window, self.checkpoint.sequence, synthetic)
        self._trimmed_at = time.monotonic()

    def commit(self, pieces: Sequence[Piece], reports: Sequence[Batch], seen: Sequence[Seen] = ()) -> None:
        """Store all this, with the sequencer's state and the checkpoint's positions as they are now."""
        checkpoint = self.checkpoint
        objects: list[tuple[Envelope, bytes, int]] = []
        for piece in _joined(pieces):
            envelope = Envelope(topic="posts", span=piece.span, index=checkpoint.pieces, last=bool(piece.closes))
            parts = split_by_text(piece, self.lifecycle.serving.partitions)
            objects += [(envelope, wire.encode(part), lane) for lane, part in enumerate(parts)]
            checkpoint.pieces += 1
            if piece.closes:
                checkpoint.spans, checkpoint.pieces = piece.span + 1, 0
                metrics.closed_until("listener", (piece.closes.last + 1) * self.window)
        checkpoint.transactions += 1
        checkpoint.sequence = self.sequencer.state
        objects += [(Envelope(topic=IDS[0], span=checkpoint.transactions), wire.encode(ids), 0) for ids in seen]
        objects.append((Envelope(topic=STATE[0], span=checkpoint.transactions), wire.encode(checkpoint), 0))
        letters = [letter("listener", rejected) for report in reports for rejected in report.rejected]

        def write(sender: Sender) -> None:
            for each in objects:
                sender.send_encoded(*each)
            for message in letters:
                sender.write("dead", message)

        self.transactions.commit(write)
        self._count(pieces, reports)

    @property
    def trim_due(self) -> bool:
        return time.monotonic() - self._trimmed_at > TRIM_SECONDS

    def trim(self, finished: dict[Place, int]) -> None:
        """Delete older checkpoints, and the other records that the last commit finished with."""
        self._trimmed_at = time.monotonic()

        def trim() -> None:
            self.link.trim(finished)
            snapshots.trim(self.link, STATE, Checkpoint, self.dead)

        self.lifecycle.in_background(trim)

    def _count(self, pieces: Sequence[Piece], reports: Sequence[Batch]) -> None:
        dropped = self.sequencer.dropped.copy()
        self.sequencer.dropped.clear()
        for report in reports:
            dropped.update(report.dropped)
            dropped.update(rejected.reason for rejected in report.rejected)
        posts = sum(len(piece.posts) for piece in pieces)
        metrics.count_dropped("listener", dropped)
        metrics.POSTS_IN.labels("listener").inc(posts + dropped.total())
        metrics.POSTS_OUT.labels("listener").inc(posts)
        if posts:
            metrics.LAST_POST.set_to_current_time()


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """One piece for each span, since every piece costs the later stages a little."""
    spans: dict[int, list[Piece]] = {}
    for piece in pieces:
        spans.setdefault(piece.span, []).append(piece)
    return list(map(joined, spans.values()))
