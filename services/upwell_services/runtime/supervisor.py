"""`serve all`: every service as a process of its own, started and stopped together."""

import logging
import signal
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess

from upwell.model.errors import UpwellError
from upwell_services.runtime.processes import FINISHED, Processes, Work

# A killed service waits this long before it starts again, and longer each time. After the last, all stop.
RESTART_DELAYS = (0.5, 1, 2, 4, 8)
FORGIVEN_SECONDS = 600  # A service that has run this long begins again at the first delay.
PUBLICATION = "publication-check"

log = logging.getLogger("upwell")


@dataclass
class _Watched:
    work: Work
    process: BaseProcess | None = None  # None while it waits to start.
    starts_at: float = field(default_factory=time.monotonic)
    kills: int = 0


class Supervisor:
    """A service that is killed is started again. One that fails, or that someone stops, stops them all."""

    def __init__(self, processes: Processes, stopping: threading.Event, *, reads_stdin: bool) -> None:
        self.processes, self.stopping, self.reads_stdin = processes, stopping, reads_stdin
        self.watched: dict[str, _Watched] = {}
        self.published = False

    def run(self, services: Mapping[str, Work], await_publication: Work, exit_when_done: bool) -> None:
        """When the listener has finished its input, `await_publication` runs as one more process."""
        self.watched, stopping = {name: _Watched(work) for name, work in services.items()}, self.stopping
        while not (exit_when_done and self.published) and not stopping.is_set():
            for name, watched in list(self.watched.items()):
                if watched.process is None:
                    if time.monotonic() >= watched.starts_at:
                        watched.process = self.processes.start(name, watched.work)
                # Ctrl-C reaches every process, and a service that it ended has not failed.
                elif (status := watched.process.exitcode) is not None and not stopping.wait(0.05):
                    self._ended(name, watched, status, await_publication)
            stopping.wait(0.2)
        if exit_when_done and not self.published:
            raise UpwellError("stopped before all was published; run the same command again to go on")

    def _ended(self, name: str, watched: _Watched, status: int, await_publication: Work) -> None:
        if status == FINISHED:
            del self.watched[name]
            if name == PUBLICATION:
                log.info("all is published: read it with `upwell tail stories` or `upwell tail bursts`")
                self.published = True
            else:
                self.watched[PUBLICATION] = _Watched(await_publication)
        elif status in (0, -signal.SIGTERM, -signal.SIGINT):
            raise UpwellError(f"the {name} was stopped before its work was done, so all have stopped")
        elif status > 0:
            raise UpwellError(f"the {name} stopped with status {status}, so all have stopped")
        elif name == "listener" and self.reads_stdin:
            raise UpwellError("the listener was killed, and standard input cannot be read again, so all have stopped")
        else:
            self._restart_later(name, watched)

    def _restart_later(self, name: str, watched: _Watched) -> None:
        now = time.monotonic()
        watched.kills = 1 + (watched.kills if now - watched.starts_at < FORGIVEN_SECONDS else 0)
        if watched.kills > len(RESTART_DELAYS):
            raise UpwellError(
                f"the {name} was killed {watched.kills} times in a row, so all have stopped; is memory short?"
            )
        delay = RESTART_DELAYS[watched.kills - 1]
        log.warning("the %s was killed; starting it again in %g s", name, delay)
        watched.process, watched.starts_at = None, now + delay
