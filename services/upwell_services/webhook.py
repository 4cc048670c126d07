"""`tail --webhook`: posts each new story, at least once and in order."""

import asyncio
import hashlib
import logging
import threading
from typing import Any, cast

import aiohttp
import tenacity

from upwell.model.errors import UpwellError
from upwell.model.messages import Window
from upwell.output.alerts import Alerts, slack_message
from upwell.settings.board import Alerting
from upwell_services.kafka.outputs import OutputReader
from upwell_services.kafka.settings import Kafka

log = logging.getLogger("upwell")

# A first run must not flood a channel with weeks of old stories.
FIRST_RUN_WINDOWS = 288
TIMEOUT_SECONDS = 8
LONGEST_WAIT_SECONDS = 3600
BACKOFF = tenacity.wait_exponential(max=60)


class Unavailable(Exception):
    """A failure that may pass. Its message never holds the URL, which is a secret."""

    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.seconds = min(float(retry_after), LONGEST_WAIT_SECONDS) if retry_after.isdecimal() else 0


async def _post(url: str, message: dict[str, Any], key: str) -> None:
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS), trust_env=True) as session,
            session.post(url, json=message, headers={"Idempotency-Key": key}, allow_redirects=False) as response,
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


def _announced_wait(attempt: tenacity.RetryCallState) -> float:
    assert attempt.outcome
    failure = cast(Unavailable, attempt.outcome.exception())
    seconds = max(BACKOFF(attempt), failure.seconds)
    log.warning("the webhook failed (%s); trying again in %g s", failure, seconds)
    return seconds


def deliver(url: str, message: dict[str, Any], key: str, stopping: threading.Event) -> bool:
    """Tries until the message is accepted. False if it was told to stop first."""

    def sleep(seconds: float) -> None:
        if stopping.wait(seconds):
            raise InterruptedError

    retrying = tenacity.Retrying(sleep=sleep, wait=_announced_wait, retry=tenacity.retry_if_exception_type(Unavailable))
    try:
        retrying(lambda: asyncio.run(_post(url, message, key)))
    except InterruptedError:
        return False
    return True


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def _recall(kafka: Kafka, alerts: Alerts, until: Window) -> None:
    """Rereads the windows before `until`, to learn which of the open stories have been announced."""
    with OutputReader(kafka, "bursts") as reader:
        while (window := reader.next()) or not reader.caught_up:
            if window and window["window_start"] >= until["window_start"]:
                return
            if window:
                alerts.due(window)


def run(kafka: Kafka, alerting: Alerting, stopping: threading.Event, follow: bool) -> None:
    """Kafka keeps a position for each webhook and list of terms, which moves only past delivered windows."""
    assert alerting.webhook
    url, alerts = alerting.webhook, Alerts(alerting.watch)
    name = f"webhook-{_digest(url, *sorted(alerting.watch))}"
    with OutputReader(kafka, "bursts", resume_as=name, last=FIRST_RUN_WINDOWS) as reader:
        first = True
        while not stopping.is_set():
            window = reader.next()
            if window is None:
                if reader.caught_up and not follow:
                    return
                continue
            if first and reader.resumed and alerting.watch:
                _recall(kafka, alerts, window)
            first = False
            for story in alerts.due(window):
                if not deliver(url, slack_message(story, window), _digest(story["id"]), stopping):
                    return
            reader.commit()
