"""What is known of a day after some rounds of its posts: its terms' counts, and a sample of the posts."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, kernel
from upwell.compiled.hashing import mix
from upwell.model.days import FLOOR, SAMPLED, TERMS, USES, Sample
from upwell.model.rules import Rules
from upwell.stages.term_counts import count_terms
from upwell.stages.withdrawals import hashes_of
from upwell.stories.voices import Voices
from upwell.text.blocking import blocked_or_hidden
from upwell.text.tokens import Tokens

SAMPLE_SIZE = 2500
LONGEST_QUOTE = 2000  # Characters.

# `round` is the one in which the term entered.
TALLIED = pl.Schema({**TERMS, "round": pl.UInt16()})


@dataclass(frozen=True)
class Tally:
    rounds: int = 0
    posts: int = 0  # Those that are voices.
    terms: pl.DataFrame = field(default_factory=TALLIED.to_frame)
    sample: Sample = field(default_factory=Sample)


def with_round(tally: Tally, posts: pl.DataFrame, tokens: Tokens, rules: Rules, keeps_text: bool) -> Tally:
    """Adds a round of clean posts, in stream order."""
    # As if all were posted at once: a template that comes only every few hours still makes a daily timeline.
    discounted = Voices().discounted(posts.with_columns(second=pl.lit(0, pl.Int64)), tokens)
    fingerprints = posts["fingerprint"].fill_null(0)
    repeats = ((fingerprints != 0) & ~fingerprints.is_first_distinct()).to_numpy()
    voiced = np.flatnonzero(~(discounted | repeats))
    if not len(voiced):
        return replace(tally, rounds=tally.rounds + 1)

    lots = _lots(frozen(posts["created_at"].dt.epoch("us").to_numpy()))
    posts = posts.with_columns(lot=lots, author_hash=hashes_of(posts["author"]))
    drawn = voiced[np.argsort(lots[voiced], kind="stable")[:SAMPLE_SIZE]]
    row_in_sample = np.full(len(posts), -1, np.int32)
    row_in_sample[drawn] = np.arange(len(drawn))
    terms, uses = count_terms(tokens, voiced, posts["author_hash"].fill_null(0).to_numpy(), row_in_sample)
    terms = terms.with_columns(round=pl.lit(min(tally.rounds, 0xFFFF), pl.UInt16))
    sample = Sample(_as_sampled(posts[drawn], rules, keeps_text), uses)
    if not tally.posts:
        return Tally(1, len(voiced), terms, sample)
    return Tally(tally.rounds + 1, tally.posts + len(voiced), _summed(tally, terms), _lowest_lots(tally.sample, sample))


def _as_sampled(posts: pl.DataFrame, rules: Rules, keeps_text: bool) -> pl.DataFrame:
    showable = ~(posts["hidden"].fill_null(False) | pl.Series(blocked_or_hidden(posts, rules)))
    named = pl.when(showable).then(pl.col("id", "url"))
    quoted = pl.col("text").str.head(LONGEST_QUOTE) + ""  # A copy, since a slice would keep the whole round in memory.
    posts = posts.with_columns(named, showable=showable, text=pl.when(showable & keeps_text).then(quoted))
    return posts.select(SAMPLED.names()).cast(SAMPLED)


def _summed(tally: Tally, terms: pl.DataFrame) -> pl.DataFrame:
    """A term is forgotten once it averages under the floor in the rounds since it entered, which bounds the table."""
    rounds = tally.rounds + 1 - pl.col("round").cast(pl.Int64)
    return (
        pl.concat([tally.terms, terms])
        .group_by("key", maintain_order=True)
        .agg(pl.col("term").first(ignore_nulls=True), pl.sum("count"), pl.first("round"))
        .filter(pl.col("count") >= FLOOR * rounds)
    )


def _lowest_lots(*samples: Sample) -> Sample:
    lots = pl.concat(sample.posts for sample in samples)
    drawn = np.argsort(lots["lot"].to_numpy(), kind="stable")[:SAMPLE_SIZE]
    new_row = np.full(len(lots), -1)
    new_row[drawn] = np.arange(len(drawn))
    uses, before = [], 0
    for sample in samples:
        rows = new_row[before:][sample.uses["post"].to_numpy()]
        uses.append(sample.uses.with_columns(post=rows).filter(rows >= 0).cast(USES))
        before += len(sample.posts)
    return Sample(lots[drawn], pl.concat(uses))


@kernel
def _lots(times: Array) -> Array:
    """A number for each post that is as good as random, from its time and its place in the round."""
    lots = np.empty(len(times), np.uint64)
    for post in range(len(times)):
        lots[post] = mix(mix(times[post], post), 0)
    return lots
