"""The X API v2 filtered and sampled streams. Neither can be resumed."""

import aiohttp
from tenacity import wait_exponential, wait_incrementing
from yarl import URL

from upwell.live.connection import Backoff, NetworkFeed, lines_of
from upwell.live.feed import Outlet
from upwell.model.errors import UpwellError
from upwell.settings.live import Live

PATHS = {"filtered": "2/tweets/search/stream", "sampled": "2/tweets/sample/stream"}
FIELDS = {"tweet.fields": "created_at,lang,author_id,note_tweet", "expansions": "author_id,referenced_tweets.id"}


class XFeed(NetworkFeed):
    name = "x"
    remedy = "check --x-token, and that its app has credit and access to this stream"
    resumes = False
    # As X asks of its clients.
    backoff = Backoff(wait_incrementing(0, 0.25, 16), wait_exponential(5, 320), wait_exponential(60, 960))

    def __init__(self, live: Live) -> None:
        if not live.x_token:
            raise UpwellError("--source x needs an app's bearer token in UPWELL_X_TOKEN or --x-token-file")
        super().__init__(live, live.x_token)

    async def listen(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        url = URL(self.live.x_url) / PATHS[self.live.x_stream]
        async with session.get(url, params=FIELDS, **self.options(url)) as response:
            outlet.connected()
            async for lines in lines_of(response):
                outlet.put([line for line in lines if line])  # A blank line is a heartbeat.
