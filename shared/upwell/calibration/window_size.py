"""The shortest window in which counting noise no longer drowns the real variation of frequent words."""

import polars as pl

# A deviation below this hides no burst, even in a stream that has no real variation to compare it with.
SMALL_DEVIATION = 0.25


def deviation_curve(deviations: pl.DataFrame) -> pl.DataFrame:
    """For each `size`, the median frequent word's `deviation`, with its `real` and `noise` parts."""
    medians = deviations.group_by("size").agg(pl.median("deviation", "real")).sort("size")
    return medians.with_columns(noise=(pl.col("deviation") ** 2 - pl.col("real") ** 2).clip(0).sqrt())


def advised_size(curve: pl.DataFrame) -> tuple[int | None, str]:
    """Seconds, or None if the noise is too large at every size, and the reason in words.

    Counting noise falls as the root of the size, and real variation stays.
    """
    for size, deviation, real, noise in curve.iter_rows():
        if noise <= real:
            return size, "the shortest at which counting noise is no larger than the real deviation"
        if deviation <= SMALL_DEVIATION:
            return size, f"the shortest at which the whole deviation is at most {SMALL_DEVIATION}"
    return None, "the longest tested, at which counting noise is still larger than the real deviation"
