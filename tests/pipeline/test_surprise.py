import math
from datetime import timedelta

import pytest

from tests.support.streams import NOON, Stream, all_keywords, keywords, vocabulary
from upwell.model.posts import Batch
from upwell.scoring.scores import score_for
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages.pack import pack
from upwell.stages.shard import Shard
from upwell.stages.streaming import tokenised_spans


@pytest.mark.parametrize("seed", range(3))
def test_a_quiet_stream_lists_nothing(seed):
    assert all_keywords(Stream(minutes=40, seed=seed).detect()) == []


def test_a_new_word_bursts_in_its_first_window_and_its_score_can_be_recomputed():
    stream = Stream()
    stream.event(20, "eruption", posts=12)
    windows = stream.detect()
    assert all_keywords(windows) == keywords(windows[20]) == ["eruption"]
    [burst] = windows[20]["bursts"]
    n, e, r = burst["count"], burst["expected"], 1 / burst["dispersion"]
    assert n == 12
    assert burst["score"] == pytest.approx(n * math.log(n / e) - (n + r) * math.log((n + r) / (e + r)), abs=1e-3)


def test_a_common_word_bursts_against_its_own_baseline():
    stream = Stream()
    for minute in range(25):
        stream.event(minute, "rain", posts=80 if minute == 20 else 20)
    windows = stream.detect()
    assert all_keywords(windows) == ["rain"]
    assert windows[20]["bursts"][0]["expected"] == pytest.approx(20 * (200 * 7 + 80 * 5) / (200 * 7 + 20 * 5), rel=0.02)


def test_a_restless_stream_needs_more_to_surprise():
    def score(restless):
        stream = Stream(minutes=30)
        for minute in range(30):
            for word in vocabulary(100, "restless"):
                stream.event(minute, word, posts=stream.rng.choice([0, 0, 0, 16]) if restless else 4)
        stream.event(29, "eruption", posts=60)
        return next(burst["score"] for burst in stream.detect()[29]["bursts"] if burst["keyword"] == "eruption")

    assert score(restless=True) < score(restless=False) / 2


def test_two_accounts_and_one_pasted_text_lose_to_independent_authors():
    stream = Stream()
    for number in range(1000):
        stream.post(
            20, f"{stream.words(4)} cheapcoin", f"spammer{number % 2}", stream.rng.choice(["en", "es", "de", None])
        )
    for number in range(200):
        stream.post(20, f"Claim bonus gems today https://example.org/{number}")
    stream.event(20, "eruption")
    assert all_keywords(stream.detect()) == ["eruption"]


def test_ten_thousand_reposts_are_one_voice():
    stream = Stream()
    for number in range(10_000):
        stream.post(18 + number % 4, "RT @idol: new album Friday")
    assert [story for window in stream.detect() for story in window["stories"]] == []


@pytest.mark.parametrize("author", ["", None])
def test_many_people_typing_one_word_are_independent(author):
    stream = Stream()
    for _ in range(60):
        stream.post(20, "GOAL", author, lang=None)
    assert [(burst["keyword"], burst["count"]) for burst in stream.detect()[20]["bursts"]] == [("GOAL", 60)]


def test_three_times_the_traffic_bursts_nothing():
    stream = Stream(posts=500)
    for minute in range(20, 25):
        stream.chatter(minute, 1000)
    assert all_keywords(stream.detect()) == []


@pytest.mark.parametrize("usual", [300, 30])
def test_a_language_that_wakes_up_bursts_nothing(usual):
    stream = Stream(posts=600)
    for minute in range(25):
        stream.chatter(minute, usual if minute < 20 else 900, "es")
    assert all_keywords(stream.detect(per_language=True)) == []


def test_the_time_of_day_does_not_matter():
    def bursts(start):
        stream = Stream(start=start)
        stream.event(20, "eruption")
        return stream.detect()[20]["bursts"]

    assert bursts(NOON - timedelta(minutes=15)) == bursts(NOON - timedelta(hours=12, minutes=15)) != []


def test_a_small_language_leads_its_own_list():
    stream = Stream(posts=600)
    for minute in range(25):
        stream.chatter(minute, 30, "fi")
    stream.event(20, "eruption", posts=200)
    stream.event(20, "lumimyrsky", posts=15, lang="fi")
    window = stream.detect(per_language=True, top=1)[20]
    assert keywords(window) == keywords(window["languages"]["en"]) == ["eruption"]
    assert keywords(window["languages"]["fi"]) == ["lumimyrsky"]
    assert window["languages"]["fi"]["posts"] == 45


@pytest.mark.parametrize("trickle", [0, 1])
def test_an_outage_does_not_erase_the_past(trickle):
    stream = Stream(minutes=30, posts=400)
    for minute in range(30, 180):
        stream.chatter(minute, trickle)
    stream.chatter(180, 400)
    stream.event(180, "eruption", posts=15)
    assert all_keywords(stream.detect()) == ["eruption"]


@pytest.mark.parametrize("score", ["surprise", "paper"])
def test_state_levels_off_while_the_vocabulary_grows(score):
    stream = Stream(minutes=0)
    for minute in range(400):
        fresh = vocabulary(20, minute)
        for _ in range(20):
            stream.post(minute, " ".join(stream.rng.sample(fresh, 4)))
    ranking, sizes = Ranking(window=60, score=score), []
    shard = Shard(ranking)
    for tokenised in tokenised_spans(map(Batch, stream.frame().iter_slices(200)), Filtering(), WordLists(), 60):
        shard.rank([pack(tokenised, ranking)])
        sizes.append(len(shard.state.memory.view(score_for(ranking).memory)))
    assert 0 < max(sizes[20:]) < 1.1 * max(sizes[:20])


def test_the_same_people_posting_three_times_as_much_burst_nothing():
    stream = Stream(minutes=0)
    for minute in range(25):
        for number in range(600 if minute < 20 else 1800):
            stream.post(minute, stream.words(7), f"member{number % 300}")
    assert all_keywords(stream.detect()) == []


def test_a_huge_event_neither_makes_later_words_burst_nor_hides_a_small_one():
    stream = Stream(minutes=14, posts=600)
    for _ in range(2000):
        stream.post(3, " ".join(stream.rng.sample(vocabulary(30, "event"), 7)))
    stream.event(12, "eruption", posts=15)
    assert all_keywords(stream.detect()[4:]) == ["eruption"]


def test_an_event_in_a_language_with_no_past_bursts():
    stream = Stream(minutes=8)
    stream.event(7, "terremoto", lang="es")
    window = stream.detect(per_language=True)[7]
    assert keywords(window)[0] == keywords(window["languages"]["es"])[0] == "terremoto"


def test_eyewitnesses_with_photos_of_their_own_are_independent():
    stream = Stream()
    for number in range(40):
        stream.post(20, f"Earthquake! https://example.org/photo/{number}")
    assert all_keywords(stream.detect()) == ["Earthquake"]
