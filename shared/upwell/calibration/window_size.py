"""The shortest window at which the deviation of frequent words levels off."""

import polars as pl

# Noise below this hides no burst, even in a stream that has no real variation to compare it with.
SMALL_DEVIATION = 0.25


def deviation_curve(deviations: pl.DataFrame) -> pl.DataFrame:
    """The median frequent word's `deviation` and its `real` part, for each `size`."""
    return deviations.group_by("size").agg(pl.median("deviation", "real")).sort("size")


def advised_size(curve: pl.DataFrame) -> int | None:
    """Seconds, or None if the deviation is still falling at the longest size.

    Counting noise falls as the root of the size, and real variation stays. The curve bends where they are equal.
    """
    deviation = pl.col("deviation")
    level = curve.filter((deviation**2 <= 2 * pl.col("real") ** 2) | (deviation <= SMALL_DEVIATION))
    return level["size"][0] if len(level) else None
