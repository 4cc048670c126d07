"""A self-contained page of groups and pairs. It runs the script that shows them on the board."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from upwell.board.page import embedded, inline, security_policy
from upwell.relations.alignment import align
from upwell.relations.measure import scaled, warp_for
from upwell.relations.messages import Relation
from upwell.settings.relating import Relating

MOST_PAIRS = 5000
STYLES, SCRIPTS = (
    ("board", "related"),
    ("elements", "related_search", "related_pair", "related_groups", "related_report"),
)


def write_report(path: Path, relations: Sequence[Relation], relating: Relating) -> None:
    pairs = [{**pair, "peaks": _matched_peaks(pair, relating)} for pair in relations[:MOST_PAIRS]]
    parts = inline(STYLES, SCRIPTS)
    page = Template(files("upwell.relations").joinpath("report.html").read_text(encoding="utf-8"))
    head = page.substitute(parts, policy=security_policy(False, parts))
    path.write_bytes(head.encode() + embedded('id="data"', {"pairs": pairs, "listed": len(relations)}))


def _matched_peaks(relation: Relation, relating: Relating) -> list[list[int]]:
    """The days of `a` and of `b`, from the first day, that the warp matches and on which both are above their mean."""
    dates = np.array([day for day, total in enumerate(relation["totals"]) if total is not None])
    known = np.array([relation["timeline_a"], relation["timeline_b"], relation["totals"]])[:, dates].astype(np.int64)
    x, y = scaled(known[:2], known[2], relating)
    matched = align(x, y, warp_for(dates, relating))
    return list(dates[matched[np.minimum(x[matched[:, 0]], y[matched[:, 1]]) > x.mean()]].tolist())
