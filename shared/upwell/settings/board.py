"""Settings of the board and of alerts."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from upwell.settings import names, number, setting


@dataclass(frozen=True)
class BoardSettings:
    board_host: str = setting("127.0.0.1", "Address that the board listens on. It has no login.", metavar="HOST")
    board_port: int = setting(
        0, "Port of the board.", number(int, 0, 65_535), metavar="PORT", shown_default="any free port"
    )
    board_names: tuple[str, ...] = setting(
        (), "Host names under which the board answers, besides localhost and IP addresses.", names, metavar="NAMES"
    )
    board_stories: int = setting(50_000, "Stories that the board keeps.", number(int, 1, 1_000_000), metavar="N")
    reviewed: bool = setting(False, "Show on the board only stories that a moderator has approved.")
    board_windows: int = setting(2016, "Windows that the board keeps.", number(int, 1, 100_000), metavar="N")


def webhook_url(text: str) -> str:
    """The URL is a secret, so the complaint does not repeat it."""
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    except ValueError:
        pass
    raise ValueError("the webhook is not an http or https URL")


@dataclass(frozen=True)
class Alerting:
    webhook: str | None = setting(
        None, "Post each alert to this URL, as Slack-compatible JSON.", webhook_url, metavar="URL", secret=True
    )
    apprise: str | None = setting(
        None,
        "Send each alert to this Apprise URL: Discord, Teams, Telegram, email and more.",
        metavar="URL",
        secret=True,
    )
    watch: tuple[str, ...] = setting(
        (), "Send only stories that have one of these terms, such as 'fire,city hall'.", names, metavar="TERMS"
    )
    min_voices: int = setting(0, "Send a story only once it has this many voices.", number(int, 0), metavar="N")
    reviewed: bool = setting(False, "Send only stories that a moderator has approved.")
    from_start: bool = setting(False, "On a first run, also send the stories that the topic already holds.")
