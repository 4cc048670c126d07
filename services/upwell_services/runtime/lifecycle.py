"""A service's process: its log, its probes and how it stops."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from upwell.model.errors import UpwellError
from upwell.output.display import printable
from upwell_services.kafka.settings import Serving
from upwell_services.runtime import metrics
from upwell_services.runtime.tuning import return_free_memory

DRAIN_SECONDS = 8
QUIET_SECONDS, QUIET_SHARE = 5, 0.2  # A service is quiet if it has used less than this share of a core for so long.

log = logging.getLogger("upwell")


class Stopped(Exception):
    """Ends a wait for Kafka when the service is told to stop."""


class _Inert(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class _Unlogged(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


def start_log(name: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Inert(f"%(asctime)s {name}: %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    for package in ("upwell", "upwell_services"):
        logging.getLogger(package).setLevel(logging.INFO)


def stop_on_signals(stopping: threading.Event) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())


def limit_draining(stopping: threading.Event, failure: Callable[[], object] = lambda: None) -> None:
    """Ending at any instant is safe, so neither a lost broker nor a large window may delay the exit."""

    def watch() -> None:
        stopping.wait()
        time.sleep(DRAIN_SECONDS)
        log.warning("%s", failure() or "stopped with work in hand; it will be done again")
        os._exit(1 if failure() else 0)

    threading.Thread(target=watch, daemon=True).start()


class Lifecycle:
    """A `with` block around the service. Each of its `loops` must beat to be live, and say when it is ready."""

    def __init__(self, service: str, serving: Serving, loops: Sequence[str] = ()) -> None:
        self.service = service
        self.serving = serving
        self.stopping = threading.Event()
        self._beats = dict.fromkeys(loops or [service], time.monotonic())
        self._unready = set(self._beats)
        self._failure: BaseException | None = None
        self._threads: set[threading.Thread] = set()

    def __enter__(self) -> "Lifecycle":
        start_log(self.service)
        metrics.export(self.service)
        stop_on_signals(self.stopping)
        limit_draining(self.stopping, lambda: self._failure)
        self.in_background(self._return_memory)
        if self.serving.metrics_port:
            self._serve_probes(self.serving.metrics_host, self.serving.metrics_port)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error and not isinstance(error, Stopped):
            self.fail(error)
        self.stopping.set()
        for thread in self._threads.copy():
            thread.join()
        if self._failure and self._failure is not error:
            raise self._failure
        return isinstance(error, Stopped)

    def beat(self, loop: str) -> None:
        self._beats[loop] = time.monotonic()

    def ready(self, loop: str, ready: bool = True) -> None:
        if not ready:
            self._unready.add(loop)
        elif loop in self._unready:
            self._unready.discard(loop)
            if not self._unready:
                log.info("ready")

    def fail(self, error: BaseException) -> None:
        """Stop the service from any thread. The first error is raised when the `with` block ends."""
        self._failure = self._failure or error
        self.stopping.set()

    def in_background(self, work: Callable[[], object]) -> threading.Thread:
        """Start a thread whose failure is the service's."""

        def guarded() -> None:
            try:
                work()
            except Stopped:
                pass
            except BaseException as error:
                self.fail(error)
            self._threads.discard(thread)

        self._threads.add(thread := threading.Thread(target=guarded, daemon=True))
        thread.start()
        return thread

    def _return_memory(self) -> None:
        """Freed buffers are kept for reuse, which speeds up a busy service and is waste in a quiet one."""
        used = time.process_time()
        while not self.stopping.wait(QUIET_SECONDS):
            before, used = used, time.process_time()
            if used - before < QUIET_SHARE * QUIET_SECONDS:
                return_free_memory()

    def _serve_probes(self, host: str, port: int) -> None:
        exposition = make_wsgi_app()

        def answer(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
            if request["PATH_INFO"] == "/metrics":
                return exposition(request, respond)
            oldest = time.monotonic() - self.serving.stall_seconds
            passes = {
                "/healthz": min(self._beats.values()) > oldest,
                "/readyz": not self._unready and not self.stopping.is_set(),
            }.get(request["PATH_INFO"])
            status = {True: "200 OK", False: "503 Service Unavailable", None: "404 Not Found"}[passes]
            respond(status, [("Content-Type", "text/plain")])
            return [f"{status}\n".encode()]

        try:
            server = make_server(host, port, answer, ThreadingWSGIServer, _Unlogged)
        except OSError as error:
            raise UpwellError(f"cannot serve metrics on {host}:{port} ({error.strerror}); see --metrics-port") from None
        threading.Thread(target=server.serve_forever, daemon=True).start()
