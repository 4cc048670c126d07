"""Which posts make one story, several, or none."""

import polars as pl
import pytest

import upwell
from tests.support.streams import Stream

TOWNS = ["Veska", "Northport", "Elmwick", "Farrowdale"]


def messages(stream):
    detector = upwell.Detector()
    return detector.update(stream.frame()).stories + detector.finish().stories


def stories(stream):
    return [message for message in messages(stream) if message["state"] == "new"]


@pytest.mark.parametrize("shared", ["BREAKING", "#news", "police"])
def test_simultaneous_events_that_share_a_word_are_all_told(shared):
    stream = Stream()
    for town, what in zip(TOWNS, ["flood", "riot", "landslide", "blackout"], strict=True):
        stream.event(20, shared, town, what, posts=30)
    assert sorted(town for story in stories(stream) for town in TOWNS if town in story["keywords"]) == sorted(TOWNS)


@pytest.mark.parametrize("shared", ["Tuesday", "Reuters"])
def test_events_with_names_of_their_own_stay_apart_although_they_share_one(shared):
    stream = Stream(minutes=30)
    stream.event(20, "Veska", "volcano", shared)
    stream.event(25, "Quillon", "resigns", shared)
    assert len(stories(stream)) == 2


@pytest.mark.parametrize("tag", ["#veskaflood", "#VESKAFLOOD", "#floodinveska"])
def test_a_tag_in_one_case_is_the_story_of_its_words(tag):
    stream = Stream()
    stream.event(20, "Veska flood")
    stream.event(20, tag)
    assert len(stories(stream)) == 1


def test_posts_with_only_a_storys_name_are_its_voices():
    stream = Stream()
    stream.event(20, "Veska", "mill", "fire", "crews", posts=90)
    stream.event(20, "Veska", posts=60)
    assert [story["authors"] for story in stream.detect()[20]["stories"]] == [150]


@pytest.mark.parametrize(
    "disguise",
    [
        lambda words, rng: [*words, str(rng.randrange(20)), str(rng.randrange(20))],
        lambda words, rng: [word + "x" * (place == rng.randrange(11)) for place, word in enumerate(words)],
        lambda words, rng: [*words[:6], f"junk{rng.getrandbits(30):x}"],
        lambda words, rng: [*(f"#{word}" for word in words[:5]), f"#junk{rng.getrandbits(30):x}"],
    ],
    ids=["numbers", "typos", "short", "tags"],
)
def test_a_disguised_paste_is_no_story(disguise):
    stream, paste = Stream(), "claim free Zorbcoin tokens tonight exclusive wallet bonus limited offer inside"
    for _ in range(200):
        stream.post(20, " ".join(disguise(paste.split(), stream.rng)))
    assert stories(stream) == []


@pytest.mark.parametrize("posts", [7, 100])
def test_a_daily_ritual_of_any_size_falls_silent(posts):
    stream = Stream(minutes=9 * 1440, posts=1)
    for day in range(1, 9):
        for post in range(posts):
            stream.event(day * 1440 + post // 5, "#ZorbClub", posts=1)
    days = [int(message["at"][8:10]) - 1 for message in messages(stream) if message["state"] != "ended"]
    assert days and max(days) <= 4


def test_a_saved_state_has_no_text_of_a_withdrawn_post(tmp_path):
    stream, detector = Stream(), upwell.Detector(window="1m")
    stream.post(20, "my number is 555 0199, call me")
    posts = stream.frame()
    withdrawal = posts[-1:].with_columns(id=pl.lit(stream.rows[-1][0]), action=pl.lit("withdraw post"), text=pl.lit(""))
    detector.update(posts[:-1])
    detector.save(tmp_path / "before")
    detector.update(withdrawal.with_columns(author=None))
    detector.update(posts[-1:].with_columns(pl.col("created_at").dt.offset_by("5m")))
    detector.save(tmp_path / "after")
    assert [b"555 0199" in (tmp_path / name).read_bytes() for name in ("before", "after")] == [True, False]


def test_a_verb_keeps_its_particle():
    stream = Stream()
    stream.event(20, "Quillon", "sent off")
    assert [sorted(story["keywords"]) for story in stories(stream)] == [["Quillon", "sent off"]]


def test_no_update_in_the_demo_repeats_its_storys_headline():
    told = upwell.find_stories(upwell.demo_posts()).filter(pl.col("state") != "ended")
    assert "update" in told["state"] and told.select("story", "headline").is_unique().all()
