"""A timeline as the table and the report show it."""

from collections.abc import Sequence


def heights(timeline: Sequence[int | None], totals: Sequence[int | None]) -> list[float | None]:
    """The term's share of each day's posts, as a fraction of its greatest share.

    >>> heights([1, None, 8], [10, None, 20])
    [0.25, None, 1.0]
    """
    shares = [
        count / total if count is not None and total else None for count, total in zip(timeline, totals, strict=True)
    ]
    peak = max(filter(None, shares), default=1)
    return [None if share is None else share / peak for share in shares]
