"""Measures related terms. Run from the repository's root:

python -m benchmarks.relate speed
python -m benchmarks.relate accuracy POSTS --until 2022-03-11 --until 2021-11-15
python -m benchmarks.relate groups POSTS --until 2021-10-13
"""

import resource
import time
from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta

import click
import numpy as np
import polars as pl

from tests.support.timelines import days_of, found_pairs, planted, recent_of, weekly
from upwell.model.days import FLOOR, LONGEST_TERM, TERMS
from upwell.model.posts import Batch
from upwell.reading import read_in_order
from upwell.relations.daily_counts import count_days
from upwell.relations.files import read_days
from upwell.relations.nearest import nearest_pairs
from upwell.relations.pairs import related_pairs
from upwell.relations.warping import allowed_warp
from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell.text.words import word_keys

DAYS = 30
TOP = 440
LEAST_NPMI = 0.2
SEEDS = range(5)
SIZES = range(1, LONGEST_TERM + 1)
JUDGED_GROUPS = 30


@click.group()
def main():
    pass


def fastest(run, times=3):
    """The least CPU time of a few runs."""
    spent = []
    for _ in range(times):
        start = time.process_time()
        run()
        spent.append(time.process_time() - start)
    return min(spent)


@main.command()
def speed():
    """All pairs on one core beside dtaidistance, and 20,000 terms from days to messages on all cores."""
    random, totals = np.random.default_rng(0), weekly(weekday=600_000)
    topics = random.lognormal(2.5, 1, (1000, DAYS)) * totals / totals.mean()
    days = days_of({f"term{term}": random.poisson(topics[term % len(topics)]) for term in range(20_000)}, totals)
    related_pairs(recent_of(days), Relating(terms=10))  # Compiles.
    for name, band in ("1 day", 1), ("free", DAYS):
        start = time.perf_counter()
        pairs = len(related_pairs(recent_of(days), Relating(terms=20_000, band=band)))
        seconds, memory = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"20,000 terms, band {name}: {seconds:.1f} s, {pairs:,} pairs listed, {memory:.0f} MB at most")

    from dtaidistance import dtw

    series = random.normal(size=(2500, DAYS)).astype(np.float32)
    doubles, words = series.astype(np.float64), [[term] for term in range(len(series))]
    for name, band in ("1 day", 1), ("free", DAYS):
        warp = allowed_warp(np.arange(DAYS), band)
        ours = fastest(lambda warp=warp: nearest_pairs(series, words, warp, 10, threads=1))
        options = {"window": band + 1, "inner_dist": "euclidean", "parallel": False, "compact": True}
        theirs = fastest(lambda options=options: dtw.distance_matrix_fast(doubles, **options))
        print(f"2,500 terms, band {name}: {ours:.3f} s, dtaidistance {theirs:.2f} s, {theirs / ours:.0f} times")


def share_posts(relations, texts):
    """For each pair, whether its terms occur in the same posts well above chance."""
    terms = sorted({pair[side] for pair in relations for side in "ab"})
    runs = dict(zip(terms, map(tuple, word_keys(terms)), strict=True))
    wanted, posts_of = set(runs.values()), defaultdict(set)
    for post, words in enumerate(word_keys(texts)):
        for run in wanted & {tuple(words[at : at + size]) for size in SIZES for at in range(len(words))}:
            posts_of[run].add(post)

    def npmi(a, b):
        both = len(a & b) / len(texts)
        return np.log(both * len(texts) ** 2 / len(a) / len(b)) / -np.log(both) if both else -1

    return np.array([npmi(posts_of[runs[pair["a"]]], posts_of[runs[pair["b"]]]) > LEAST_NPMI for pair in relations])


def with_planted(days, timelines):
    """The days as if each planted count were that many more posts, of one word each."""
    counts = np.array(list(timelines.values()))
    for column, day in enumerate(days):
        added = pl.DataFrame([range(1, len(counts) + 1), list(timelines), counts[:, column]], TERMS, orient="col")
        terms = pl.concat([day.terms, added.filter(pl.col("count") >= FLOOR)])
        yield replace(day, posts=day.posts + int(counts[:, column].sum()), terms=terms)


def mean_of(passed):
    return f"{passed.mean():.2f} of {len(passed)}" if len(passed) else "none"


@main.command()
@click.argument("path")
@click.option("--until", "ends", multiple=True, required=True, type=date.fromisoformat)
def accuracy(path, ends):
    """For the 30 days to each end, how well similarity alone predicts shared posts. Then planted pairs in the first."""
    posts = pl.concat(batch.posts for batch in read_in_order([path], Reading()))
    for end in ends:
        month = posts.filter(pl.col("created_at").dt.date().is_between(end - timedelta(DAYS - 1), end))
        days = list(count_days(map(Batch, month.iter_slices(32_000)), Filtering(), WordLists()))
        listed = sorted(related_pairs(recent_of(days), Relating()), key=lambda pair: -pair["similarity"])
        printed = related_pairs(recent_of(days), Relating(scale="none", min_similarity=-np.inf))[:TOP]
        passed, passed_printed = np.split(share_posts(listed + printed, month["text"].to_list()), [len(listed)])
        similarity, chance = (np.array([pair[field] for pair in listed]) for field in ("similarity", "chance"))
        print(
            f"{end}: best {mean_of(passed[:TOP])}; from 0.85 {mean_of(passed[similarity >= 0.85])}; "
            f"all {mean_of(passed)}; chance under 0.01 {mean_of(passed[chance < 0.01])}, "
            f"else {mean_of(passed[chance >= 0.01])}; as printed {mean_of(passed_printed)}"
        )
        if end == ends[0]:
            report_planted(days)


@main.command()
@click.argument("path")
@click.option("--until", type=date.fromisoformat)
def groups(path, until):
    """The best pair of each of the best groups, and all pairs for the same concept, for someone to judge."""
    listed = related_pairs(read_days([path], DAYS, until, Reading(), Filtering(), WordLists()), Relating())
    best = {pair["group"]: pair for pair in listed[::-1] if pair["group"]}
    for number, pair in sorted(best.items())[:JUDGED_GROUPS]:
        print(f"{number}. {pair['subject']}: {pair['a']} + {pair['b']} ({pair['kind']})")
    print(f"Of {len(best)} groups and {len(listed)} pairs, these are for the same concept:")
    print("; ".join(f"{pair['a']} = {pair['b']}" for pair in listed if pair["kind"] == "same concept"))


def report_planted(days):
    totals = np.array([day.posts for day in days])
    for shape in "peaks", "waves", "jagged":
        for name, volume in ("following the volume", totals / totals.mean()), ("ignoring it", np.ones(len(days))):
            months = (with_planted(days, planted(np.random.default_rng(seed), volume, shape)) for seed in SEEDS)
            found = [found_pairs(related_pairs(recent_of(month), Relating())) for month in months]
            print(f"  planted {shape}, {name}: {found} of 50")


if __name__ == "__main__":
    main()
