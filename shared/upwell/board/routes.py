"""The board's HTTP endpoints. All of them only read."""

import asyncio
import contextlib
import re
import time
from collections.abc import Iterable

import msgspec
from aiohttp import web

from upwell.board.hosts import known_hosts_only
from upwell.board.model import Board
from upwell.board.page import page, security_policy

POLL_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 5
INTEGER = r"-?\d{1,12}"


def _compressed(body: bytes, content_type: str) -> web.Response:
    response = web.Response(body=body, content_type=content_type, charset="utf-8")
    response.enable_compression()
    return response


def _json(data: object) -> web.Response:
    return _compressed(msgspec.json.encode(data), "application/json")


async def _event_stream(request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
    await response.prepare(request)
    return response


class Routes:
    """Whatever can take long runs in a thread, so that the event streams go on."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.closing = False
        self._history_turns = asyncio.Semaphore(2)  # Reading a history is slow, and must not take every thread.

    async def page(self, request: web.Request) -> web.Response:
        return _compressed(page(live=True), "text/html")

    async def outline(self, request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(self.board.outline))

    async def overview(self, request: web.Request) -> web.Response:
        since = request.query.get("since", "")
        return _json(self.board.overview(int(since) if re.fullmatch(INTEGER, since) else 0))

    async def stories(self, request: web.Request) -> web.Response:
        asked = (asyncio.to_thread(self.board.story, story_id) for story_id in request.query.getall("id", []))
        return _json([story for story in await asyncio.gather(*asked) if story])

    async def search(self, request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(self.board.search, request.query.get("q", "")))

    async def keyword(self, request: web.Request) -> web.Response:
        async with self._history_turns:
            return _json(await asyncio.to_thread(self.board.keyword_counts, request.query.get("term", "")))

    async def relations(self, request: web.Request) -> web.Response:
        return _json(self.board.relations())

    async def window(self, request: web.Request) -> web.Response:
        asked = request.match_info["start"]
        start = self.board.newest_start() if asked == "latest" else int(asked)
        window = None if start is None else await asyncio.to_thread(self.board.window, start)
        if window is None:
            raise web.HTTPNotFound(text="The board holds no such window.\n")
        return _json(window)

    async def events(self, request: web.Request) -> web.StreamResponse:
        """Each reader follows the board at its own pace, so a slow one holds no queue."""
        resumed, newest = request.headers.get("Last-Event-ID", ""), self.board.newest_start()
        sent = -(2**63) if newest is None else newest - 1
        if re.fullmatch(INTEGER, resumed):
            sent = int(resumed)
        response = await _event_stream(request)
        announced, next_comment = None, 0.0
        with contextlib.suppress(ConnectionError):
            while not self.closing:
                for start in self.board.starts_after(sent):
                    sent = start
                    if window := await asyncio.to_thread(self.board.window, start):
                        data = msgspec.json.encode(window)
                        await response.write(b"event: window\nid: %d\ndata: %b\n\n" % (start, data))
                if (held := self.board.relations_held()) != announced and held["pairs"]:
                    announced = held
                    await response.write(b"event: relations\ndata: %b\n\n" % msgspec.json.encode(held))
                if time.monotonic() >= next_comment:
                    next_comment = time.monotonic() + KEEP_ALIVE_SECONDS
                    await response.write(b": alive\n\n")
                await asyncio.sleep(POLL_SECONDS)
        return response

    async def changes(self, request: web.Request) -> web.StreamResponse:
        """The board's version when it changes, and also at intervals, so that the page can tell a stalled stream."""
        response = await _event_stream(request)
        sent, next_repeat = "", 0.0
        with contextlib.suppress(ConnectionError):
            while not self.closing:
                if (version := self.board.version()) != sent or time.monotonic() >= next_repeat:
                    sent, next_repeat = version, time.monotonic() + KEEP_ALIVE_SECONDS
                    await response.write(f"data: {version}\n\n".encode())
                await asyncio.sleep(POLL_SECONDS)
        return response

    async def close(self, app: web.Application) -> None:
        self.closing = True


def application(board: Board, host_names: Iterable[str]) -> web.Application:
    headers = {
        "Content-Security-Policy": security_policy(live=True),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(headers)

    routes = Routes(board)
    app = web.Application(middlewares=[known_hosts_only(host_names)])
    app.router.add_get("/", routes.page)
    app.router.add_get("/api/outline", routes.outline)
    app.router.add_get(f"/api/windows/{{start:latest|{INTEGER}}}", routes.window)
    app.router.add_get("/api/relations", routes.relations)
    app.router.add_get("/api/events", routes.events, allow_head=False)
    app.router.add_get("/api/changes", routes.changes, allow_head=False)
    app.router.add_get("/api/overview", routes.overview)
    app.router.add_get("/api/stories", routes.stories)
    app.router.add_get("/api/search", routes.search)
    app.router.add_get("/api/keyword", routes.keyword)
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(routes.close)
    return app
