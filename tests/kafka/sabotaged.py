"""The `upwell` command, made easy to hurt. Nothing here may change a result.

Records and blocks are small, so that most objects are cut, and packers send a span as many bags. The listener takes
files in small, uneven batches, and slowly until the file `hurry` exists. SIGUSR1 kills the process at one of its next
writes, and SIGUSR2 pauses it there. The ranker names each of Faust's hooks in the file `hooks` when it is first called.
"""

import functools
import inspect
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from upwell.model.posts import Batch
from upwell_services.cli.main import main
from upwell_services.kafka import link, records, sender

HURRY = Path(tempfile.gettempdir()) / "hurry"
HOOKS_CALLED = Path(tempfile.gettempdir()) / "hooks"
chance = random.Random(os.environ.get("UPWELL_SABOTAGE_SEED", 0))
fuse = []


def light(number, _):
    fuse[:] = [None] * chance.randrange(12) + [signal.SIGKILL if number == signal.SIGUSR1 else signal.SIGSTOP]


def before(owner, method, action):
    original = getattr(owner, method)

    def wrapped(*args, **kwargs):
        action()
        return original(*args, **kwargs)

    setattr(owner, method, wrapped)


def burn():
    for how in fuse[:1]:
        del fuse[:1]
        if how:
            time.sleep(0.01)  # Lets the earlier writes reach the broker.
            os.kill(os.getpid(), how)


def slow_the_listener():
    from upwell_services.listener import files, journal

    read_in_order = files.read_in_order

    def in_small_batches(*args, **more):
        for batch in read_in_order(*args, **more):
            yield Batch(rejected=batch.rejected)
            start = 0
            while start < len(batch.posts):
                size = 8000 if HURRY.exists() else chance.choice([30, 200, 400, 1000])
                yield Batch(batch.posts[start : (start := start + size)])

    files.read_in_order = in_small_batches
    before(journal.Journal, "commit", lambda: time.sleep(0 if HURRY.exists() else 0.4))


def faust_hooks():
    """Every method by which the ranker overrides one of Faust's, as a class and a name."""
    from upwell_services.ranker import app

    classes = [app.Counts, app.Consumer, app._ConsumerThread, app._NothingRead]
    methods = [(kind, name) for kind in classes for name, member in vars(kind).items() if inspect.isfunction(member)]
    return [(kind, name) for kind, name in methods if name != "__init__" and hasattr(kind.__base__, name)]


@functools.cache
def note_hook(name):
    with HOOKS_CALLED.open("a") as file:
        print(name, file=file)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, light)
    signal.signal(signal.SIGUSR2, light)
    records.RECORD_BYTES = 8000
    before(sender.Sender, "write", burn)
    before(sender.Sender, "flush", burn)
    before(link.Link, "trim", burn)
    if "listener" in sys.argv:
        slow_the_listener()
    if "packer" in sys.argv:
        from upwell.stages import pack
        from upwell_services import packer

        pack.BATCH_POSTS = packer.POSTS_JOINED = 10
    if "ranker" in sys.argv:
        from upwell.explaining import history
        from upwell_services.ranker.app import Counts

        history.BLOCK_ROWS = 100
        for kind, name in faust_hooks():
            before(kind, name, functools.partial(note_hook, f"{kind.__name__}.{name}"))
        before(Counts, "send_changelog", burn)
        before(Counts, "write", burn)
    main()
