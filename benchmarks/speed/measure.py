"""Runs a command, and takes its time, CPU time and peak memory."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu: float
    megabytes: float


class Running:
    """A command with its descendants, whose memory is sampled. Leaving the `with` block kills what is left of them."""

    def __init__(self, command: Sequence[object], output: Path | None = None) -> None:
        self.command = [str(part) for part in command]
        self.megabytes = 0.0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        environment = {name: value for name, value in os.environ.items() if not name.startswith("UPWELL_")}
        with (output or Path(os.devnull)).open("wb") as results:
            self.process = subprocess.Popen(
                self.command, cwd=ROOT, env=environment, stdin=subprocess.PIPE, stdout=results, stderr=self._log
            )
        self._tree = [psutil.Process(self.process.pid)]
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()

    def __enter__(self) -> "Running":
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()
        self._find_children()
        for process in self._tree:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.communicate()
        self._log.close()

    @property
    def log(self) -> str:
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    @property
    def cpu(self) -> float:
        """Seconds used so far by the living processes, and by those that they have waited for."""
        seconds = 0.0
        for process in self._tree:
            with contextlib.suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
        return seconds

    @property
    def proportional_megabytes(self) -> float:
        """The memory in use now. A page that several processes share counts once."""
        size = 0
        for process in self._tree:
            with contextlib.suppress(psutil.Error):
                size += process.memory_full_info().pss
        return size / 1e6

    def failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{' '.join(self.command)} {what}:\n{self.log[-3000:]}")

    def _find_children(self) -> None:
        with contextlib.suppress(psutil.Error):
            self._tree = [self._tree[0], *self._tree[0].children(recursive=True)]

    def _sample(self) -> None:
        turn = 0
        while not self._done.wait(0.03):
            if (turn := turn + 1) % 30 == 0:  # Rarely, since it reads every process of the machine.
                self._find_children()
            resident = 0
            for process in self._tree:
                with contextlib.suppress(psutil.Error):
                    resident += process.memory_info().rss
            self.megabytes = max(self.megabytes, resident / 1e6)


def run(command: Sequence[object], output: Path | None = None) -> Usage:
    """Start-up included."""
    began = time.perf_counter()
    with Running(command, output) as running:
        _, status, used = os.wait4(running.process.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            raise running.failure("failed")
        return Usage(seconds, used.ru_utime + used.ru_stime, running.megabytes)
