"""Keeps post text from acting on a terminal or a log."""

import re

# Control characters, line separators and the marks that reverse the direction of what follows.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    r"""One line of inert text.

    >>> printable("a\x1b[2J\nb")
    'a [2J b'
    """
    return _ACTIVE.sub(" ", text)
