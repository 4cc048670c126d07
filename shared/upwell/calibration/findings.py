"""A calibration, and the advice that follows from it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from upwell.calibration.deviation import deviations
from upwell.calibration.stopwords import judge_words
from upwell.calibration.usage import SHORTEST_WINDOW, measure_usage
from upwell.calibration.window_size import advised_size, deviation_curve
from upwell.model.posts import Batch
from upwell.model.windows import DAY, format_window
from upwell.settings.detection import Filtering, WordLists
from upwell.stages.streaming import tokenised_spans

BAR_WIDTH = 40


@dataclass(frozen=True)
class Findings:
    words: pl.DataFrame  # See `judge_words`.
    curve: pl.DataFrame  # See `deviation_curve`.
    window: int | None  # With its `reason`; see `advised_size`.
    reason: str
    all_uses: int
    seconds: int

    @property
    def advised(self) -> str:
        return format_window(self.window) if self.window else f"{format_window(self.curve['size'][-1])} at least"


def calibrate(batches: Iterable[Batch], filtering: Filtering, word_lists: WordLists) -> Findings:
    """Calibrate on posts that are in time order."""
    usage = measure_usage(tokenised_spans(batches, filtering, word_lists, SHORTEST_WINDOW))
    measured = deviations(usage)
    curve = deviation_curve(measured)
    windows = usage.volumes["window"].to_numpy()
    seconds = int(windows.max() - windows.min() + 1) * SHORTEST_WINDOW
    return Findings(
        judge_words(usage, measured), curve, *advised_size(curve), int(usage.volumes["volume"].sum()), seconds
    )


def advice(findings: Findings) -> Iterator[str]:
    """Lines for a terminal."""
    yield "window  deviation  without noise"
    longest_bar = max(*findings.curve["deviation"], 1)
    for size, deviation, real, _ in findings.curve.iter_rows():
        bar = "█" * round(BAR_WIDTH * real / longest_bar)
        bar = bar.ljust(round(BAR_WIDTH * deviation / longest_bar), "░")
        yield f"{format_window(size):>6}  {deviation:9.2f}  {real:13.2f}  {bar}"

    yield f"Advised: --window {findings.advised}, {findings.reason}."

    known = pl.col("verdict") == "built in"
    medians = [findings.words.filter(group).select(pl.median("deviation")).item() for group in (known, ~known)]
    if None not in medians:
        yield "Median deviation: {:.2f} for built-in stopwords, {:.2f} for other frequent words.".format(*medians)

    learned, built_in = (findings.words.filter(verdict=verdict)["uses"] for verdict in ("learned", "built in"))
    yield (
        f"Stopwords: {len(learned):,} learned, which are {int(learned.sum()) / findings.all_uses:.0%} of all words, "
        f"and {len(built_in):,} built in, which are {int(built_in.sum()) / findings.all_uses:.0%}. "
        "Save standard output and pass it to --stopwords."
    )
    if findings.seconds < DAY:
        yield "The sample covers under a day, in which a topic can look as steady as a stopword: read the list first."
