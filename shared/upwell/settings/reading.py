"""Settings that say how to read a file whose layout is not recognised."""

import codecs
from dataclasses import dataclass

from upwell.settings import setting


def zone_name(text: str) -> str:
    from zoneinfo import available_timezones

    for name in available_timezones():
        if name.lower() == text.lower():
            return name
    raise ValueError(f"{text!r} is not a time zone, such as UTC or Europe/London")


def encoding_name(text: str) -> str:
    try:
        "".encode(text)  # Unlike a look-up, this refuses codecs that are not for text, such as base64.
    except LookupError:
        raise ValueError(f"{text!r} is not a text encoding, such as utf-16 or cp1252") from None
    return codecs.lookup(text).name


@dataclass(frozen=True)
class Reading:
    text_field: str | None = setting(None, "Column or JSON path that holds the text.", metavar="NAME")
    time_field: str | None = setting(None, "Column or JSON path that holds the post's time.", metavar="NAME")
    author_field: str | None = setting(None, "Column or JSON path that holds the author.", metavar="NAME")
    timezone: str | None = setting(
        None, "Zone of times that name none, such as Europe/London.", zone_name, metavar="ZONE", shown_default="UTC"
    )
    encoding: str = setting("utf-8", "Text encoding of the files.", encoding_name, metavar="NAME")
    date_order: str | None = setting(
        None, "Day, month or year first, in dates like 01/02/24.", choices=("dmy", "mdy", "ymd")
    )
