"""Tumbling event-time windows. A window is known by its number: its start in Unix seconds over its size."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

DAY = 86_400
_UNITS = {"d": DAY, "h": 3600, "m": 60, "s": 1}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)  # Twice as fast to print.


def _seconds(text: str) -> int | None:
    match = re.fullmatch(r"(\d{1,6}) *([dhms])", text.strip().lower())
    return int(match[1]) * _UNITS[match[2]] if match else None


def parse_duration(text: str) -> int:
    """Seconds in a length of time.

    >>> parse_duration("15m")
    900
    """
    if not (seconds := _seconds(text)):
        raise ValueError(f"{text!r} is not a length of time such as 30s, 15m or 1h")
    return seconds


def parse_window(text: str) -> int:
    """Seconds in a window size.

    >>> parse_window("5m")
    300
    """
    if (seconds := _seconds(text)) is None:
        raise ValueError(f"{text!r} is not a size such as 30s, 5m, 1h or 1d")
    if not seconds or DAY % seconds:
        raise ValueError(f"{text!r} does not divide a day evenly; try 30s, 5m, 1h or 1d")
    return seconds


def format_window(seconds: int) -> str:
    """The shortest way to write a window size.

    >>> format_window(7200)
    '2h'
    """
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)


@lru_cache(maxsize=16)  # One window ends when the next begins.
def iso(seconds: int) -> str:
    """Unix seconds as ISO 8601 in UTC.

    >>> iso(60)
    '1970-01-01T00:01:00Z'
    """
    return (_NAIVE_EPOCH + timedelta(0, seconds)).isoformat() + "Z"


def seconds_of(time: str) -> int:
    """The reverse of `iso`. A part of a second is dropped.

    >>> seconds_of("1970-01-01T00:01:00.750Z")
    60
    """
    return (datetime.fromisoformat(time) - EPOCH) // timedelta(seconds=1)
