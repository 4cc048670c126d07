"""A Mastodon server's public timeline, as server-sent events. The cursor is the newest status's id."""

from datetime import datetime

import aiohttp
import msgspec
from yarl import URL

from upwell.live.connection import NetworkFeed, is_refusal, lines_of
from upwell.live.feed import Outlet, log
from upwell.model.errors import UpwellError
from upwell.settings.live import Live

PAGE = 40


class _Status(msgspec.Struct):
    id: str = ""
    created_at: datetime | None = None

    @property
    def order(self) -> tuple[int, str]:
        """Ids are opaque strings that sort by length first."""
        return len(self.id), self.id


def _status(record: bytes) -> _Status:
    try:
        return msgspec.json.decode(record, type=_Status)
    except (ValueError, RecursionError):
        return _Status()


class MastodonFeed(NetworkFeed):
    name = "mastodon"
    remedy = "check --mastodon-url, and that --mastodon-token is a user's token of that server with read:statuses"

    def __init__(self, live: Live) -> None:
        if not (live.mastodon_url and live.mastodon_token):
            raise UpwellError("--source mastodon needs --mastodon-url and UPWELL_MASTODON_TOKEN (with read:statuses)")
        super().__init__(live, live.mastodon_token)
        self.server = URL(live.mastodon_url)

    async def listen(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        url = await self._streaming_server(session) / "api/v1/streaming/public"
        async with session.get(url, headers=self.headers) as response:
            # The stream is open before the gap is filled, so no status falls between the two.
            if outlet.cursor:
                await self._backfill(session, outlet)
            outlet.put([])
            event = b""
            async for lines in lines_of(response):
                for line in lines:
                    field, _, value = line.partition(b":")
                    if field == b"event" or not line:
                        event = value.strip()
                    elif field == b"data" and event == b"update":
                        _put(outlet, value.strip(), _status(value), None)

    async def _streaming_server(self, session: aiohttp.ClientSession) -> URL:
        try:
            async with session.get(self.server / "api/v2/instance", headers=self.headers) as response:
                url = URL(msgspec.json.decode(await response.read())["configuration"]["urls"]["streaming"])
            # The token never leaves TLS, whatever the server advertises.
            secure = self.server.scheme == "https" or url.scheme in ("wss", "https")
            return url.with_scheme("https" if secure else "http")
        except aiohttp.ClientResponseError as error:
            if not is_refusal(error):
                raise
        except (ValueError, LookupError, TypeError):
            pass
        return self.server

    async def _backfill(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        cursor = None
        while cursor != outlet.cursor:
            cursor = outlet.cursor
            url = (self.server / "api/v1/timelines/public").with_query(min_id=cursor or "", limit=PAGE)
            try:
                async with session.get(url, headers=self.headers) as response:
                    page = list(map(bytes, msgspec.json.decode(await response.read(), type=list[msgspec.Raw])))
            except (aiohttp.ClientResponseError, ValueError) as error:
                if isinstance(error, aiohttp.ClientResponseError) and not is_refusal(error):
                    raise
                log.warning("mastodon: the server gives no public timeline, so posts from the gap are missing")
                return
            for status, record in sorted(zip(map(_status, page), page, strict=True), key=lambda pair: pair[0].order):
                _put(outlet, record, status, status.created_at.timestamp() if status.created_at else 0)


def _put(outlet: Outlet, record: bytes, status: _Status, arrived: float | None) -> None:
    is_newest = status.order > _Status(outlet.cursor or "").order
    outlet.put([record], status.id if is_newest else None, arrived)
