"""Draws a calibration as one SVG image."""

import math
from collections.abc import Callable

from jinja2 import Environment, PackageLoader

from upwell.calibration.findings import Findings
from upwell.calibration.stopwords import MOST_DEVIATION, MOST_DEVIATION_WITHOUT_CASE
from upwell.calibration.window_size import SMALL_DEVIATION
from upwell.model.windows import format_window
from upwell.output.display import printable

WIDTH, HEIGHT = 440, 330
DEVIATION_TICKS = [0.03, 0.1, 0.3, 1, 3, 10]
LINE_HEIGHT = 14
MOST_LABELS = 24  # Of learned words, the most used.


def _log_axis(least: float, most: float, length: float) -> Callable[[float], float]:
    log_range = math.log(most / least) or 1
    return lambda value: round(length * math.log(min(max(value, least), most) / least) / log_range, 1)


def plot_of(findings: Findings) -> str:
    sizes = findings.curve["size"].to_list()
    words = findings.words.drop_nulls("deviation")
    decades = [10**power for power in range(2, len(str(max(words["uses"], default=100))) + 1)]
    x_of_size, x_of_uses = _log_axis(sizes[0], sizes[-1], WIDTH), _log_axis(decades[0], decades[-1], WIDTH)
    y_of = _log_axis(DEVIATION_TICKS[0], DEVIATION_TICKS[-1], -HEIGHT)
    dots = [
        (x_of_uses(uses), y_of(deviation), printable(word), verdict)
        for word, uses, deviation, verdict in words.iter_rows()
    ]
    learned = [dot for dot in dots if dot[3] == "learned"]

    template = Environment(loader=PackageLoader("upwell.calibration", "."), autoescape=True).get_template("plot.svg")
    return template.render(
        width=WIDTH,
        height=HEIGHT,
        deviation_ticks=[(y_of(tick), tick) for tick in DEVIATION_TICKS],
        size_ticks=[(x_of_size(size), format_window(size)) for size in sizes],
        use_ticks=[(x_of_uses(uses), f"{uses:,}") for uses in decades],
        curves={
            name: [(x_of_size(size), y_of(value)) for size, value in findings.curve.select("size", name).iter_rows()]
            for name in ("deviation", "real", "noise")
        },
        advised=(x_of_size(findings.window or sizes[-1]), findings.advised, findings.reason),
        small=(y_of(SMALL_DEVIATION), SMALL_DEVIATION),
        limit=(y_of(MOST_DEVIATION), MOST_DEVIATION, MOST_DEVIATION_WITHOUT_CASE),
        dots=dots,
        labels=_spaced_labels([dot for dot in dots if dot[1] < y_of(MOST_DEVIATION) - LINE_HEIGHT]),
        learned=sorted(learned[:MOST_LABELS], key=lambda dot: dot[1]),
        unlabelled=len(learned[MOST_LABELS:]),
        line_height=LINE_HEIGHT,
    )


def _spaced_labels(dots: list[tuple[float, float, str, str]]) -> list[tuple[float, float, str, str]]:
    """The rightmost dot in each band of height, whose label then covers no other."""
    rightmost = {round(dot[1] / LINE_HEIGHT): dot for dot in sorted(dots)}
    labels: list[tuple[float, float, str, str]] = []
    for dot in sorted(rightmost.values(), reverse=True):
        if all(abs(dot[1] - label[1]) >= LINE_HEIGHT - 2 for label in labels):
            labels.append(dot)
    return labels
