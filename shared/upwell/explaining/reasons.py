"""Says for each window why a term was or was not listed, and of which story it was part."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl

from upwell.explaining.history import Count
from upwell.explaining.term import Term
from upwell.model.messages import Window
from upwell.model.rules import Rules
from upwell.model.windows import seconds_of
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.text.words import word_keys

# Each reason, and the same as the end of a sentence about the term.
REASONS = {
    "listed": "it was listed",
    "in a phrase": "it burst, and a listed keyword with the same word stands for it",
    "below the top": "it burst, but better keywords filled the list (see --top)",
    "habit": "it bursts at this time by habit, and was no larger than usual",
    "set aside": "it rose enough, but the stream was noisy, its posts were near-copies, or it is a habit",
    "under the threshold": "its score was under the threshold (see --threshold)",
    "no rise": "it was used no more than expected",
    "no baseline": "there was no past to compare it with",
    "copies": "its posts were copies, or came from bots or withdrawn authors",
    "too few voices": "too few people used it",
    "stopword": "it is a stopword, or begins or ends with one",
    "blocked": "it is on the block list",
    "not used": "no post used it",
}
EXPLANATION = pl.Schema(
    {
        "window_start": pl.Datetime("us", "UTC"),
        "posts": pl.Int64(),
        "voices": pl.Int64(),
        "expected": pl.Float64(),
        "score": pl.Float64(),
        "reason": pl.String(),
        "rank": pl.Int64(),
        "listed_as": pl.String(),
        "story": pl.String(),
        "story_title": pl.String(),
    }
)
_REPORTED = pl.Schema(
    {"start": pl.Int64(), "exact": pl.Boolean()}
    | {name: EXPLANATION[name] for name in ("rank", "listed_as", "story", "story_title")}
)
_NO_RISE = pl.col("score") <= 0


def reported(term: Term, windows: Sequence[Window]) -> pl.DataFrame:
    """A row for each window whose message has the term, or one of its words, in its list or in a story."""
    spellings = list({spelling for window in windows for spelling in _spellings(window)})
    words_of = dict(zip(spellings, word_keys(spellings), strict=True)) if spellings else {}
    own, rows = set(term.words), []
    for window in windows:
        sharing = [burst for burst in window["bursts"] if not own.isdisjoint(words_of[burst["keyword"]])]
        burst = min(sharing, key=lambda burst: words_of[burst["keyword"]] != term.words, default=None)
        places = [
            (place, story)
            for story in window["stories"]
            for place, keyword in enumerate(story["keywords"])
            if story["state"] != "ended" and own <= set(words_of[keyword])
        ]
        _, story = min(places, key=lambda pair: pair[0], default=(0, None))  # The one that it is most central to.
        if burst or story:
            listed = (
                (words_of[burst["keyword"]] == term.words, burst["rank"], burst["keyword"]) if burst else [None] * 3
            )
            told = (story["id"], story["title"]) if story else (None, None)
            rows.append((seconds_of(window["window_start"]), *listed, *told))
    return pl.DataFrame(rows, _REPORTED, orient="row")


def _spellings(window: Window) -> Iterator[str]:
    yield from (burst["keyword"] for burst in window["bursts"])
    yield from (keyword for story in window["stories"] for keyword in story["keywords"])


def from_findings(findings: Iterable[pl.DataFrame], reports: Iterable[pl.DataFrame], window: int) -> pl.DataFrame:
    """Takes the findings of `WatchedLists`, and what `reported` gave for the same windows."""
    if not (findings := list(findings)):
        return EXPLANATION.to_frame()
    rows = pl.concat(findings).with_columns(start=pl.col("window") * window)
    most = pl.col("posts") / 2
    tests = {
        "habit": pl.col("bursting") & pl.col("habit"),
        "in a phrase": pl.col("bursting") & pl.col("rank").is_not_null(),
        "below the top": pl.col("bursting"),
        "not used": pl.col("posts") == 0,
        "blocked": pl.col("blocked") > most,
        "stopword": pl.col("stopword") > most,
        "copies": pl.col("with_copies"),
        "too few voices": pl.col("too_few"),
        "no baseline": pl.col("expected").is_nan(),
        "no rise": _NO_RISE,
    }
    return _explanation(rows, pl.concat(reports), tests)


def from_history(
    term: Term, counts: Mapping[int, Count | None], windows: Sequence[Window], ranking: Ranking, rules: Rules
) -> pl.DataFrame:
    """Takes a running pipeline's counts by window start, and its messages. It cannot see the posts."""
    numbers = {"start": pl.Int64(), "voices": pl.Int64(), "expected": pl.Float64(), "score": pl.Float64()}
    known = [(start, *((c.voices, c.expected, c.score) if c else [None] * 3)) for start, c in counts.items()]
    rows = pl.DataFrame(known, numbers, orient="row").with_columns(posts=None, count="voices")
    score, (blocked, stopword) = score_for(ranking), term.barred_in_english(rules)
    bursting = pl.col("start").is_in(score.bursting(rows)["start"].implode()) & ~_NO_RISE
    full = [seconds_of(window["window_start"]) for window in windows if 0 < ranking.top <= len(window["bursts"])]
    absent = pl.col("voices").is_null()
    tests = {
        "in a phrase": bursting & pl.col("rank").is_not_null(),
        "below the top": bursting & pl.col("start").is_in(full),
        "set aside": bursting,
        "blocked": absent & blocked,
        "stopword": absent & stopword,
        "too few voices": absent | (pl.col("voices") < score.least_count),
        "no baseline": pl.col("expected").is_null(),
        "no rise": _NO_RISE,
    }
    if windows:  # The shards can be ahead of the merge, whose verdict is then still to come.
        rows = rows.filter(pl.col("start") <= seconds_of(windows[-1]["window_start"]))
    return _explanation(rows, reported(term, windows), tests)


def _explanation(rows: pl.DataFrame, reports: pl.DataFrame, tests: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """The first test that holds gives a window's reason."""
    tests = {"listed": pl.col("exact"), **tests}
    reason = pl.coalesce(
        *(pl.when(test).then(pl.lit(name)) for name, test in tests.items()), pl.lit("under the threshold")
    )
    rows = rows.join(reports, "start", "left").sort("start").with_columns(reason=reason)
    return rows.with_columns(
        pl.when(pl.col("reason").is_in(["listed", "in a phrase"])).then(pl.col("rank", "listed_as")),
        pl.col("expected").fill_nan(None),
        window_start=pl.from_epoch("start").dt.replace_time_zone("UTC"),
    ).select(pl.col(name).cast(kind) for name, kind in EXPLANATION.items())
