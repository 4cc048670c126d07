"""A day's counts and sample, against a plain count."""

import random
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from upwell.model import wire
from upwell.model.posts import SCHEMA, Batch
from upwell.model.rules import Rules
from upwell.relations.daily_counts import count_days
from upwell.relations.recent import RecentDays
from upwell.settings.detection import Filtering, WordLists
from upwell.stages import daily, day_tally
from upwell.stages.daily import DayCounter, DayState
from upwell.stages.filter import Filter
from upwell.stages.sequence import Sequencer

START = datetime(2024, 4, 1, tzinfo=UTC)
WORDS = ["river", "levee", "storm", "barge", "of", "the"]
wire.tagged("DayState")(DayState)


def chatter(count, authors, hours=24, seed=0):
    """Posts that are too short to be copies, with a word of their own."""
    rng = random.Random(seed)
    rows = [
        {
            "id": str(post),
            "created_at": START + timedelta(hours=hours * post / count),
            "text": " ".join([*rng.choices(WORDS, k=5), f"n{post}"]),
            "author": f"user{rng.randrange(authors)}" if authors else None,
            "lang": "en",
        }
        for post in range(count)
    ]
    return pl.DataFrame(rows, SCHEMA)


def days_of(posts):
    return list(count_days([Batch(posts)], Filtering(), WordLists()))


def plain(day):
    return day.day, day.posts, day.terms.rows(), day.sample.posts.rows(), day.sample.uses.rows(), day.withdrawn.rows()


@pytest.mark.parametrize(("authors", "allowance"), [(0, 1), (150, 1), (10, 10)])
def test_a_count_is_the_voices_that_use_a_term_of_up_to_five_words(authors, allowance):
    posts, uses = chatter(3000, authors), defaultdict(lambda: defaultdict(set))
    for post, text, author in posts.select("id", "text", "author").iter_rows():
        words = text.split()
        for run in (words[at : at + size] for size in range(1, 6) for at in range(len(words) - size + 1)):
            if not {run[0], run[-1]} & {"of", "the"}:
                uses[" ".join(run)][author or post].add(post)
    expected = {term: sum(min(len(own), allowance) for own in voices.values()) for term, voices in uses.items()}
    [day] = days_of(posts)
    assert day.posts == 3000
    assert dict(day.terms.select("term", "count").rows()) == {term: n for term, n in expected.items() if n >= 3}
    assert any(len(term.split()) == 5 for term in day.terms["term"])


def test_a_sample_says_where_terms_stand_and_holds_no_text_across_rounds(monkeypatch):
    monkeypatch.setattr(daily, "ROUND", 400)
    monkeypatch.setattr(day_tally, "SAMPLE_SIZE", 100)
    posts = chatter(1000, 0)
    [day] = days_of(posts)
    sampled = [int(post) for post in day.sample.posts["id"]]
    assert len(sampled) == 100 and {post // 400 for post in sampled} == {0, 1, 2}
    for term, post, first, last in day.sample.uses.join(day.terms, on="key")["term", "post", "first", "last"].rows():
        assert posts["text"][sampled[post]].split()[first : last + 1] == term.split()
    assert day.terms.filter(term="river")["count"].item() == posts["text"].str.contains("river").sum()
    assert not any(f"n{post}".encode() in wire.encode(day) for post in range(100, 1000))


def streamed(inputs, window, batch):
    """The days of some inputs that follow each other, with the counter stored and restored after each piece."""
    sequencer, cleaner, counter, days = Sequencer(window), Filter(Filtering()), DayCounter(window), []
    for posts in inputs:
        pieces = [piece for part in posts.iter_slices(batch) for piece in sequencer.add(part, Rules())]
        for piece in pieces + sequencer.finish(Rules()):
            days += counter.take(cleaner.clean(piece))
            counter = DayCounter(window, wire.decode(DayState, wire.encode(counter.state)))
    return days


@pytest.mark.parametrize(("window", "batch"), [(60, 37), (86_400, 500)])
def test_days_depend_on_no_window_batch_or_restart(window, batch, monkeypatch):
    monkeypatch.setattr(daily, "ROUND_BYTES", 5000)
    posts = chatter(900, 200, hours=60)
    withdrawal = pl.col("id") == "400"
    posts = posts.with_columns(action=pl.when(withdrawal).then(pl.lit("withdraw post")))
    expected = days_of(posts)
    assert [len(day.withdrawn) for day in expected] == [0, 1, 0]
    assert list(map(plain, streamed([posts], window, batch))) == list(map(plain, expected))


@pytest.mark.parametrize("window", [60, 3600, 86_400])
def test_a_day_that_is_cut_between_inputs_is_sent_again_whole(window):
    posts = chatter(900, 200, hours=72)
    sent, recent = streamed([posts[:390], posts[390:]], window, 300), RecentDays(30)
    assert [(day.day[-1], day.posts) for day in sent] == [("1", 300), ("2", 90), ("2", 300), ("3", 300)]
    assert [recent.add(day) for day in [*sent, sent[1]]] == [True, True, True, True, False]
    assert list(map(plain, recent.days)) == list(map(plain, days_of(posts)))


def test_waiting_posts_are_bounded_by_their_text(monkeypatch):
    monkeypatch.setattr(daily, "ROUND_BYTES", 2000)
    counter = DayCounter(60)
    for piece in Sequencer(60).add(chatter(1000, 0), Rules()):
        counter.take(replace(Filter(Filtering()).clean(piece), closes=None))
    assert counter.state.posts == 1000
    assert counter.state.waiting["text"].str.len_bytes().sum() < 2000


def test_a_day_that_the_first_release_began_goes_on_from_its_counts():
    posts = chatter(300, 0)
    [whole], [morning] = days_of(posts), days_of(posts[:150])
    counted = np.zeros(len(morning.terms), [("key", "u8"), ("count", "u4"), ("rest", "u4")])
    counted["key"], counted["count"] = morning.terms["key"], morning.terms["count"]
    day = (START.date() - date(1970, 1, 1)).days
    state = DayState(day, 150, counted=counted.view(np.uint8), spellings=morning.terms.select("key", "term"))
    sequencer, counter = Sequencer(60), DayCounter(60, state)
    pieces = sequencer.add(posts[150:], Rules()) + sequencer.finish(Rules())
    [resumed] = [day for piece in pieces for day in counter.take(Filter(Filtering()).clean(piece))]
    assert resumed.posts == 300
    assert resumed.terms.filter(term="river").rows() == whole.terms.filter(term="river").rows()
