"""Settings that decide which terms are compared, how, and which pairs are listed."""

from dataclasses import dataclass

from upwell.settings import number, setting

MOST_DAYS = 3660


def shift(text: str) -> int:
    """Days of shift. Free warping is a shift that no timeline is long enough to reach.

    >>> shift("2"), shift("free") == MOST_DAYS
    (2, True)
    """
    return MOST_DAYS if text.strip().lower() == "free" else number(int, 0, MOST_DAYS)(text)


@dataclass(frozen=True)
class Relating:
    terms: int = setting(630, "Terms to compare.", number(int, 2), metavar="N")
    days: int = setting(30, "Days in a timeline.", number(int, 3, MOST_DAYS), metavar="N")
    band: int | None = setting(
        None,
        "Most days by which two terms may be shifted, or `free`.",
        shift,
        metavar="DAYS",
        shown_default="1; free with --scale none",
    )
    scale: str = setting("peaks", "How timelines are scaled; `none` is the paper's formula.", choices=("peaks", "none"))
    min_similarity: float = setting(
        0.6, "Least similarity that is listed.", number(float, float("-inf"), 1), metavar="SCORE"
    )
    neighbours: int = setting(10, "List a pair if among either term's N nearest.", number(int, 1), metavar="N")
