"""The listener on files. They are read in a fixed order, so a count of posts says where to go on."""

import hashlib
import logging
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import orjson
import polars as pl

from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA, Batch, Rejected
from upwell.model.spans import Piece
from upwell.model.windows import DAY, iso
from upwell.reading import read_in_order
from upwell.settings.reading import Reading
from upwell.text.rule_files import RuleFiles
from upwell_services.kafka.collector import Collector
from upwell_services.listener.journal import Journal
from upwell_services.runtime.reading_meter import reported

INPUTS_REMEMBERED = 100
BATCH_GROWTH = 3  # A batch is split by lane twice, and each part has a fixed cost.
FUTURE = "dated in the future, over a day after the post before"
IDENTITY = ["id", "created_at"]

log = logging.getLogger("upwell")


def fingerprint(paths: Sequence[str], reading: Reading) -> str:
    """The same for the same contents read in the same way, whatever the files' names and order."""
    digests = sorted(_digest(path) for path in paths)
    given = {name: value for name, value in vars(reading).items() if value != getattr(Reading, name)}
    return hashlib.sha256(orjson.dumps([digests, given])).hexdigest()[:32]


def _digest(path: str) -> str:
    if path == "-":
        # Standard input is read twice, so it is swapped for a copy.
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            copy.seek(0)
            digest = hashlib.file_digest(copy, "sha256")
            os.dup2(copy.fileno(), 0)
        os.lseek(0, 0, os.SEEK_SET)
        return digest.hexdigest()
    if not Path(path).is_file():
        return secrets.token_hex()  # A pipe is always new input. The reader reports a missing file.
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def listen_to_files(journal: Journal, paths: Sequence[str], reading: Reading, rule_files: RuleFiles) -> None:
    lifecycle, sequencer, files = journal.lifecycle, journal.sequencer, journal.checkpoint.files
    lifecycle.ready("listener")
    name = fingerprint(paths, reading)
    # Exports overlap, and another one may have put some of these posts in the window that is still open.
    present = _open_window(journal) if journal.checkpoint.pieces and files.keys() - {name} else None
    posts_taken, bad_taken = files[name] = files.pop(name, (0, 0))
    for oldest in list(files)[:-INPUTS_REMEMBERED]:
        del files[oldest]
    posts_read = bad_read = added = late = future = 0
    reaches_open_window = False  # An old file, run again, must not close a newer one's window.
    for batch in reported(read_in_order(paths, reading, BATCH_GROWTH)):
        lifecycle.beat("listener")
        if lifecycle.stopping.is_set():
            return
        reaches_open_window |= len(_split_closed(batch.posts, sequencer.open_from)[0]) > 0
        posts = batch.posts[max(0, posts_taken - posts_read) :]
        report = Batch(rejected=batch.rejected[max(0, bad_taken - bad_read) :], dropped=batch.dropped.copy())
        posts_read, bad_read = posts_read + len(batch.posts), bad_read + len(batch.rejected)
        files[name] = max(posts_taken, posts_read), max(bad_taken, bad_read)
        posts, closed = _split_closed(posts, sequencer.open_from)
        report.rejected += _set_aside(closed, paths, "window closed", _closed(journal))
        if stray := _count_future(posts, journal):
            if lifecycle.serving.keep_open:
                report.rejected += _set_aside(posts[-stray:], paths, "future", FUTURE)
                posts, future = posts[:-stray], future + stray
            else:
                when = iso(posts["created_at"].dt.epoch("s")[-stray])
                log.warning("a post is dated %s, in the future; no later file can add to the windows before it", when)
        if present is not None:
            fresh = posts.join(present, on=IDENTITY, how="anti", maintain_order="left")
            report.dropped["repeat"] += len(posts) - len(fresh)
            posts = fresh
        if len(posts) or report.rejected or report.dropped:
            journal.commit(sequencer.add(posts, rule_files.current()) if len(posts) else [], [report])
        added, late = added + len(posts), late + len(closed)
        if journal.trim_due:
            journal.trim({})
    if reaches_open_window and not lifecycle.serving.keep_open:
        journal.commit(sequencer.finish(rule_files.current()), [])
    log.info("added %s posts%s", f"{added:,}", f"; {posts_taken:,} had been read before" if posts_taken else "")
    dead = journal.link.kafka.named("dead")
    if future:
        log.warning("%s posts are %s, and went to %s", f"{future:,}", FUTURE, dead)
    if late:
        problem = (
            f"{late:,} posts are for windows that are already closed, and went to {dead}: {_closed(journal)}. "
            "To count them, run them under another --topic-prefix"
        )
        if not added and not reaches_open_window:
            del files[name]  # Run again, it must fail again.
            journal.commit([], [])
            raise UpwellError(problem)
        log.warning("%s", problem)


def _closed(journal: Journal) -> str:
    end = journal.sequencer.open_from or journal.window
    return f"the last closed window is {iso(end - journal.window)} to {iso(end)}"


def _count_future(posts: pl.DataFrame, journal: Journal) -> int:
    """How many posts, at the end, follow a leap of over a day to a time that has not yet come."""
    times, open_from = posts["created_at"].dt.epoch("s"), journal.sequencer.open_from
    before = times.shift(fill_value=None if open_from is None else open_from + journal.window)
    leaps = ((times > time.time()) & (times - before > DAY)).arg_true()
    return len(posts) - leaps[0] if len(leaps) else 0


def _split_closed(posts: pl.DataFrame, open_from: int | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    closed = 0 if open_from is None else int((posts["created_at"].dt.epoch("s") < open_from).sum())
    return posts[closed:], posts[:closed]


def _set_aside(posts: pl.DataFrame, paths: Sequence[str], reason: str, detail: str) -> list[Rejected]:
    source = paths[0] if len(paths) == 1 else "files"
    return [Rejected(source, None, reason, detail, orjson.dumps(post).decode()) for post in posts.to_dicts()]


def _open_window(journal: Journal) -> pl.DataFrame:
    """The identities of the posts in the open window, from the posts topic."""
    frames = [SCHEMA.to_frame().select(IDENTITY)]
    for partition in range(journal.lifecycle.serving.partitions):
        collector = Collector(Piece, 1, journal.checkpoint.spans)
        for record in journal.link.scan(("posts", partition)):
            journal.dead.offer(record, collector.add)
        frames += [collector.take_one(index).posts.select(IDENTITY) for index in range(journal.checkpoint.pieces)]
    return pl.concat(frames)
