"""What a live source and the stream that merges it with others know of each other."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from upwell.model.posts import Rejected

CLOCK_SKEW = 60.0  # Seconds that another machine's clock may be ahead of ours. A time further ahead is false.

log = logging.getLogger("upwell.live")


def kind_of(feed_name: str) -> str:
    """The name that `--source` gives a feed.

    >>> kind_of("kafka:raw-posts")
    'kafka'
    """
    return feed_name.partition(":")[0]


@dataclass(frozen=True)
class Receipt:
    """What became of a delivery. A record that was neither accepted nor rejected was a repeat, or no post."""

    accepted: int
    rejected: Sequence[Rejected] = ()


@dataclass(frozen=True)
class Delivery:
    """JSON records that reached their source together, at the Unix time `arrived`."""

    source: str
    records: Sequence[bytes]
    arrived: float
    cursor: str | None = None
    first_line: int | None = None
    done: Callable[[Receipt], None] | None = None  # Called once the posts are stored.


class Outlet(Protocol):
    """A feed's end of the merged stream."""

    cursor: str | None  # Where to resume: the stored cursor, then the last one put.
    stopped: threading.Event

    def put(
        self,
        records: Sequence[bytes],
        cursor: str | None = None,
        arrived: float | None = None,
        *,
        first_line: int | None = None,
        done: Callable[[Receipt], None] | None = None,
    ) -> None:
        """Hand over records, waiting for room. Without `arrived` they came just now, and the feed is up to date.

        A backlog must be put in order of arrival, and no call may span two whole seconds of it.
        """

    def connected(self) -> None:
        """Report that a server has accepted the feed."""

    def still_behind(self) -> None:
        """Keep windows open a little longer, for a feed that is skipping records on the way to its cursor."""

    def reconnecting(self, reason: str, wait: float, resumes: bool = True) -> None:
        """Report a lost connection. If the feed `resumes`, windows stay open for what it is missing."""


class Feed(Protocol):
    """A live source. Its name keys its cursor, and labels its metrics and rejected records."""

    name: str

    def run(self, outlet: Outlet) -> None:
        """Put records until the source ends or `outlet.stopped` is set. Runs on a thread of its own."""
