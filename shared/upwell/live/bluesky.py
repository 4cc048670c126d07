"""Bluesky's Jetstream, in either wire format. The cursor is the server's time in Unix microseconds."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime

import aiohttp
import msgspec
from yarl import URL

from upwell.live.connection import NetworkFeed
from upwell.live.feed import CLOCK_SKEW, Outlet, log
from upwell.settings.live import Live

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


def cursor_after(second: int) -> int:
    """The cursor from which nothing of this Unix second, or before it, is read."""
    return second * 1_000_000 + 1 + REWIND


class BlueskyFeed(NetworkFeed):
    name = "bluesky"
    remedy = "check --bluesky-url"

    def __init__(self, live: Live, history_start: Callable[[], int | None] = lambda: None) -> None:
        """With no stored cursor it reads from the Unix second that `history_start` gives, or from the present."""
        super().__init__(live)
        self._history_start = history_start
        self._began = 0  # No rewind goes back past the stream's beginning, since ids from before it are not remembered.

    def run(self, outlet: Outlet) -> None:
        if not outlet.cursor and (start := self._history_start()):
            self._began = start * 1_000_000 + 1
            outlet.cursor = str(self._began)
        super().run(outlet)

    async def listen(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        cursor = int(outlet.cursor or 0)
        wanted_from = max(cursor - REWIND, self._began) if cursor else 0
        url = self._url(wanted_from)
        async with session.ws_connect(url, max_msg_size=64 << 20, **self.options(url)) as socket:
            outlet.connected()
            if cursor:
                outlet.put([], str(cursor), cursor / 1e6)
                if cursor / 1e6 < time.time() - RETENTION:
                    log.warning("bluesky: Jetstream keeps 36 hours, so earlier posts since the last run are missing")
            has_reached_cursor = False
            while True:
                # Pings do not count: the network is never silent, so a server with nothing else to send has stalled.
                async with asyncio.timeout(self.live.stall_timeout):
                    message = await socket.receive()
                if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                    return
                data = message.data.encode() if isinstance(message.data, str) else message.data
                now, stamp = time.time(), _stamp(data)
                if 0 < stamp < wanted_from:
                    # The newer servers answer a cursor with all of the segment that holds it: up to an hour more.
                    if not has_reached_cursor:
                        outlet.still_behind()
                    continue
                has_reached_cursor |= stamp > 0
                # The first cursor must be about now: an old one would have the next connection replay a day and a half.
                if (cursor or (now - self.live.max_lateness) * 1e6) < stamp <= (now + CLOCK_SKEW) * 1e6:
                    self._began, cursor = self._began if cursor else stamp, stamp
                outlet.put([data], str(cursor) if cursor else None, cursor / 1e6)

    def _url(self, cursor: int) -> URL:
        url = URL(self.live.bluesky_url)
        url = url.with_path("/subscribe", keep_query=True) if url.path == "/" else url
        # Account events tell of takedowns. The first format always sends them.
        second_format = {"kinds": ["commit", "account"], "collections": POSTS}
        url = url.update_query(second_format if "/xrpc/" in url.path else {"wantedCollections": POSTS})
        return url.update_query(cursor=cursor) if cursor else url
