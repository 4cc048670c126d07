"""A Mastodon server's public timeline, as server-sent events. The cursor is the newest status's id."""

from datetime import datetime

import aiohttp
import msgspec
from yarl import URL

from upwell.live.connection import SECURE, NetworkFeed, is_refusal, lines_of
from upwell.live.feed import Outlet, log
from upwell.live.server_events import ServerEvents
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


class _Urls(msgspec.Struct):
    streaming: str | None = None


class _Access(msgspec.Struct):
    live_feeds: dict[str, str] = {}  # For "local" and "remote" posts: "public", "authenticated" or "disabled".


class _Configuration(msgspec.Struct):
    urls: _Urls = msgspec.field(default_factory=_Urls)
    timelines_access: _Access = msgspec.field(default_factory=_Access)


class _Instance(msgspec.Struct):
    configuration: _Configuration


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
        configuration = await self._configuration(session)
        self._check_feeds(configuration.timelines_access.live_feeds)
        url = self._streaming_server(configuration.urls.streaming) / "api/v1/streaming/public"
        async with session.get(url, **self.options(url)) as response:
            outlet.connected()
            # The stream is open before the gap is filled, so no status falls between the two.
            if outlet.cursor:
                await self._backfill(session, outlet)
            outlet.put([])
            events = ServerEvents()
            async for lines in lines_of(response):
                for record in filter(None, map(events.record, lines)):
                    _put(outlet, record, _status(record), None)

    async def _configuration(self, session: aiohttp.ClientSession) -> _Configuration:
        """What the server says of itself. Other software with the same API may say nothing."""
        url = self.server / "api/v2/instance"
        try:
            async with session.get(url, **self.options(url)) as response:
                return msgspec.json.decode(await response.read(), type=_Instance).configuration
        except aiohttp.ClientResponseError as error:
            if not is_refusal(error):
                raise
        except ValueError:
            pass
        return _Configuration()

    def _check_feeds(self, access: dict[str, str]) -> None:
        match [posts for posts in ("local", "remote") if access.get(posts) == "disabled"]:
            case [posts]:
                log.warning("mastodon: %s has turned off its live feed of %s posts", self.server.host, posts)
            case [_, _]:
                raise UpwellError(
                    f"mastodon: {self.server.host} has turned off its live feeds, so it streams no posts; "
                    "give another server as --mastodon-url"
                )

    def _streaming_server(self, advertised: str | None) -> URL:
        try:
            url = URL(advertised or "")
            # The token never leaves TLS, whatever the server advertises.
            return url.with_scheme("https" if self.server.scheme in SECURE or url.scheme in SECURE else "http")
        except ValueError:
            return self.server

    async def _backfill(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        cursor = None
        while cursor != outlet.cursor:
            cursor = outlet.cursor
            url = (self.server / "api/v1/timelines/public").with_query(min_id=cursor or "", limit=PAGE)
            try:
                async with session.get(url, **self.options(url)) as response:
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
