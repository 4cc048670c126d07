"""Keeps post text from acting on a terminal or a log, or from flooding it."""

import re

# Control characters, line separators and the marks that reverse the direction of what follows.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    r"""One line of inert text.

    >>> printable("a\x1b[2J\nb")
    'a [2J b'
    """
    return _ACTIVE.sub(" ", text)


def shortened(text: str, longest: int) -> str:
    """
    >>> shortened("earthquake", 6), shortened("flood", 6)
    ('earth…', 'flood')
    """
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
