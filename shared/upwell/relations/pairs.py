"""From recent days to the newest day's related pairs."""

import logging
from datetime import date

import numpy as np
import polars as pl

from upwell.model.errors import UpwellError
from upwell.relations.alignment import lags
from upwell.relations.chance import chances
from upwell.relations.measure import scaled, warp_for
from upwell.relations.messages import Relation
from upwell.relations.nearest import nearest_pairs
from upwell.relations.recent import RecentDays
from upwell.relations.timelines import Timelines, Vocabulary
from upwell.settings.relating import Relating

# Fewer days with data than this cannot tell a shape from a weekday. A shorter `--days` lowers it.
FEWEST_DAYS = 7
DECIMALS = 4
log = logging.getLogger(__name__)


def has_enough_days(recent: RecentDays) -> bool:
    return len(recent.days) >= min(FEWEST_DAYS, recent.day_count)


def listed_pairs(recent: RecentDays, relating: Relating, until: date | None, term: str | None) -> list[Relation]:
    """All pairs, or those of one term, for someone who asked: too few days are an error."""
    days = recent.days
    if not days:
        raise UpwellError(f"no data in the {relating.days} days to {until}" if until else "no data to relate")
    if not has_enough_days(recent):
        raise UpwellError(
            f"only {len(days)} of the {relating.days} days to {days[-1].day} had data, and timelines need "
            f"{min(FEWEST_DAYS, relating.days)}; give more days of data, or another --until or --days"
        )
    return related_pairs(recent, relating) if term is None else neighbours_of(term, recent, relating)


def related_pairs(recent: RecentDays, relating: Relating) -> list[Relation]:
    """The newest day's messages, best first."""
    return relations_of(Vocabulary(recent.days).timelines(relating), relating) if has_enough_days(recent) else []


def neighbours_of(text: str, recent: RecentDays, relating: Relating) -> list[Relation]:
    """The pairs of one term, which is compared even if it is not among the most frequent."""
    vocabulary = Vocabulary(recent.days)
    term = vocabulary.spelling_of(text.strip())
    if term is None:
        raise UpwellError(f"{text!r} is not a term of these days: it is too rare, a stopword or over three words long")
    timelines = vocabulary.timelines(relating, including=term)
    if term not in timelines.terms:
        log.warning("%r has a flat or near-empty timeline, which matches nothing.", term)
    return [pair for pair in relations_of(timelines, relating) if term in (pair["a"], pair["b"])]


def relations_of(timelines: Timelines, relating: Relating) -> list[Relation]:
    if len(timelines.terms) < 2:
        return []
    pairs = _measured_pairs(timelines, relating)
    first_day, day = (date.fromordinal(timelines.dates[end]).isoformat() for end in (0, -1))
    totals, *counts = _on_calendar(np.vstack([timelines.totals, timelines.counts]), timelines.dates)
    terms = timelines.terms
    in_id = [term.replace("%", "%25").replace("/", "%2F") for term in terms]
    return [
        Relation(
            schema=1,
            id=f"{day}/{in_id[a]}/{in_id[b]}",
            day=day,
            rank=rank,
            a=terms[a],
            b=terms[b],
            similarity=similarity,
            lag_days=lag,
            chance=chance,
            first_day=first_day,
            timeline_a=counts[a],
            timeline_b=counts[b],
            totals=totals,
        )
        for rank, (a, b, similarity, lag, chance) in enumerate(pairs.iter_rows(), 1)
    ]


def _measured_pairs(timelines: Timelines, relating: Relating) -> pl.DataFrame:
    series, warp = scaled(timelines.counts, timelines.totals, relating), warp_for(timelines.dates, relating)
    days = len(timelines.dates)
    most_cost = (1 - relating.min_similarity + 10**-DECIMALS) * days  # The threshold applies after rounding.
    pairs = nearest_pairs(series, timelines.words, warp, relating.neighbours, most_cost)
    a, b, costs = (column.to_numpy(writable=True) for column in pairs)
    lag = lags(series, a, b, warp)
    measured = pl.DataFrame(
        {
            "leader": np.where(lag < 0, b, a),
            "follower": np.where(lag < 0, a, b),
            "similarity": np.round(1 - costs.astype(np.float64) / days, DECIMALS),
            "lag": np.abs(lag),
            "chance": np.round(chances(series, a, b, costs, warp), DECIMALS),
        }
    )
    return measured.filter(pl.col("similarity") >= relating.min_similarity).sort(
        -pl.col("similarity"), "chance", "leader", "follower"
    )


def _on_calendar(counts: np.ndarray, dates: np.ndarray) -> list[list[int | None]]:
    calendar = np.full((len(counts), dates[-1] - dates[0] + 1), None)
    calendar[:, dates - dates[0]] = counts
    return calendar.tolist()
