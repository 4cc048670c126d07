"""The board's HTTP endpoints. All of them only read."""

import asyncio
import contextlib
import ipaddress
import re
import time

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from upwell.board.model import Board
from upwell.board.outline import start_of
from upwell.board.page import page, security_policy

POLL_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 15
UNIX_SECONDS = r"-?\d{1,12}"


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


@web.middleware
async def _loopback_names_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A web site that points its own name at 127.0.0.1 must not be able to read a private board."""
    if not is_loopback(re.sub(r":\d+$", "", request.host).strip("[]").lower()):
        raise web.HTTPForbidden(text="This board answers only as localhost. Set --board-host to share it.\n")
    return await handler(request)


def _compressed(body: bytes, content_type: str = "application/json") -> web.Response:
    response = web.Response(body=body, content_type=content_type, charset="utf-8")
    response.enable_compression()
    return response


class Routes:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.closing = False

    async def page(self, request: web.Request) -> web.Response:
        return _compressed(page(live=True), "text/html")

    async def outline(self, request: web.Request) -> web.Response:
        return _compressed(msgspec.json.encode(self.board.outline()))

    async def relations(self, request: web.Request) -> web.Response:
        return _compressed(msgspec.json.encode(self.board.relations()))

    async def window(self, request: web.Request) -> web.Response:
        asked = request.match_info["start"]
        start = self.board.newest_start() if asked == "latest" else int(asked)
        window = None if start is None else self.board.window(start)
        if window is None:
            raise web.HTTPNotFound(text="The board holds no such window.\n")
        return _compressed(msgspec.json.encode(window))

    async def events(self, request: web.Request) -> web.StreamResponse:
        """Each reader follows the board at its own pace, so a slow one holds no queue."""
        resumed, newest = request.headers.get("Last-Event-ID", ""), self.board.newest_start()
        sent = -(2**63) if newest is None else newest - 1
        if re.fullmatch(UNIX_SECONDS, resumed):
            sent = int(resumed)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        await response.prepare(request)
        announced, next_comment = None, 0.0
        with contextlib.suppress(ConnectionError):
            while not self.closing:
                for window in self.board.windows_after(sent):
                    sent = start_of(window)
                    await response.write(b"event: window\nid: %d\ndata: %b\n\n" % (sent, msgspec.json.encode(window)))
                if (held := self.board.relations_held()) != announced and held["pairs"]:
                    announced = held
                    await response.write(b"event: relations\ndata: %b\n\n" % msgspec.json.encode(held))
                if time.monotonic() >= next_comment:
                    next_comment = time.monotonic() + KEEP_ALIVE_SECONDS
                    await response.write(b": alive\n\n")
                await asyncio.sleep(POLL_SECONDS)
        return response

    async def close(self, app: web.Application) -> None:
        self.closing = True


def application(board: Board, loopback: bool) -> web.Application:
    headers = {
        "Content-Security-Policy": security_policy(live=True),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(headers)

    routes = Routes(board)
    app = web.Application(middlewares=[_loopback_names_only] if loopback else [])
    app.router.add_get("/", routes.page)
    app.router.add_get("/api/outline", routes.outline)
    app.router.add_get(f"/api/windows/{{start:latest|{UNIX_SECONDS}}}", routes.window)
    app.router.add_get("/api/relations", routes.relations)
    app.router.add_get("/api/events", routes.events, allow_head=False)
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(routes.close)
    return app
