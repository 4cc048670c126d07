"""From recent days to the newest day's related pairs."""

import logging
from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from upwell.model.days import Day
from upwell.model.errors import UpwellError
from upwell.relations.alignment import lags
from upwell.relations.chance import chances
from upwell.relations.composing import messages_of
from upwell.relations.decisions import Decisions, decided
from upwell.relations.evidence import Evidence
from upwell.relations.forms import SIGNS
from upwell.relations.groups import grouped
from upwell.relations.kinds import judged, judged_by_form
from upwell.relations.measure import scaled, warp_for
from upwell.relations.messages import Relation
from upwell.relations.nearest import nearest_pairs
from upwell.relations.recent import RecentDays
from upwell.relations.timelines import Timelines, Vocabulary
from upwell.relations.whole_terms import termhood
from upwell.settings.relating import Relating

# Fewer days with data than this cannot tell a shape from a weekday. A shorter `--days` lowers it.
FEWEST_DAYS = 7
DECIMALS = 4
log = logging.getLogger(__name__)


def has_enough_days(recent: RecentDays) -> bool:
    return len(recent.days) >= min(FEWEST_DAYS, recent.day_count)


def listed_pairs(
    recent: RecentDays, relating: Relating, until: date | None, term: str | None, decisions: Decisions
) -> list[Relation]:
    """All pairs, or those of one term, for someone who asked: too few days are an error."""
    days = recent.days
    if not days:
        raise UpwellError(f"no data in the {relating.days} days to {until}" if until else "no data to relate")
    if not has_enough_days(recent):
        raise UpwellError(
            f"only {len(days)} of the {relating.days} days to {days[-1].day} had data, and timelines need "
            f"{min(FEWEST_DAYS, relating.days)}; give more days of data, or another --until or --days"
        )
    return (
        related_pairs(recent, relating, decisions) if term is None else neighbours_of(term, recent, relating, decisions)
    )


def related_pairs(recent: RecentDays, relating: Relating, decisions: Decisions = ()) -> list[Relation]:
    """The newest day's messages, best first."""
    if not has_enough_days(recent):
        return []
    return relations_of(Vocabulary(recent.days).timelines(relating), recent.days, relating, decisions)


def neighbours_of(text: str, recent: RecentDays, relating: Relating, decisions: Decisions = ()) -> list[Relation]:
    """The pairs of one term, which is compared even if it is not among the most frequent."""
    vocabulary = Vocabulary(recent.days)
    term = vocabulary.spelling_of(text.strip())
    if term is None:
        raise UpwellError(f"{text!r} is not a term of these days: it is too rare, a stopword or over five words long")
    timelines = vocabulary.timelines(relating, including=term)
    if term not in [compared.spelling for compared in timelines.terms]:
        log.warning("%r has a flat or near-empty timeline, which matches nothing.", term)
    return [
        pair for pair in relations_of(timelines, recent.days, relating, decisions) if term in (pair["a"], pair["b"])
    ]


def relations_of(timelines: Timelines, days: Sequence[Day], relating: Relating, decisions: Decisions) -> list[Relation]:
    if len(timelines.terms) < 2:
        return []
    series = scaled(timelines.counts, timelines.totals, relating)
    pairs = _proposed_pairs(timelines, series, relating)
    if pairs.is_empty():
        return []
    spellings, term_like = [term.spelling for term in timelines.terms], termhood(timelines.terms, timelines.totals)
    has_posts = any(day.sample and len(day.sample.posts) for day in days)
    evidence = Evidence(days, [term.key for term in timelines.terms]) if has_posts else None
    pairs = judged(pairs, spellings, evidence, term_like) if evidence else judged_by_form(pairs, spellings)
    faint = timelines.faint[pairs["a"].to_numpy()] | timelines.faint[pairs["b"].to_numpy()]
    pairs = pairs.filter(pl.col("kind").is_not_null() | pl.Series(~faint))
    if relating.scale == "none":  # The paper's similarity is mostly negative, so no weight can apply to it.
        pairs = pairs.with_columns(score="similarity")
    pairs = decided(pairs, spellings, decisions).sort(-pl.col("score"), "chance", "a", "b")
    fit_as_name = np.where([spelling.startswith(SIGNS) for spelling in spellings], term_like / 2, term_like) ** 2
    pairs = grouped(pairs, series, evidence.contexts if evidence else None, fit_as_name)
    return messages_of(pairs, timelines, evidence)


def _proposed_pairs(timelines: Timelines, series: np.ndarray, relating: Relating) -> pl.DataFrame:
    """The terms `a` and `b` whose timelines match, the leader first, with the `rarer` one's total count."""
    warp, days = warp_for(timelines.dates, relating), len(timelines.dates)
    most_cost = (1 - relating.min_similarity + 10**-DECIMALS) * days  # The threshold applies after rounding.
    pairs = nearest_pairs(series, [term.words for term in timelines.terms], warp, relating.neighbours, most_cost)
    pieces = pl.DataFrame(sorted(timelines.pieces), pairs.select("a", "b").schema, orient="row")
    pairs = pairs.join(pieces, on=["a", "b"], how="anti", maintain_order="left")
    a, b, costs = (column.to_numpy(writable=True) for column in pairs)
    lag = lags(series, a, b, warp)
    measured = pl.DataFrame(
        {
            "a": np.where(lag < 0, b, a),
            "b": np.where(lag < 0, a, b),
            "similarity": np.round(1 - costs.astype(np.float64) / days, DECIMALS),
            "rarer": timelines.counts.sum(1)[[a, b]].min(0),
            "lag_days": np.abs(lag),
            "chance": np.round(chances(series, a, b, costs, warp), DECIMALS),
        }
    )
    return measured.filter(pl.col("similarity") >= relating.min_similarity)
