"""Delivers alerts to a webhook or through Apprise: one a second, each tried until it is accepted."""

import asyncio
import logging
import threading
from collections.abc import Callable
from time import monotonic
from typing import cast

import aiohttp
import tenacity

from upwell.model.errors import UpwellError
from upwell.output.alert_text import slack_payload

log = logging.getLogger("upwell")

SECONDS_APART = 1.0  # Slack's limit.
TIMEOUT_SECONDS = 8
LONGEST_WAIT_SECONDS = 3600
BACKOFF = tenacity.wait_exponential(max=60)

Send = Callable[[list[str], str], None]  # Takes an alert's lines, and a key that is the same in a repeat.


class Unavailable(Exception):
    """A failure that may pass. Its message never holds the URL, which is a secret."""

    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.seconds = min(float(retry_after), LONGEST_WAIT_SECONDS) if retry_after.isdecimal() else 0


async def _post(url: str, lines: list[str], key: str) -> None:
    payload = slack_payload(lines)
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS), trust_env=True) as session,
            session.post(url, json=payload, headers={"Idempotency-Key": key}, allow_redirects=False) as response,
        ):
            status, retry_after = response.status, response.headers.get("Retry-After", "")
    except (aiohttp.InvalidURL, aiohttp.ClientConnectorCertificateError) as error:
        raise UpwellError(f"the webhook cannot be used ({type(error).__name__}); check its URL") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Unavailable(type(error).__name__) from None
    if status in (408, 429) or status >= 500:
        raise Unavailable(f"status {status}", retry_after)
    if status >= 300:
        raise UpwellError(f"the webhook answered with status {status}; check its URL and run again")


def to_webhook(url: str) -> Send:
    return lambda lines, key: asyncio.run(_post(url, lines, key))


def through_apprise(url: str) -> Send:
    try:
        import apprise
    except ImportError:
        raise UpwellError("--apprise needs an extra: pip install 'upwell[alerts]'") from None
    logging.getLogger("apprise").disabled = True  # Its lines can hold parts of the URL.
    services = apprise.Apprise()
    if not services.add(url):
        raise UpwellError("--apprise: Apprise does not know this kind of URL, or a part of it is missing")

    def send(lines: list[str], key: str) -> None:
        if not services.notify("\n".join(lines[1:]), lines[0], body_format=apprise.NotifyFormat.TEXT):
            raise Unavailable("Apprise could not deliver it; check the URL if this goes on")

    return send


def _announced_wait(attempt: tenacity.RetryCallState) -> float:
    assert attempt.outcome
    failure = cast(Unavailable, attempt.outcome.exception())
    seconds = max(BACKOFF(attempt), failure.seconds)
    log.warning("the alert failed (%s); trying again in %g s", failure, seconds)
    return seconds


class Courier:
    def __init__(self, send: Send, stopping: threading.Event) -> None:
        self._send, self._stopping = send, stopping
        self._free_at = 0.0

    def deliver(self, compose: Callable[[], list[str] | None], key: str) -> bool:
        """False if it was told to stop first. Each try composes the alert anew, and None calls it off."""

        def attempt() -> None:
            if lines := compose():
                self._send(lines, key)
                self._free_at = monotonic() + SECONDS_APART

        passing = tenacity.retry_if_exception_type(Unavailable)
        try:
            if (early := self._free_at - monotonic()) > 0:
                self._sleep(early)
            tenacity.Retrying(sleep=self._sleep, wait=_announced_wait, retry=passing)(attempt)
        except InterruptedError:
            return False
        return True

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise InterruptedError
