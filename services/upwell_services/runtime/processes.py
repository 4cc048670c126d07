"""Starts the processes of `serve all`. They end when the process that started them does, however it ends.

On Linux they are forked after the large libraries are imported, and so share one copy of those in memory. A fork
copies only the calling thread, so the parent must not use Kafka or compute with Polars: both start threads.
"""

import contextlib
import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from setproctitle import setproctitle

from upwell.model.errors import UpwellError
from upwell.output.display import printable
from upwell_services.runtime.tuning import tune

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# These bring in all that two services or more import. The ranker's own modules register metrics, so they are not here.
SHARED_MODULES = ["kafka.agreement", "runtime.warm_up", "listener.service", "filter", "packer", "dtw", "board"]
FINISHED = 10  # The exit status of work that came to its end. Status 0 is that of a service that was told to stop.

# Returns whether it came to its end. It must be possible to pickle it.
Work = Callable[[], bool]


class Processes:
    """Leaving the `with` block stops those that still run, and waits for them."""

    def __init__(self) -> None:
        self._context: Any = multiprocessing.get_context(START_METHOD)
        # Nothing is ever sent. The children wait for this process's end of the pipe to close.
        self._their_end, self._our_end = self._context.Pipe(duplex=False)

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        self._our_end.close()
        for process in multiprocessing.active_children():
            process.join()

    def share_libraries(self) -> None:
        """Import what the processes started from now on will share."""
        if START_METHOD == "fork":
            for module in SHARED_MODULES:
                importlib.import_module(f"upwell_services.{module}")
            # Numba would build these tables in each process, when it loads its first kernel.
            importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()
            gc.freeze()  # A collection writes to each object that it visits, which would copy its page.

    def start(self, name: str, work: Work) -> BaseProcess:
        title = " ".join(name if word == "all" else word for word in sys.orig_argv)
        process = self._context.Process(target=_child, args=(title, work, self._their_end, self._our_end))
        process.start()
        return process


def _child(title: str, work: Work, own_end: Connection, parents_end: Connection) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    parents_end.close()
    threading.Thread(target=_stop_when_closed, args=[own_end], daemon=True).start()
    setproctitle(title)
    tune()
    with contextlib.suppress(OSError):
        sys.stdin = os.fdopen(0, closefd=False)  # multiprocessing puts an empty file in its place.
    status = 1
    try:
        status = FINISHED if work() else 0
    except (UpwellError, OSError) as error:
        print(f"upwell: {printable(str(error))}", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    sys.stderr.flush()
    os._exit(status)  # An orderly exit would wait for a thread that is reading standard input.


def _stop_when_closed(pipe: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        pipe.recv_bytes()
    os.kill(os.getpid(), signal.SIGTERM)
