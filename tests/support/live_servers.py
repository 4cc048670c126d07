"""Loopback stand-ins for the live services. Each connection plays the next act of a script."""

import asyncio
import json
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


def jetstream_frame(rkey, at, version=1, did="did:plc:one"):
    record = {"$type": "app.bsky.feed.post", "createdAt": "2001-01-01T00:00:00Z", "text": f"post {rkey}"}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": str(rkey), "record": record}
    if version == 1:
        return json.dumps({"did": did, "time_us": round(at * 1e6), "kind": "commit", "commit": commit})
    payload = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "seq": 1, "time": iso(at), "did": did}
    return json.dumps({"$type": "message", "payload": payload | commit})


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


def until(stream, condition, seconds=20):
    """The stream's arrivals until `condition()` holds."""
    deadline = time.monotonic() + seconds
    for arrivals in stream:
        yield arrivals
        if condition():
            return
        assert time.monotonic() < deadline, "the condition never held"
