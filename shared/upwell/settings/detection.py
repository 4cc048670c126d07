"""Settings that decide which posts are counted and which keywords are listed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

from upwell.model.errors import UpwellError
from upwell.model.windows import DAY, EPOCH, iso, parse_window
from upwell.settings import names, number, setting


def language_codes(text: str) -> tuple[str, ...]:
    codes = sorted({name.lower() for name in names(text)})
    for code in codes:
        if not re.fullmatch("[a-z]{2}", code):
            raise ValueError(f"{code!r} is not a two-letter language code, such as en or ar")
    return tuple(codes)


@dataclass(frozen=True)
class Filtering:
    languages: tuple[str, ...] = setting(
        (), "Keep only these languages, such as en,es.", language_codes, metavar="CODES", shown_default="all"
    )
    # eldc is installed only where it has a wheel.
    detector: str = setting(
        "eld" if find_spec("eldc") else "langdetect",
        "Language detector for posts that have no tag.",
        choices=("eld", "langdetect"),
    )


@dataclass(frozen=True)
class WordLists:
    blocklist: Path | None = setting(None, "Terms and @authors to leave out, one a line.", Path, metavar="FILE")
    stopwords: Path | None = setting(None, "More stopwords, as `calibrate` writes them.", Path, metavar="FILE")


def moment(text: str) -> int:
    """Unix seconds of an ISO date or time, which is in UTC unless it names a zone."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date or a time such as 2030-05-04 or 2030-05-04T09:20") from None
    return (time.replace(tzinfo=time.tzinfo or UTC) - EPOCH) // timedelta(seconds=1)


def last_moment(text: str) -> int:
    """As `moment`, but a date means the end of that day."""
    return moment(text) + (DAY - 1) * (len(text) <= len("2030-05-04"))


@dataclass(frozen=True)
class Period:
    since: int | None = setting(
        None, "Show stories from this UTC date or time. Earlier posts still teach the past.", moment, metavar="TIME"
    )
    until: int | None = setting(None, "Stop at this UTC time, or at the end of this date.", last_moment, metavar="TIME")

    def __post_init__(self) -> None:
        if self.since is not None and self.until is not None and self.since > self.until:
            raise UpwellError("--since is after --until")

    @property
    def first(self) -> str:
        """The start as an ISO time, or a text that comes before every time."""
        return "" if self.since is None else iso(self.since)


@dataclass(frozen=True, kw_only=True)
class StorySettings:
    sensitivity: float = setting(
        1.0,
        "2 tells stories on half the evidence, and 0.5 waits for twice as much.",
        number(float, 0.1, 4),
        metavar="X",
    )


@dataclass(frozen=True)
class Ranking(StorySettings):
    window: int = setting(
        300, "Window size, such as 30s, 5m, 1h or 1d.", parse_window, metavar="SIZE", shown_default="5m"
    )
    score: str = setting("surprise", "How keywords are ranked.", choices=("surprise", "paper"))
    top: int = setting(10, "Keywords listed in a window; 0 lists all.", number(int, 0), metavar="N")
    threshold: float = setting(10.0, "Least surprise that is listed.", number(float, 1), metavar="SCORE")
    per_language: bool = setting(False, "Add a ranking for each language.")
