"""Settings that decide which posts are counted and which keywords are listed."""

import re
from dataclasses import dataclass
from pathlib import Path

from upwell.model.windows import parse_window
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
    detector: str = setting("eld", "Language detector for posts that have no tag.", choices=("eld", "langdetect"))


@dataclass(frozen=True)
class WordLists:
    blocklist: Path | None = setting(None, "Terms and @authors to leave out, one a line.", Path, metavar="FILE")
    stopwords: Path | None = setting(None, "More stopwords, as `calibrate` writes them.", Path, metavar="FILE")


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
