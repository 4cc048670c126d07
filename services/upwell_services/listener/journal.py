"""The listener's transactions. Each holds pieces, dead letters, new ids and the position that follows them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from upwell.live.memory import Seen
from upwell.model import wire
from upwell.model.posts import Batch
from upwell.model.rules import Rules
from upwell.model.spans import Piece, joined
from upwell.stages.sequence import Sequencer, SequenceState, split_by_text
from upwell_services.kafka import snapshots
from upwell_services.kafka.dead import DeadLetters, letter
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.records import Envelope
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Serving
from upwell_services.kafka.transactions import Transactions
from upwell_services.runtime import metrics

STATE = "listener-state", 0
IDS = "listener-ids", 0
TRIM_SECONDS = 10
MOST_HELD_LETTERS = 10_000


@wire.tagged("Checkpoint")
@dataclass
class Checkpoint:
    transactions: int = 0
    spans: int = 0  # Spans before this number are closed.
    pieces: int = 0  # Sent so far in the open span.
    sequence: SequenceState | None = None
    cursors: dict[str, str] = field(default_factory=dict)  # By live feed.
    files: dict[str, tuple[int, int]] = field(default_factory=dict)  # By fingerprint: rows and bad records taken.
    commands: int = 0  # Commands before this offset have been carried out.
    finished: bool | None = None  # Whether the last listener came to the end of its input. Release 0.1 did not say.
    rules: Rules = field(default_factory=Rules)  # Those of a listener that has finished.

    @property
    def awaits_listener(self) -> bool:
        """Whether a listener is running, or was interrupted and is expected back."""
        if self.finished is None:
            return self.sequence is None or self.sequence.day_is_open or not self.sequence.posts
        return not self.finished


def last_checkpoint(link: Link) -> Checkpoint:
    """As it is now. A running listener is not disturbed, and may write a newer one."""
    return snapshots.newest(link.scan(STATE, wait=False), Checkpoint).state or Checkpoint()


class Journal:
    """It only reads until `take_over`, so that a listener whose input is refused leaves the running one alone."""

    def __init__(self, link: Link, serving: Serving, window: int, synthetic: bool = False) -> None:
        self.link, self.serving = link, serving
        self.dead = DeadLetters(Sender(link), "listener", serving.poison_limit)
        self.checkpoint = last_checkpoint(link)
        self.sequencer = Sequencer(window, self.checkpoint.sequence, synthetic)
        self._transactions: Transactions | None = None
        self._letters: list[bytes] = []
        self._trimmed_at = time.monotonic()

    @property
    def is_active(self) -> bool:
        return self._transactions is not None

    def take_over(self) -> None:
        """Become the one active listener, and go on from the last transaction of the one before."""
        # 1. Fence the earlier listener, which settles its open transaction. 2. Only then is its checkpoint final.
        self._transactions = Transactions(self.link, "listener", timeout_seconds=600)
        self.checkpoint = snapshots.load(self.link, STATE, Checkpoint, self.dead) or Checkpoint()
        self.checkpoint.finished, self.checkpoint.rules = False, Rules()
        self.sequencer.state = self.checkpoint.sequence or SequenceState()

    def report(self, batch: Batch) -> None:
        """Count what was left out. Its dead letters go with the next transaction, unless too many are waiting."""
        self._letters += [letter("listener", rejected) for rejected in batch.rejected]
        dropped = batch.dropped.copy()
        dropped.update(rejected.reason for rejected in batch.rejected)
        metrics.count_dropped("listener", dropped)
        metrics.POSTS_IN.labels("listener").inc(dropped.total())
        if not self.is_active and len(self._letters) > MOST_HELD_LETTERS:
            self.send_letters()

    def send_letters(self) -> None:
        """Write the waiting dead letters outside any transaction."""
        for message in self._letters:
            self.dead.sender.write("dead", message)
        self.dead.sender.flush()
        self._letters.clear()

    def commit(self, pieces: Sequence[Piece], seen: Sequence[Seen] = ()) -> None:
        """Store all this, with the sequencer's state and the checkpoint's positions as they are now."""
        assert self._transactions
        checkpoint = self.checkpoint
        objects: list[tuple[Envelope, bytes, int]] = []
        # One piece for each span, since every piece costs the later stages a little.
        for piece in (joined(list(own)) for _, own in groupby(pieces, lambda piece: piece.span)):
            envelope = Envelope(topic="posts", span=piece.span, index=checkpoint.pieces, last=bool(piece.closes))
            parts = split_by_text(piece, self.serving.partitions)
            objects += [(envelope, wire.encode(part), partition) for partition, part in enumerate(parts)]
            checkpoint.pieces += 1
            if piece.closes:
                checkpoint.spans, checkpoint.pieces = piece.span + 1, 0
                metrics.closed_until("listener", (piece.closes.last + 1) * self.sequencer.window_seconds)
        checkpoint.transactions += 1
        checkpoint.sequence = self.sequencer.state
        objects += [(Envelope(topic=IDS[0], span=checkpoint.transactions), wire.encode(ids), 0) for ids in seen]
        objects.append((Envelope(topic=STATE[0], span=checkpoint.transactions), wire.encode(checkpoint), 0))

        def write(sender: Sender) -> None:
            for each in objects:
                sender.send_encoded(*each)
            for message in self._letters:
                sender.write("dead", message)

        self._transactions.commit(write)
        self._letters.clear()
        self._count(pieces)

    def commit_last(self, pieces: Sequence[Piece], rules: Rules) -> None:
        """Say also that no listener is left, so that a command carries itself out."""
        self.checkpoint.finished, self.checkpoint.rules = True, rules
        self.commit(pieces)

    @property
    def trim_due(self) -> bool:
        return time.monotonic() - self._trimmed_at > TRIM_SECONDS

    def trimming(self, finished: dict[Place, int]) -> Callable[[], None]:
        """A job that deletes older checkpoints, and the other records that the last commit finished with."""
        self._trimmed_at = time.monotonic()

        def trim() -> None:
            self.link.trim(finished)
            snapshots.trim(self.link, STATE, Checkpoint, self.dead)

        return trim

    def _count(self, pieces: Sequence[Piece]) -> None:
        self.report(Batch(dropped=self.sequencer.dropped))
        self.sequencer.dropped.clear()
        posts = sum(len(piece.posts) for piece in pieces)
        metrics.POSTS_IN.labels("listener").inc(posts)
        metrics.POSTS_OUT.labels("listener").inc(posts)
        if posts:
            metrics.LAST_POST.set_to_current_time()
