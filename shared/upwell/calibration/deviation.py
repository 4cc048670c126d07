"""How much each word's share of the talk varies from window to window, at each window size."""

import polars as pl

from upwell.calibration.usage import SHORTEST_WINDOW, Usage
from upwell.model.errors import UpwellError
from upwell.model.windows import parse_window
from upwell.settings import names

SIZES = [parse_window(size) for size in names("10s,30s,1m,2m,5m,10m,20m,1h,2h,4h,8h,1d")]
FEWEST_WINDOWS = 8
CAUTION = 3  # Standard errors.
BURST_RATIO, BURST_SIGMAS, BURST_USES = 3, 6, 15


def deviations(usage: Usage) -> pl.DataFrame:
    """A row for each word and `size`, with its mean uses `per_window`.

    `deviation` is the standard deviation of its share of its language's words, over the mean share. Windows weigh by
    their volume, so the daily cycle and empty windows do not count. `real` is what remains without counting noise,
    and `at_most` is a cautious bound on that. `burst` says whether the word ever far exceeded its usual share.
    """
    measured = [found for size in SIZES if (found := _at_size(usage, size)) is not None]
    if not any(map(len, measured)):
        raise UpwellError(
            f"{usage.posts:,} posts are too few or too close in time to calibrate on; give thousands, over hours"
        )
    return pl.concat(measured).sort("size", "key")


def _at_size(usage: Usage, size: int) -> pl.DataFrame | None:
    window = pl.col("window") // (size // SHORTEST_WINDOW)
    volumes = usage.volumes.group_by("language", window).agg(pl.sum("volume"))
    if volumes["window"].n_unique() < FEWEST_WINDOWS:
        return None
    languages = volumes.group_by("language").agg(windows=pl.len(), total=pl.sum("volume"))
    uses, windows = pl.col("uses"), pl.col("windows")
    expected = pl.col("share") * pl.col("volume")
    burst = uses >= pl.max_horizontal(BURST_RATIO * expected, expected + BURST_SIGMAS * expected.sqrt(), BURST_USES)
    # Pearson's chi-squared over the uses, in a form to which windows without the word add nothing.
    squared = (pl.col("squares") * pl.col("total") / uses**2 - 1).clip(0)
    real = (squared - (windows - 1) / uses).clip(0)
    return (
        usage.cells.lazy()
        .group_by("key", "language", window)
        .agg(uses.cast(pl.Float64).sum())
        .join(volumes.lazy(), on=["language", "window"])
        .join(usage.words.lazy().select("key", "share"), on="key")
        .select("key", "language", "uses", squares=uses**2 / pl.col("volume"), burst=burst)
        .group_by("key", "language")
        .agg(pl.sum("uses", "squares"), pl.col("burst").any())
        .join(languages.lazy(), on="language")
        .filter(windows >= FEWEST_WINDOWS)
        .select(
            "key",
            "burst",
            size=pl.lit(size),
            per_window=uses / windows,
            # Rounded, since the order of a parallel sum must not decide a result.
            deviation=squared.sqrt().round(6),
            real=real.sqrt().round(6),
            at_most=(real + CAUTION * (2 * (windows - 1)).sqrt() / uses).sqrt().round(6),
        )
        .collect()
    )
