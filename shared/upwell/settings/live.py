"""Settings of the live sources."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from upwell.model.windows import parse_duration
from upwell.settings import names, number, setting

SOURCES = ("demo", "bluesky", "mastodon", "x", "http", "kafka", "stdin")
DEFAULT_SOURCE = "bluesky"


def source_names(text: str) -> tuple[str, ...]:
    chosen = tuple(dict.fromkeys(names(text.lower())))
    for name in chosen:
        if name not in SOURCES:
            raise ValueError(f"{name!r} is not one of {', '.join(SOURCES)}")
    if "demo" in chosen and len(chosen) > 1:
        raise ValueError("demo's generated posts cannot be mixed with another source's")
    return chosen


def url_of(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        parts = urlsplit(text)
        # The URL is not quoted back, since it may hold a secret.
        if parts.scheme not in schemes or not parts.hostname or parts.port == 0 or parts.username is not None:
            raise ValueError(f"give a URL that starts with {schemes[0]}:// and has no user name or password")
        return text

    return parse


def duration_or_none(text: str) -> int:
    return 0 if re.fullmatch("0+[dhms]?", text.strip()) else parse_duration(text)


@dataclass(frozen=True)
class Live:
    source: tuple[str, ...] = setting(
        (), f"Live sources, read after any files; comma-separated: {', '.join(SOURCES)}.", source_names, metavar="NAMES"
    )
    max_lateness: int = setting(
        900,
        "Live posts that arrive later than this are set aside.",
        parse_duration,
        metavar="TIME",
        shown_default="15m",
    )
    stall_timeout: float = setting(
        30, "Silence after which a connection is given up.", parse_duration, metavar="TIME", shown_default="30s"
    )
    bluesky_url: str = setting(
        "wss://jetstream.us-east.bsky.network/subscribe", "Jetstream endpoint.", url_of("wss", "ws"), metavar="URL"
    )
    bluesky_history: int = setting(
        3600, "Past to learn from at a first start; 0 for none.", duration_or_none, metavar="TIME", shown_default="1h"
    )
    bluesky_api_url: str = setting(
        "https://public.api.bsky.app", "Where Bluesky profiles are looked up.", url_of("https", "http"), metavar="URL"
    )
    mastodon_url: str | None = setting(
        None, "Mastodon server, one whose live feeds are on.", url_of("https", "http"), metavar="URL"
    )
    mastodon_token: str | None = setting(None, "A user's token with read:statuses.", metavar="TOKEN", secret=True)
    x_url: str = setting("https://api.x.com", "X API server.", url_of("https", "http"), metavar="URL")
    x_stream: str = setting("filtered", "Which X stream to read.", choices=("filtered", "sampled"))
    x_token: str | None = setting(None, "An X app's bearer token.", metavar="TOKEN", secret=True)
    http_host: str = setting("127.0.0.1", "Address for --source http; beyond loopback it needs a token.", metavar="IP")
    http_port: int = setting(8750, "Port for --source http; 0 takes a free one.", number(int, 0, 65535), metavar="PORT")
    http_token: str | None = setting(None, "Bearer token that senders must give.", metavar="TOKEN", secret=True)
    http_max_bytes: int = setting(8 << 20, "Largest request body.", number(int, 1024), metavar="BYTES")
