"""The listener on files."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from itertools import takewhile

import polars as pl

from upwell.live.files import IDENTITY, FileIntake
from upwell.live.fingerprints import fingerprint
from upwell.live.memory import Seen
from upwell.model import wire
from upwell.model.posts import SCHEMA
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.reading import read_in_order
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.kafka.collector import Collector
from upwell_services.listener.commands import CommandFollower
from upwell_services.listener.journal import IDS, Journal
from upwell_services.runtime.lifecycle import Lifecycle
from upwell_services.runtime.reading_meter import reported

BATCH_GROWTH = 3  # A batch is split by partition twice, and each part has a fixed cost.


def listen_to_files(
    journal: Journal,
    lifecycle: Lifecycle,
    paths: Sequence[str],
    reading: Reading,
    live: Live,
    rules: Callable[[], Rules],
) -> bool:
    """Returns whether the files were read to their end. The journal takes over at the first post that can count."""
    sequencer, commands = journal.sequencer, None
    intake = FileIntake(paths, fingerprint(paths, reading), sequencer, live)
    stored: dict[int, Seen] = {}
    with ExitStack() as stack:
        for whole in reported(read_in_order(paths, reading, BATCH_GROWTH, keyed=True)):
            lifecycle.beat("listener")
            if lifecycle.stopping.is_set():
                return False
            if commands is None and intake.would_reach_open_window(whole):
                journal.take_over()
                commands = stack.enter_context(closing(CommandFollower(journal)))
                intake.recall((stored := _stored_ids(journal)).values())
                if journal.checkpoint.pieces and journal.checkpoint.files.keys() - {intake.fingerprint}:
                    intake.in_open_window = _open_window(journal)
            journal.report(batch := intake.sift(whole, journal.checkpoint.files))
            if commands and (pieces := commands.obey(rules()) + sequencer.add(batch.posts, rules())):
                journal.commit(pieces)
                if journal.trim_due:
                    lifecycle.in_background(journal.trimming({}))
        journal.checkpoint.cursors = intake.cursors_after(journal.checkpoint.cursors)
        if commands is None:
            journal.send_letters()
        elif live.source:
            journal.commit(commands.hasten(rules()), intake.last_ids())
        else:
            if ids := intake.last_ids():
                journal.commit([], ids)
            pieces = commands.obey(rules())
            if intake.reaches_open_window and not lifecycle.serving.keep_open:
                pieces += sequencer.finish(rules())
            journal.commit_last(pieces + commands.hasten(rules()), rules())
            outdated = takewhile(lambda offset: intake.is_outdated(stored[offset]), stored)
            journal.link.trim({IDS: max(outdated, default=-1) + 1})
    where = f"went to {journal.link.kafka.named('dead')}"
    intake.conclude(where, "run them under another --topic-prefix", must_count=not live.source)
    return True


def _stored_ids(journal: Journal) -> dict[int, Seen]:
    """By offset."""
    found: dict[int, Seen] = {}
    for record in journal.link.scan(IDS):
        journal.dead.offer(record, lambda record: found.update({record.offset: wire.decode(Seen, record.value)}))
    return found


def _open_window(journal: Journal) -> pl.DataFrame:
    """The identities of the posts in the open window, from the posts topic. Exports overlap."""
    frames = [SCHEMA.to_frame().select(IDENTITY)]
    for partition in range(journal.serving.partitions):
        collector = Collector(Piece, 1, journal.checkpoint.spans)
        for record in journal.link.scan(("posts", partition)):
            journal.dead.offer(record, collector.add)
        for index in range(journal.checkpoint.pieces):
            frames += [piece.posts.select(IDENTITY) for piece in collector.take_all(index)]
    return pl.concat(frames)
