"""Loopback stand-ins for the live services. Each connection plays the next act of a script."""

import asyncio
import json
import socketserver
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime

from aiohttp import web

STALL = object()  # In an act: stay connected and silent. An act that ends without it drops the connection.


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def post(id, at, text="hello there"):
    return json.dumps({"id": id, "created_at": iso(at), "text": text}).encode()


def jetstream_frame(rkey, at, version=1, did="did:plc:one", text=None, written=None):
    """A new post. The author's clock is a few minutes out, unless it was `written` at another time."""
    record = {"$type": "app.bsky.feed.post", "createdAt": iso(written or at - 200), "text": text or f"post {rkey}"}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": str(rkey), "record": record}
    return _jetstream_event("commit", commit, at, version, did)


def jetstream_deletion(rkey, at, version=1, did="did:plc:one"):
    commit = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": str(rkey)}
    return _jetstream_event("commit", commit, at, version, did)


def jetstream_takedown(at, version=1, did="did:plc:one"):
    return _jetstream_event("account", {"active": False, "status": "takendown", "did": did}, at, version, did)


def _jetstream_event(kind, body, at, version, did):
    if version == 1:
        return json.dumps({"did": did, "time_us": round(at * 1e6), "kind": kind, kind: body})
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": 1, "time": iso(at), "did": did}
    return json.dumps({"$type": "message", "payload": payload | (body if kind == "commit" else {kind: body})})


class Bluesky:
    """Jetstream and the profile API. Like the default host, it answers a cursor with up to an hour from before it."""

    def __init__(self):
        self.frames = []  # Each with its time, in order.
        self.handles = {}  # By DID.
        self.members_only = set()
        self.cursors, self.look_ups = [], []
        self.api_status = 200
        self._connection = 0

    @property
    def routes(self):
        return {"/subscribe": self._subscribe, "/xrpc/app.bsky.actor.getProfiles": self._profiles}

    def emit(self, frame):
        self.frames.append((json.loads(frame)["time_us"] / 1e6, frame))

    def drop_connection(self):
        self._connection += 1

    async def _subscribe(self, request):
        cursor, connection = request.query.get("cursor"), self._connection
        sent = sum(at < int(cursor) / 1e6 - 3600 for at, _ in self.frames) if cursor else len(self.frames)
        self.cursors.append(cursor and int(cursor) / 1e6)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        while connection == self._connection:
            for _, frame in self.frames[sent:]:
                await socket.send_str(frame)
                sent += 1
            await asyncio.sleep(0.02)
        request.transport.close()
        return socket

    async def _profiles(self, request):
        self.look_ups.append(actors := request.query.getall("actors"))
        if self.api_status != 200 or len(actors) > 25:
            return web.Response(status=400 if len(actors) > 25 else self.api_status)
        profiles = [
            {"did": did, "handle": handle, "labels": [{"val": "!no-unauthenticated"}] * (did in self.members_only)}
            for did, handle in self.handles.items()
            if did in actors or handle in actors
        ]
        return web.json_response({"profiles": profiles})


@contextmanager
def serving_bluesky(frames=()):
    """Gives the server, and the settings that point Upwell at it."""
    bluesky = Bluesky()
    for frame in frames:
        bluesky.emit(frame)
    with serving(bluesky.routes) as address:
        yield bluesky, {"bluesky_url": f"ws://{address}", "bluesky_api_url": f"http://{address}"}


def mastodon_status(id, at):
    return {
        "id": str(id),
        "created_at": iso(at),
        "uri": f"https://social.example/users/ann/statuses/{id}",
        "url": f"https://social.example/@ann/{id}",
        "content": f"<p>post {id}</p>",
        "language": None,
        "account": {"id": "1", "username": "ann", "acct": "ann"},
    }


def mastodon_event(event, data):
    return f"event: {event}\ndata: {json.dumps(data)}\n\n"


def x_line(id, at, first_id=None):
    edits = [str(first_id), str(id)] if first_id else [str(id)]
    tweet = {"id": str(id), "created_at": iso(at), "text": f"post {id}", "edit_history_tweet_ids": edits}
    return json.dumps({"data": tweet | {"author_id": "7", "lang": "en"}}) + "\r\n"


class Script:
    """A handler whose acts are an HTTP status, a Response, or a list of things to send. After the last it stalls."""

    def __init__(self, *acts, websocket=False):
        self.acts = list(acts)
        self.websocket = websocket
        self.requests = []

    async def handle(self, request):
        self.requests.append(request)
        act = self.acts.pop(0) if self.acts else [STALL]
        if not isinstance(act, list):
            return web.Response(status=act) if isinstance(act, int) else act
        response = web.WebSocketResponse() if self.websocket else web.StreamResponse()
        await response.prepare(request)
        for item in act:
            if item is STALL:
                await asyncio.Event().wait()
            await (response.send_str(item) if self.websocket else response.write(item.encode()))
        request.transport.close()
        return response


@contextmanager
def serving(routes, ssl_context=None):
    """Serve GET handlers by path on a free port, and give `127.0.0.1:port`."""
    app = web.Application()
    app.add_routes([web.get(path, handler) for path, handler in routes.items()])
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def refusing_proxy():
    """Gives its address, and the list of the requests that it gets."""
    requests = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(65536).decode())
            self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", requests
        finally:
            server.shutdown()


def until(stream, condition, seconds=20):
    """The stream's arrivals until `condition()` holds."""
    deadline = time.monotonic() + seconds
    for arrivals in stream:
        yield arrivals
        if condition():
            return
        assert time.monotonic() < deadline, "the condition never held"
