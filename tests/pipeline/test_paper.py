"""The paper's ranking, against a plain and slow reading of it."""

from collections import Counter
from datetime import timedelta
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.streams import NOON, Stream, detect, keywords
from upwell.model.posts import CONTENT, as_posts

STOPWORDS = ["the", "of"]
sentences = st.lists(st.sampled_from(["red", "card", "goal", "2-0", "#derby", *STOPWORDS]), min_size=1, max_size=6)
posts = st.lists(sentences.map(" ".join), min_size=1, max_size=2).map(". ".join)
streams = st.lists(st.lists(posts, max_size=8), max_size=12).map(lambda windows: [["goal"], *windows, ["card"]])


def bag_of(texts):
    bag = Counter()
    for sentence in (sentence.split() for text in texts for sentence in text.split(". ")):
        for size in (1, 2, 3):
            runs = (sentence[start : start + size] for start in range(len(sentence) - size + 1))
            bag.update(" ".join(run) for run in runs if run[0] not in STOPWORDS and run[-1] not in STOPWORDS)
    return bag


def reference(windows):
    arrivals, before = {}, Counter()  # For each keyword in the table, its count in each window since it entered.
    for texts in windows:
        bag, rises = bag_of(texts), {}
        for keyword, count in bag.items():
            if keyword in arrivals and count >= before[keyword]:
                rises[keyword] = Fraction(count, bag.total()) - Fraction(before[keyword], before.total() or 1)
        yield [(k, bag[k], float(rises[k])) for k in sorted(rises, key=lambda k: (-rises[k], k)) if rises[k] > 0]
        arrivals = {keyword: [*arrivals.get(keyword, []), bag[keyword]] for keyword in {*arrivals, *bag}}
        arrivals = {keyword: counts for keyword, counts in arrivals.items() if sum(counts) >= len(counts)}
        before = bag


@settings(max_examples=200, deadline=None, derandomize=True)
@given(streams, st.sampled_from([0, 3]))
def test_ranking_equals_the_reference(windows, top):
    rows = [
        (None, NOON + timedelta(minutes=m), text, None, "en", None) for m, texts in enumerate(windows) for text in texts
    ]
    found = detect(as_posts(pl.DataFrame(rows, CONTENT, orient="row")), score="paper", top=top)
    assert [window["posts"] for window in found] == [len(texts) for texts in windows]
    for window, ranking in zip(found, reference(windows), strict=True):
        expected = [(keyword, count, pytest.approx(rise, abs=1e-11)) for keyword, count, rise in ranking[: top or None]]
        assert [(burst["keyword"], burst["count"], burst["score"]) for burst in window["bursts"]] == expected


def test_a_keyword_seen_for_the_first_time_is_not_ranked():
    stream = Stream(minutes=4)
    stream.event(2, "eruption", posts=50)
    stream.event(3, "eruption", posts=150)
    windows = stream.detect(score="paper")
    assert "eruption" not in keywords(windows[2])
    assert keywords(windows[3])[0] == "eruption"


def test_a_long_gap_prints_sixty_empty_windows():
    stream = Stream(minutes=1)
    stream.chatter(40 * 365 * 24 * 60, 5)
    assert [window["posts"] for window in stream.detect(score="paper")] == [200, *[0] * 60, 5]
