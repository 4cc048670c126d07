"""Counting a span in parts, and what the merge's second look changes in the lists."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.support.streams import NOON, Stream, keywords
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.model.rules import Adjustments, Rules
from upwell.model.spans import joined
from upwell.scoring.lists import KeywordLists
from upwell.scoring.scored import UNDER_TODAYS_KEYS
from upwell.settings.detection import Filtering, Ranking
from upwell.stages import pack as packing
from upwell.stages.filter import Filter
from upwell.stages.pack import Packer, pack
from upwell.stages.sequence import Sequencer
from upwell.stages.shard import Shard
from upwell.text.keywords import PHRASE_BIT
from upwell.text.tokenised_span import tokenise_piece, tokenise_span

FIRST = int(NOON.timestamp()) // 60


def spans_of(posts, batch=10**6, rules_at=lambda minute: Rules()):
    """Each span's clean pieces."""
    sequencer, post_filter, pieces = Sequencer(60), Filter(Filtering()), []
    for some in posts.iter_slices(batch):
        pieces += sequencer.add(some, rules_at((some["created_at"][0] - NOON).seconds // 60))
    spans = {}
    for piece in pieces + sequencer.finish(Rules()):
        spans.setdefault(piece.span, []).append(post_filter.clean(piece))
    return list(spans.values())


def listed(spans, discount=lambda posts: posts["text"] == "", **settings):
    """The lists by minute, with each piece a part of its own."""
    ranking, found = Ranking(window=60, **settings), {}
    shard, lists = Shard(ranking), KeywordLists(ranking)
    for pieces in spans:
        whole, parts = tokenise_span(pieces), list(map(tokenise_piece, pieces))
        candidates = shard.rank([pack(whole, ranking)])
        ranked = lists.rank_parts([candidates], [(part, discount(part.posts).to_numpy()) for part in parts])
        found |= {window - FIRST: ranked[window] for window in range(whole.span.first, whole.span.last + 1)}
        lists = KeywordLists(ranking, lists.state)
    return found


def rows_of(bags):
    counts = Counter()
    for bag in bags:
        rows = zip(bag.windows.repeat(np.diff(bag.firsts)).tolist(), bag.entries.tolist(), strict=True)
        counts.update(dict(zip(rows, bag.counts.tolist(), strict=True)))
    return counts


@pytest.mark.parametrize("score", ["surprise", "paper"])
@pytest.mark.parametrize("seed", range(3))
def test_a_span_counted_in_batches_equals_one_counted_whole(score, seed, monkeypatch):
    monkeypatch.setattr(packing, "BATCH_POSTS", 20)
    rng, stream, ranking = random.Random(seed), Stream(minutes=0, seed=seed), Ranking(window=60, score=score)
    for _ in range(900):
        text = rng.choice([stream.words(rng.randint(1, 30)), "the", "a text that is pasted again and again"])
        author = rng.choice(["prolific", f"member{rng.randrange(40)}", None])
        stream.post(rng.choice([0, 0, 0, 1, 2]), text, author, rng.choice(["en", "es"]))
    sent_early = 0
    for pieces in spans_of(stream.frame(), rng.choice([7, 60, 250])):
        packer, bags = Packer(ranking, Rules()), []
        for piece in pieces:
            packer.add(tokenise_piece(piece))
            bags += filter(None, [packer.take()] if rng.random() < 0.7 else [])
        sent_early += len(bags)
        assert rows_of([*bags, packer.close(joined(pieces).closes)]) == rows_of([pack(tokenise_span(pieces), ranking)])
    assert sent_early


def test_discounted_posts_are_no_voices_in_any_list():
    stream = Stream(minutes=12)
    stream.event(10, "eruption", posts=30)
    stream.event(10, "eruption", posts=20, lang="es")
    for number in range(200):
        stream.post(10, f"{stream.words(2)} spam{number} eruption, moonbux", f"seller{number % 150}")
    stream.post(10, "eruption, I saw it myself", "seller3", "es")
    spans = spans_of(stream.frame(), 90)
    assert "moonbux" in keywords(listed(spans)[10])
    window = listed(spans, lambda posts: posts["text"].str.contains("spam"), per_language=True)[10]
    assert "moonbux" not in keywords(window)
    lists = [window, window["languages"]["en"]]
    assert [(own["bursts"][0]["keyword"], own["bursts"][0]["count"]) for own in lists] == [
        ("eruption", 51),
        ("eruption", 30),
    ]


def test_a_ritual_goes_silent_until_it_is_much_larger_or_at_another_time():
    stream = Stream(minutes=6 * 60 + 1, posts=30)
    for minute, posts in [(5, 20), (65, 20), (125, 20), (185, 20), (245, 20), (275, 20), (305, 100)]:
        stream.event(minute, "hourly chime", posts=posts)
    found = listed(spans_of(stream.frame(), 2000))
    assert [minute for minute, window in found.items() if "hourly chime" in keywords(window)] == [5, 65, 125, 275, 305]
    assert keywords(found[185]) == keywords(found[245]) == []


def test_adjusted_settings_apply_from_their_window_on():
    stream = Stream(minutes=12)
    for minute, phrases in {5: ["eruption", "landslide"], 10: ["blackout", "hailstorm"]}.items():
        stream.event(minute, phrases[0], posts=40)
        stream.event(minute, phrases[1], posts=20)
    adjusted = Rules(adjustments=Adjustments(top=1, per_language=True))
    found = listed(spans_of(stream.frame(), 100, lambda minute: adjusted if minute >= 8 else Rules()))
    assert keywords(found[5]) == ["eruption", "landslide"] and "languages" not in found[5]
    assert keywords(found[10]) == keywords(found[10]["languages"]["en"]) == ["blackout"]


def test_a_candidate_that_no_post_uses_is_dropped():
    """Release 0.1 may have proposed it, under a key that has changed since."""
    stream, ranking = Stream(minutes=8), Ranking(window=60)
    stream.event(5, "eruption")
    tokenised = tokenise_span(spans_of(stream.frame())[0])
    candidates = Shard(ranking).rank([pack(tokenised, ranking)])
    stranger = candidates.rows[:1].with_columns(entry=pl.lit(int(PHRASE_BIT) * 2 + ANY_LANGUAGE, pl.UInt64))
    candidates = replace(candidates, rows=pl.concat([candidates.rows, stranger]))
    ranked = KeywordLists(ranking).rank_parts([candidates], [(tokenised, np.zeros(len(tokenised.posts), bool))])
    assert keywords(ranked[FIRST + 5]) == ["eruption"]


def test_after_an_upgrade_a_changed_key_is_no_burst_and_real_bursts_are_found():
    stream, ranking, upgrade = Stream(minutes=22), Ranking(window=60), 15
    for minute in range(22):
        stream.event(minute, "C++" if minute >= upgrade else "formerkey", posts=25)
    stream.event(upgrade, "eruption")
    stream.event(20, "$ZORB")
    shard, lists, found = Shard(ranking), KeywordLists(ranking), []
    for pieces in spans_of(stream.frame(), 100):
        tokenised = tokenise_span(pieces)
        bag = pack(tokenised, ranking)
        if tokenised.span.first < FIRST + upgrade:  # As release 0.1 wrote it.
            kept = bag.entries != UNDER_TODAYS_KEYS
            bag = replace(bag, firsts=bag.firsts - [0, 1], entries=bag.entries[kept], counts=bag.counts[kept])
        ranked = lists.rank_parts([shard.rank([bag])], [(tokenised, np.zeros(len(tokenised.posts), bool))])
        found += [(window - FIRST, keyword) for window, own in ranked.items() for keyword in keywords(own)]
    assert found == [(upgrade, "eruption"), (20, "$ZORB")]


@pytest.mark.parametrize("seed", range(3))
def test_a_recount_equals_a_count_without_the_discounted_posts(seed):
    rng, stream = random.Random(seed), Stream(minutes=8)
    for _ in range(300):
        text = f"{stream.words(2)}, {rng.choice(['eruption', 'lava'])}, {stream.words(2)}{rng.choice(['', '!'])}"
        stream.post(rng.choice([6, 7]), text, f"member{rng.randrange(70)}", rng.choice(["en", "es"]))
    posts = stream.frame()
    found = listed(spans_of(posts, 130), lambda posts: posts["text"].str.ends_with("!"), per_language=True, threshold=1)
    checked = 0
    for word in ("eruption", "lava"):
        own = posts.filter(pl.col("created_at").dt.minute() == 6, pl.col("text").str.contains(f"{word}.*[^!]$"))
        voices = own.unique("author", keep="first")
        for lang, ranking in [(None, found[6]), *found[6]["languages"].items()]:
            for burst in (burst for burst in ranking["bursts"] if burst["keyword"] == word):
                assert burst["count"] == len(voices.filter(lang=lang) if lang else voices)
                checked += 1
    assert checked >= 4
