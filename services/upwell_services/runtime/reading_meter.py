"""What a command says on standard error while it reads posts."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from upwell.output.display import printable

if TYPE_CHECKING:
    from upwell.model.posts import Batch

REPORTS_SHOWN = 20


def say(message: str) -> None:
    erase_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
    click.echo(erase_progress + printable(message), err=True)


class ReadingMeter:
    """Counts posts, names the first records that were skipped, and shows the count now and then on a long run."""

    def __init__(self) -> None:
        self.posts = 0
        self.actions = 0  # Deletions and the like, which are no posts.
        self._notes: list[str] = []
        self.dropped: Counter[str] = Counter()
        self._reports = 0
        self._every = 1 if sys.stderr.isatty() else 10
        self._shown_at = time.monotonic()

    def add(self, batch: "Batch") -> None:
        actions = batch.posts["action"].count() if "action" in batch.posts else 0
        self.posts += len(batch.posts) - actions
        self.actions += actions
        self._notes += batch.notes
        self.dropped += batch.dropped + Counter(record.reason for record in batch.rejected)
        for record in batch.rejected[: max(REPORTS_SHOWN - self._reports, 0)]:
            where = record.source if record.line is None else f"{record.source}, line {record.line}"
            say(f"Skipped {where}: {record.reason}: {record.detail}")
        if self._reports <= REPORTS_SHOWN < self._reports + len(batch.rejected):
            say("More records were skipped; from here they are only counted.")
        self._reports += len(batch.rejected)
        if time.monotonic() - self._shown_at >= self._every:
            self._shown_at = time.monotonic()
            self._show(f"{self.posts:,} posts so far" if self.posts else "Reading and ordering the input")

    def watch(self, batches: Iterable["Batch"]) -> Iterator["Batch"]:
        for batch in batches:
            self.add(batch)
            yield batch

    def say_notes(self) -> None:
        """Say which fields were used, and how many actions were met. Every command that reads ends with this."""
        for note in self._notes:
            say(note)
        if self.actions:
            say(f"Deletions and other actions: {self.actions:,}.")

    def _show(self, status: str) -> None:
        if not sys.stderr.isatty():
            say(f"{status}...")
        elif not (self.posts and sys.stdout.isatty()):  # Results on the same screen are progress enough.
            click.echo(f"\r\x1b[K{status}...\r", err=True, nl=False)


def by_reason(dropped: Counter[str]) -> str:
    """The total, and its parts.

    >>> by_reason(Counter({"repeat": 2, "malformed": 1}))
    '3 (2 repeat, 1 malformed)'
    """
    parts = ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
    return f"{dropped.total():,} ({parts})" if dropped else "0"


def reported(batches: Iterable["Batch"]) -> Iterator["Batch"]:
    """The same batches, with progress and a last summary."""
    meter = ReadingMeter()
    yield from meter.watch(batches)
    records = meter.posts + meter.dropped.total()
    say(f"Read {records:,} record{'s' * (records != 1)}, dropped {by_reason(meter.dropped)}.")
    meter.say_notes()
