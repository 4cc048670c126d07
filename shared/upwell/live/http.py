"""Takes JSON Lines by POST, and answers only once the posts are stored."""

import asyncio
import hmac
import ipaddress
import logging
import socket
from concurrent.futures import Future

from aiohttp import web
from aiohttp.http import HttpProcessingError

from upwell.live.connection import run_until
from upwell.live.feed import Outlet, Receipt, log
from upwell.model.errors import UpwellError
from upwell.settings.live import Live

MOST_LINES = 60_000
MOST_READING = 32  # Bodies held in memory outside the queue.
MOST_ERRORS = 100  # Listed in an answer.


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A sender's broken request gets its answer, and no traceback in the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], (HttpProcessingError, web.RequestPayloadError)))


_server_log = log.getChild("http")
_server_log.addFilter(_is_our_fault)


class HttpFeed:
    name = "http"

    def __init__(self, live: Live) -> None:
        self.live = live
        try:
            family, *_, address = socket.getaddrinfo(live.http_host, live.http_port, type=socket.SOCK_STREAM)[0]
            if not (live.http_token or ipaddress.ip_address(address[0]).is_loopback):
                raise UpwellError(f"--http-host {live.http_host} is open to other machines, so it needs --http-token")
            self.socket = socket.create_server(address, family=family)
        except OSError as error:
            raise UpwellError(f"cannot listen on {live.http_host} port {live.http_port}: {error.strerror}") from None
        host, port = self.socket.getsockname()[:2]
        self.url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        self._reading = asyncio.Semaphore(MOST_READING)

    def run(self, outlet: Outlet) -> None:
        outlet.put([])
        with self.socket:
            run_until(outlet.stopped, self._serve(outlet))

    async def _serve(self, outlet: Outlet) -> None:
        stopping = asyncio.get_running_loop().create_future()

        async def take(request: web.Request) -> web.Response:
            self._authorise(request)
            stored: Future[Receipt] = Future()
            async with self._reading:
                lines = await self._lines(request)
                await asyncio.to_thread(outlet.put, lines, first_line=1, done=stored.set_result)
            del lines
            await asyncio.wait([asyncio.wrap_future(stored), stopping], return_when=asyncio.FIRST_COMPLETED)
            if not stored.done():
                raise web.HTTPServiceUnavailable(text="Stopping: the posts may not be stored. Send them again.\n")
            return _answer(stored.result())

        app = web.Application(client_max_size=self.live.http_max_bytes)
        app.router.add_post("/{path:.*}", take)
        runner = web.AppRunner(app, access_log=None, logger=_server_log, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, self.socket).start()
            log.info("http: POST JSON Lines to %s", self.url)
            await asyncio.Event().wait()
        finally:
            stopping.set_result(None)
            await runner.cleanup()

    def _authorise(self, request: web.Request) -> None:
        if self.live.http_token:
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            matches = hmac.compare_digest(token.encode(errors="replace"), self.live.http_token.encode())
            if not (matches and scheme.lower() == "bearer"):
                raise web.HTTPUnauthorized(text="Give the bearer token.\n", headers={"WWW-Authenticate": "Bearer"})
        elif "Origin" in request.headers:
            # Any page open in a browser on this machine can reach loopback.
            raise web.HTTPForbidden(text="Web pages cannot send posts without a token.\n")

    async def _lines(self, request: web.Request) -> list[bytes]:
        try:
            async with asyncio.timeout(self.live.stall_timeout):
                body = await request.read()
        except TimeoutError:
            raise web.HTTPRequestTimeout from None
        except (web.RequestPayloadError, ConnectionError):
            raise web.HTTPBadRequest(text="The body is cut off or cannot be decompressed.\n") from None
        lines = body.rstrip().split(b"\n", MOST_LINES)
        if len(lines) > MOST_LINES:
            raise web.HTTPRequestEntityTooLarge(MOST_LINES, len(lines), text=f"Send at most {MOST_LINES} lines.\n")
        return lines


def _answer(receipt: Receipt) -> web.Response:
    errors = [{"line": one.line, "reason": one.reason, "detail": one.detail} for one in receipt.rejected[:MOST_ERRORS]]
    return web.json_response(
        {"accepted": receipt.accepted, "rejected": len(receipt.rejected), "errors": errors},
        status=422 if receipt.rejected and not receipt.accepted else 200,
    )
