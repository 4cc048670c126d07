"""What the network feeds share: reconnecting with backoff, noticing a stall, and stopping on a refusal."""

import asyncio
import re
import threading
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential, wait_incrementing
from yarl import URL

from upwell.live.feed import Outlet
from upwell.live.lines import LineSplitter
from upwell.model.errors import UpwellError
from upwell.settings.live import Live

Wait = Callable[[RetryCallState], float]

STEADY = 30  # Seconds that a connection must last for the backoff to start again, as on a new kind of fault.
LONGEST_WAIT = 3600
SECURE = ("https", "wss")


class Dropped(Exception):
    """A connection failed or ended in a way that another may not."""

    def __init__(self, reason: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.status = status
        self.retry_after = retry_after


@dataclass(frozen=True)
class Backoff:
    """Waits after a network fault, an HTTP error and a 429. A longer wait that the server asks for wins."""

    network: Wait
    http: Wait
    rate_limited: Wait

    def __call__(self, state: RetryCallState) -> float:
        dropped = _cause(state)
        wait = self.network if dropped.status is None else self.rate_limited if dropped.status == 429 else self.http
        return max(wait(state), min(dropped.retry_after, LONGEST_WAIT))


def _cause(state: RetryCallState) -> Dropped:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Dropped)
    return error


class NetworkFeed(ABC):
    """A feed that keeps one connection to a service open."""

    name: str
    remedy: str  # What to check when the service refuses us.
    resumes = True
    backoff = Backoff(wait_incrementing(0.25, 0.25, 16), wait_exponential(1, 60), wait_exponential(5, 300))

    def __init__(self, live: Live, token: str | None = None) -> None:
        self.live = live
        self.headers = {"User-Agent": "upwell"}
        if token:
            if not re.fullmatch("[!-~]+", token):
                raise UpwellError(f"--{self.name}-token holds a space or a character that no token has")
            self.headers["Authorization"] = f"Bearer {token}"

    @abstractmethod
    async def listen(self, session: aiohttp.ClientSession, outlet: Outlet) -> None:
        """Connect once, and put records until the connection ends."""

    def options(self, url: URL) -> dict[str, Any]:
        """The headers and proxy of a request. aiohttp's own use of the environment would also send .netrc's logins."""
        bypassed = urllib.request.proxy_bypass(url.host_port_subcomponent or "")
        proxy = None if bypassed else urllib.request.getproxies().get("https" if url.scheme in SECURE else "http")
        return {"headers": self.headers, "proxy": proxy if not proxy or "://" in proxy else f"http://{proxy}"}

    def run(self, outlet: Outlet) -> None:
        if not (self.resumes and outlet.cursor):
            outlet.put([])
        run_until(outlet.stopped, self._keep_listening(outlet))

    async def _keep_listening(self, outlet: Outlet) -> None:
        def announce(state: RetryCallState) -> None:
            outlet.reconnecting(str(_cause(state)), state.upcoming_sleep, self.resumes and bool(outlet.cursor))

        retrying = AsyncRetrying(retry=retry_if_exception_type(Dropped), wait=self.backoff, before_sleep=announce)
        stall = self.live.stall_timeout
        timeout = aiohttp.ClientTimeout(total=None, connect=stall, sock_read=stall)
        status = None
        async with aiohttp.ClientSession(timeout=timeout, raise_for_status=True) as session:
            async for attempt in retrying:
                with attempt:
                    began = time.monotonic()
                    dropped = await self._connect(session, outlet)
                    if dropped.status != status or (status is None and time.monotonic() - began >= STEADY):
                        attempt.retry_state.attempt_number = 1
                    status = dropped.status
                    raise dropped

    async def _connect(self, session: aiohttp.ClientSession, outlet: Outlet) -> Dropped:
        # Only a connector's errors are quoted: the others can hold a URL or the server's own words.
        try:
            await self.listen(session, outlet)
        except TimeoutError:
            return Dropped(f"nothing came for {self.live.stall_timeout:g} s")
        except aiohttp.ClientConnectorCertificateError as error:
            raise UpwellError(f"{self.name}: the certificate of {error.host} is not trusted") from None
        except aiohttp.ClientConnectorError as error:
            return Dropped(str(error))
        except aiohttp.ClientResponseError as error:
            if is_refusal(error):
                if isinstance(error, aiohttp.ClientHttpProxyError):
                    refusal = f"{self.name}: the proxy answered {_status(error.status)}; check HTTPS_PROXY"
                    raise UpwellError(refusal) from None
                raise UpwellError(f"{self.name} answered {_status(error.status)}: {self.remedy}") from None
            return Dropped(f"answered {_status(error.status)}", error.status, _retry_after(error.headers or {}))
        except (aiohttp.ClientError, OSError) as error:
            return Dropped(f"the connection broke ({type(error).__name__})")
        return Dropped("the server closed the connection")


def is_refusal(error: aiohttp.ClientResponseError) -> bool:
    """Whether asking again would get the same answer."""
    if error.status == 400:
        return error.__cause__ is None  # aiohttp also gives this status to a response that it could not parse.
    return 400 < error.status < 500 and error.status not in (408, 409, 425, 429)


def _status(status: int) -> str:
    with suppress(ValueError):
        return f"{status} {HTTPStatus(status).phrase}"
    return str(status)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(ValueError):
        return int(headers.get("Retry-After", "0"))
    return 0


async def lines_of(response: aiohttp.ClientResponse) -> AsyncIterator[list[bytes]]:
    """Whole lines, as many as have come. A line that the connection's end cuts off is left out."""
    splitter = LineSplitter()
    async for chunk in response.content.iter_any():
        yield splitter.feed(chunk)


def run_until(stopped: threading.Event, work: Coroutine[Any, Any, None]) -> None:
    """Run `work` on an event loop of this thread, and cancel it once `stopped` is set."""

    async def watch() -> None:
        task = asyncio.create_task(work)
        while not (task.done() or stopped.is_set()):
            await asyncio.wait([task], timeout=0.25)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(watch())
