"""`serve all`: every service as a process of its own, started and stopped together."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

from upwell.model.errors import UpwellError
from upwell_services import dtw
from upwell_services.kafka import snapshots
from upwell_services.kafka.link import Link
from upwell_services.kafka.progress import Follower
from upwell_services.listener import journal
from upwell_services.runtime.lifecycle import PARENT_VARIABLE, Stopped

log = logging.getLogger("upwell")


class Supervisor:
    """A service that is killed is started again. One that exits with an error has said why, and stops them all."""

    def __init__(
        self, services: Sequence[str], files: Sequence[str], given: Mapping[str, str], port: int | None
    ) -> None:
        self.services, self.files, self.port = services, files, port
        self.environment = {**os.environ, **given, PARENT_VARIABLE: str(os.getpid())}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, link: Link, exit_when_done: bool) -> None:
        finished = threading.Event()
        try:
            for service in self.services:
                self._start(service)
            while not link.stopping.wait(0.1) and not (exit_when_done and finished.is_set()):
                for service, process in list(self.processes.items()):
                    if (status := process.poll()) is None or link.stopping.is_set():
                        continue
                    del self.processes[service]
                    if status == -signal.SIGKILL and not (service == "listener" and "-" in self.files):
                        log.warning("the %s was killed; starting it again", service)
                        self._start(service)
                    elif status == 0 and service == "listener":
                        threading.Thread(target=_await_publication, args=(link, finished), daemon=True).start()
                    else:
                        raise UpwellError(f"the {service} stopped with status {status}, so all have stopped")
        finally:
            link.stopping.set()
            for process in self.processes.values():
                process.terminate()
            for process in self.processes.values():
                process.wait()

    def _start(self, service: str) -> None:
        listens = service == "listener"
        command = [sys.executable, "-m", "upwell_services", "serve", service]
        port = {"UPWELL_METRICS_PORT": str(self.port + self.services.index(service))} if self.port else {}
        self.processes[service] = subprocess.Popen(
            command + (["--", *self.files] if listens and self.files else []),
            env=self.environment | port,
            stdin=None if listens else subprocess.DEVNULL,
            # Ctrl-C reaches only the supervisor, which stops each service once.
            start_new_session=True,
        )


def _await_publication(link: Link, finished: threading.Event) -> None:
    try:
        closed = (snapshots.load(link, journal.STATE, journal.Checkpoint) or journal.Checkpoint()).spans
        while (progress := Follower(link).latest).spans < closed:
            link.stopping.wait(0.2)
        while (snapshots.load(link, dtw.STATE, dtw.Related) or dtw.Related()).day < progress.day:
            link.stopping.wait(0.2)
    except Stopped:
        return
    log.info("all is published: read it with `upwell tail bursts`")
    finished.set()
