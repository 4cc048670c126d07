"""Bluesky's Jetstream, in either wire format. The cursor is the server's time in Unix microseconds."""

import asyncio
import time
from datetime import datetime

import aiohttp
import msgspec
from yarl import URL

from upwell.live.connection import NetworkFeed
from upwell.live.feed import Outlet, log
from upwell.live.queues import CLOCK_SKEW

POSTS = "app.bsky.feed.post"
REWIND = 5_000_000  # Each server stamps events by its own clock, and the next connection may reach another.
RETENTION = 36 * 3600


class _Payload(msgspec.Struct):
    time: datetime | None = None


class _Frame(msgspec.Struct):
    time_us: int = 0
    payload: _Payload | None = None


_decoder = msgspec.json.Decoder(_Frame)


def _stamp(data: bytes) -> int:
    """When the server saw an event, or 0 if the frame does not say."""
    try:
        frame = _decoder.decode(data)
    except (ValueError, RecursionError):
        return 0
    if frame.payload and frame.payload.time:
        return round(frame.payload.time.timestamp() * 1e6)
    return frame.time_us


class BlueskyFeed(NetworkFeed):
    name = "bluesky"
    remedy = "check --bluesky-url"

    async def listen(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        cursor = int(outlet.cursor or 0)
        async with session.ws_connect(self._url(cursor), headers=self.headers, max_msg_size=64 << 20) as socket:
            if cursor:
                outlet.put([], arrived=cursor / 1e6)
                if cursor / 1e6 < time.time() - RETENTION:
                    log.warning("bluesky: Jetstream keeps 36 hours, so earlier posts since the last run are missing")
            while True:
                # Pings do not count: the network is never silent, so a server with nothing else to send has stalled.
                async with asyncio.timeout(self.live.stall_timeout):
                    message = await socket.receive()
                if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                    return
                data = message.data.encode() if isinstance(message.data, str) else message.data
                # The first cursor must be about now: an old one would have the next connection replay a day and a half.
                now = time.time()
                stamp = _stamp(data)
                if (cursor or (now - self.live.max_lateness) * 1e6) < stamp <= (now + CLOCK_SKEW) * 1e6:
                    cursor = stamp
                outlet.put([data], str(cursor) if cursor else None, cursor / 1e6)

    def _url(self, cursor: int) -> URL:
        url = URL(self.live.bluesky_url)
        url = url.with_path("/subscribe", keep_query=True) if url.path == "/" else url
        query = {"kinds": "commit", "collections": POSTS} if "/xrpc/" in url.path else {"wantedCollections": POSTS}
        return url.update_query(query | ({"cursor": str(cursor - REWIND)} if cursor else {}))
