"""Lets the readers of a pipeline's output look up Bluesky profiles, but only if it has the live Bluesky source."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from confluent_kafka import KafkaException

from upwell.live.profiles import Profiles, bluesky_authors
from upwell_services.kafka.agreement import SCHEMA, Claim
from upwell_services.kafka.link import Link
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.settings import Kafka

SETTINGS = "settings", 0
API_URL = "bluesky_api_url"
RECHECK_SECONDS = 1


def announced_api(link: Link) -> str | None:
    """The --bluesky-api-url of the last listener that read Bluesky, if any has."""
    url = None
    for record in link.scan(SETTINGS):
        with suppress(ValueError):
            url = msgspec.json.decode(record.value, type=Claim).settings.get(API_URL, url)
    return url


def announce_api(link: Link, url: str) -> None:
    if announced_api(link) != url:
        sender = Sender(link)
        sender.write(SETTINGS[0], msgspec.json.encode(Claim(SCHEMA, {API_URL: url})))
        sender.flush()


def showing(kafka: Kafka) -> Callable[[Any], Any]:
    """What rewrites a story message or a window for showing. It connects once it meets an author with a DID."""
    link: Link | None = None
    profiles: Profiles | None = None
    lock, checked_at, settings_end = threading.Lock(), float("-inf"), 0

    def refresh() -> None:
        nonlocal link, profiles, settings_end
        link = link or Link(kafka)
        end = link.bounds(SETTINGS)[1] if settings_end else link.end(SETTINGS)
        if end != settings_end:
            url, settings_end = announced_api(link), end
            profiles = Profiles(url) if url else None

    def shown(message: Any) -> Any:
        nonlocal checked_at
        if not bluesky_authors(message):
            return message
        with lock:
            if time.monotonic() - checked_at > RECHECK_SECONDS:
                with suppress(KafkaException):  # While Kafka is away, nothing that it says can have changed.
                    refresh()
                checked_at = time.monotonic()
        return profiles.shown(message) if profiles else message

    return shown
