"""Runs the commands of a guide in docs/guides as its reader would, so that a guide cannot go out of date."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

GUIDES = Path(__file__).parents[2] / "docs/guides"


class Guide(contextlib.ExitStack):
    """Use it in a `with` block, which ends what `start` began. Commands run in `folder`, with these variables.

    A block of the guide is named by some words that only it has. `swaps` replaces text in every block, such as an
    address that must be local here. Leaving the block fails if a `sh` or `python` block was neither run nor skipped.
    """

    def __init__(self, name, folder, swaps=None, **variables):
        super().__init__()
        self.text, self.folder, self.swaps = (GUIDES / name).read_text(encoding="utf-8"), Path(folder), swaps or {}
        self.blocks = re.findall(r"^```(sh|python)\n(.*?)^```", self.text, re.MULTILINE | re.DOTALL)
        self.unused = set(self.blocks)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path} | {key: str(value) for key, value in variables.items()}

    def __exit__(self, kind, *rest):
        super().__exit__(kind, *rest)
        assert kind or not self.unused, f"not run: {self.unused}"

    def run(self, words, seconds=240):
        """Run a block to its end, which must be a success. Returns the result, with `stdout` and `stderr`."""
        details = {"cwd": self.folder, "env": self.environment, "stdin": subprocess.DEVNULL, "timeout": seconds}
        done = subprocess.run(self._command(words), capture_output=True, text=True, **details)
        assert done.returncode == 0, f"{words}:\n{done.stderr}"
        return done

    def start(self, words):
        """Start a block that runs until Ctrl-C."""
        started = Started(self._command(words), self.folder, self.environment)
        self.callback(started.interrupt)
        return started

    def skip(self, words):
        """For a block that cannot run in a test, such as an install."""
        self._command(words)

    def _command(self, words):
        [block] = [block for block in self.blocks if words in block[1]]
        self.unused.discard(block)
        language, code = block
        for old, new in self.swaps.items():
            code = code.replace(old, str(new))
        return ["bash", "-eo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]


class Started:
    def __init__(self, command, folder, environment):
        self._log = folder / f"output-{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            details = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
            self.process = subprocess.Popen(command, cwd=folder, env=environment, **details)

    @property
    def output(self):
        """Standard output and standard error so far."""
        return self._log.read_text(encoding="utf-8")

    def await_output(self, pattern, seconds=180):
        """The first match of a regular expression in the output."""
        deadline = time.monotonic() + seconds
        while True:
            ended = self.process.poll() is not None
            if match := re.search(pattern, self.output):
                return match
            assert not ended and time.monotonic() < deadline, f"no {pattern!r} in:\n{self.output[-3000:]}"
            time.sleep(0.1)

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        for ending in (signal.SIGINT, signal.SIGKILL):
            if self.process.poll() is None:
                os.killpg(self.process.pid, ending)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self.process.wait(20)
        return self.process.returncode
