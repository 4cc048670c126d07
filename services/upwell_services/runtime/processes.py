"""Starts the processes of `serve all`. They end when the process that started them does, however it ends.

On Linux they are forked, and so share memory with it. Elsewhere each starts a new interpreter.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from setproctitle import setproctitle

from upwell.model.errors import UpwellError
from upwell.output.display import printable
from upwell_services.runtime import sharing
from upwell_services.runtime.tuning import tune

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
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

    def prepare(self, work: Work, stopping: threading.Event) -> int | None:
        """Run what must come before the services, and meanwhile load what they will share.

        Returns the work's exit status, or None if told to stop first.
        """
        if START_METHOD == "fork":
            receiving, sending = self._context.Pipe(duplex=False)
            process = self.start("preparation", partial(_then_send_kernels, work, sending))
            sending.close()
            sharing.import_modules()
            while not (receiving.poll(0.2) or stopping.is_set()):
                pass
            with contextlib.suppress(EOFError):  # The work failed.
                sharing.load([] if stopping.is_set() else receiving.recv())
        else:
            process = self.start("preparation", work)
        while process.is_alive() and not stopping.is_set():
            process.join(0.2)
        return None if stopping.is_set() else process.exitcode

    def start(self, name: str, work: Work) -> BaseProcess:
        title = " ".join(name if word == "all" else word for word in sys.orig_argv)
        process = self._context.Process(target=_child, args=(title, work, self._their_end, self._our_end))
        process.start()
        return process


def _then_send_kernels(work: Work, parent: Connection) -> bool:
    finished = work()
    parent.send(sharing.common_kernels())
    return finished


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
