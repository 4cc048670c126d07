"""A self-contained page that draws each pair's timelines and their alignment."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from upwell.output.display import printable
from upwell.relations.alignment import align
from upwell.relations.heights import heights
from upwell.relations.measure import scaled, warp_for
from upwell.relations.messages import Relation
from upwell.settings.relating import Relating

MOST_PAIRS = 5000
WIDTH, LANE_HEIGHT = 600, 44
BASE_A, BASE_B = 48, 116


def write_report(path: Path, relations: Sequence[Relation], relating: Relating) -> None:
    template = Environment(loader=PackageLoader("upwell.relations", "."), autoescape=True).get_template("report.html")
    drawn = relations[:MOST_PAIRS]
    template.stream(
        pairs=(_drawing(relation, relating) for relation in drawn),
        drawn=len(drawn),
        listed=len(relations),
        width=WIDTH,
        **(_calendar(drawn[0]) if drawn else {}),
    ).dump(str(path), "utf-8")


def _x(day: float, days: int) -> float:
    return round((day + 0.5) * WIDTH / days, 1)


def _calendar(relation: Relation) -> dict[str, Any]:
    totals, start = relation["totals"], date.fromisoformat(relation["first_day"])
    days = len(totals)
    ticks = sorted({days * tenth // 10 for tenth in (1, 3, 5, 7, 9)})
    return {
        "first_day": relation["first_day"],
        "last_day": relation["day"],
        "day_width": WIDTH / days,
        "missing": [_x(day - 0.5, days) for day, total in enumerate(totals) if total is None],
        "ticks": [(_x(day, days), start + timedelta(day)) for day in ticks],
    }


def _drawing(relation: Relation, relating: Relating) -> dict[str, Any]:
    dates = np.array([day for day, total in enumerate(relation["totals"]) if total is not None])
    known = np.array([relation["timeline_a"], relation["timeline_b"], relation["totals"]])[:, dates].astype(np.int64)
    x, y = scaled(known[:2], known[2], relating)
    top, bottom = _points(relation["timeline_a"], relation, BASE_A), _points(relation["timeline_b"], relation, BASE_B)
    links: dict[bool, str] = {True: "", False: ""}
    for i, j in align(x, y, warp_for(dates, relating)):
        links[bool(min(x[i], y[j]) > x.mean())] += f"M{top[dates[i]]}L{bottom[dates[j]]}"
    return {
        **relation,
        "a": printable(relation["a"]),
        "b": printable(relation["b"]),
        "posts": known[:2].sum(1).tolist(),
        "line_a": "".join(_strokes(top)),
        "line_b": "".join(_strokes(bottom)),
        "peak_links": links[True],
        "quiet_links": links[False],
    }


def _points(timeline: list[int | None], relation: Relation, base: int) -> list[str]:
    """Each day's coordinates, empty on a missing day."""
    return [
        "" if height is None else f"{_x(day, len(timeline)):g} {base - height * LANE_HEIGHT:.0f}"
        for day, height in enumerate(heights(timeline, relation["totals"]))
    ]


def _strokes(points: list[str]) -> Iterator[str]:
    """A line that breaks at missing days. The empty last step makes a lone day show as a dot."""
    return (f"M{'L'.join(run)}h0" for present, run in groupby(points, bool) if present)
