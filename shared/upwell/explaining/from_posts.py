"""Explains a term by running the pipeline on posts, and watching what becomes of it."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from upwell.api.arguments import Posts, batches_of, naming_arguments, settings_from
from upwell.explaining.reasons import from_findings, reported
from upwell.explaining.term import Term
from upwell.explaining.watching import WatchedLists, WatchedShard
from upwell.model.posts import Batch
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.reading import Reading
from upwell.stages.pipeline import Pipeline
from upwell.stages.streaming import sequenced
from upwell.text.rule_files import RuleFiles


def explain(term: str, posts: Posts, **settings: Any) -> pl.DataFrame:
    """A term's voices and expected voices, and why it was or was not listed: one row for each window with posts.

    `posts` is a Polars, pandas or Arrow table in any order, or the path of a file. The settings are the flags of
    `upwell explain`, such as `window="1m"`.

    >>> import upwell
    >>> upwell.explain("the", upwell.demo_posts(minutes=3), window="1m")["reason"].to_list()
    ['stopword', 'stopword', 'stopword']
    """
    ranking, filtering, word_lists, reading = settings_from(settings, Ranking, Filtering, WordLists, Reading)
    with naming_arguments():
        return explain_batches(term, batches_of(posts, reading), ranking, filtering, word_lists)


def explain_batches(
    text: str, batches: Iterable[Batch], ranking: Ranking, filtering: Filtering, word_lists: WordLists
) -> pl.DataFrame:
    """Takes posts in time order. Returns rows of `reasons.EXPLANATION`."""
    term, pipeline = Term(text), Pipeline(ranking, filtering)
    pipeline.shard = shard = WatchedShard(ranking, term)
    pipeline.merge.lists = lists = WatchedLists(ranking, term, shard)
    pieces = sequenced(batches, pipeline.sequencer, RuleFiles(word_lists))
    reports = [reported(term, results.windows) for results in pipeline.run(pieces) if results.windows]
    return from_findings(lists.findings, reports, ranking.window)
