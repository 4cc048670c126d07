"""Days of counts with known relations, for the tests and the benchmark of related terms."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from upwell.model.days import TERMS, Day
from upwell.relations.recent import RecentDays

MONDAY = date(2024, 4, 1)


def weekly(days=30, weekday=6000):
    """Volumes with a third as much at weekends."""
    return np.where(np.arange(days) % 7 < 5, weekday, weekday // 3)


def peaks(on, height=60, base=4, days=30):
    counts = np.full(days, base)
    counts[list(on)] += height
    return counts


def days_of(timelines, totals=None, missing=()):
    """`timelines` maps each term to its daily counts."""
    counts = np.array(list(timelines.values()))
    totals = np.full(counts.shape[1], 5000) if totals is None else totals
    return [
        Day(
            str(MONDAY + timedelta(day)),
            int(total),
            pl.DataFrame([range(len(counts)), list(timelines), counts[:, day]], TERMS, orient="col").filter(
                pl.col("count") > 0
            ),
        )
        for day, total in enumerate(totals)
        if day not in missing
    ]


def recent_of(days, day_count=30):
    recent = RecentDays(day_count)
    for day in days:
        recent.add(day)
    return recent


def planted(random, volume, shape="peaks", pairs=50):
    """Counts of `lead0`, `follow0`, `lead1`...: one pattern a pair, a day apart, times `volume`, with Poisson noise."""
    days, timelines = len(volume), {}
    for pair in range(pairs):
        if shape == "peaks":
            rate = np.full(days + 1, 5.0)
            on = random.choice(np.arange(2, days - 1), random.integers(3, 6), replace=False)
            rate[on] += random.uniform(25, 70, len(on))
        elif shape == "waves":
            on = random.choice(np.arange(2, days - 1), (3, 1), replace=False)
            rate = 3 + (random.uniform(20, 60, (3, 1)) * np.exp(-np.abs(np.arange(days + 1) - on))).sum(0)
        else:
            rate = random.lognormal(2.3, 0.9, days + 1)
        timelines[f"lead{pair}"] = random.poisson(rate[1:] * volume)
        timelines[f"follow{pair}"] = random.poisson(rate[:-1] * volume)
    return timelines


def found_pairs(relations):
    """How many planted pairs are listed as each other's nearest neighbours, with the right lead."""
    nearest = {}
    for pair in relations:
        nearest.setdefault(pair["a"], pair)
        nearest.setdefault(pair["b"], pair)
    return sum(
        pair["b"] == term.replace("lead", "follow") and pair["lag_days"] == 1 and nearest[pair["b"]] is pair
        for term, pair in nearest.items()
        if term.startswith("lead") and term == pair["a"]
    )
