import polars as pl
import pytest

from tests.support.streams import Stream, all_keywords, keywords
from upwell.model.posts import Batch
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages import pipeline


def stories(window):
    return [set(story["keywords"]) for story in window["stories"]]


def test_a_phrase_absorbs_its_parts():
    stream = Stream()
    stream.event(20, "Mount Veska erupts")
    assert keywords(stream.detect()[20]) == ["Mount Veska erupts"]


def test_a_word_that_mostly_stands_alone_is_not_absorbed():
    stream = Stream()
    stream.event(20, "Veska", posts=60)
    stream.event(20, "Veska erupts", posts=20)
    window = stream.detect()[20]
    assert keywords(window) == ["Veska", "erupts"]
    assert stories(window) == [{"Veska", "erupts"}]


def test_two_events_stay_apart():
    stream = Stream()
    stream.event(20, "volcano", "ash", "Veska", posts=80)
    stream.event(20, "penalty", "keeper", posts=30)
    window = stream.detect()[20]
    assert stories(window) == [{"volcano", "ash", "Veska"}, {"penalty", "keeper"}]
    assert [story["authors"] for story in window["stories"]] == [80, 30]


@pytest.mark.parametrize("shared", ["breaking", "Northport"])
def test_a_word_that_two_events_share_does_not_join_them(shared):
    stream = Stream()
    stream.event(20, shared, "volcano", "ash")
    stream.event(20, shared, "penalty", "keeper")
    found = [story - {shared} for story in stories(stream.detect()[20])]
    assert sorted(map(sorted, filter(None, found))) == [["ash", "volcano"], ["keeper", "penalty"]]


def test_one_account_cannot_join_two_events():
    stream = Stream()
    stream.event(20, "volcano")
    stream.event(20, "penalty")
    stream.event(20, "volcano", "penalty", posts=300, author="spammer")
    assert stories(stream.detect()[20]) == [{"penalty"}, {"volcano"}]


def test_examples_are_the_earliest_posts():
    stream = Stream()
    stream.event(20, "volcano", "ash")
    [story] = stream.detect()[20]["stories"]
    earliest = stream.frame().filter(pl.col("text").str.contains("volcano")).head(3)
    assert (
        story["examples"]
        == earliest.select("id", "created_at", "author", "url", "text").with_columns(pl.col("created_at").dt.strftime("%FT%T%.3fZ")).to_dicts()
    )


def test_a_story_keeps_its_id_until_it_ends():
    stream = Stream(minutes=30)
    stream.event(20, "volcano", "ash")
    stream.event(21, "volcano", "ash", "evacuation", posts=80)
    stream.event(23, "volcano", "evacuation", posts=90)
    stream.event(28, "penalty")
    told = [(minute, s["state"], s["id"]) for minute, window in enumerate(stream.detect()) for s in window["stories"]]
    first, second = "2024-03-01T12:20:00Z/60/1", "2024-03-01T12:28:00Z/60/1"
    assert told == [
        (20, "new", first),
        (21, "ongoing", first),
        (23, "ongoing", first),
        (25, "ended", first),
        (28, "new", second),
    ]


def test_the_block_list_takes_whole_words_and_authors(tmp_path):
    (tmp_path / "blocked").write_text("\ufeff# a comment\r\nASH\r\n\r\nred card\r\n@Troll\r\n")
    stream = Stream()
    stream.event(20, "ash", "#ash", "volcano")
    stream.event(20, "ashes", "red card")
    stream.event(20, "credit card")
    stream.event(20, "anything", posts=7, author="troll")
    stream.post(20, "RT @troll: anything")
    window = stream.detect(WordLists(blocklist=tmp_path / "blocked"))[20]
    assert set(keywords(window)) == {"volcano", "ashes", "credit card"}
    assert window["posts"] == 350
    assert not any(" ash " in example["text"] for story in window["stories"] for example in story["examples"])


def test_a_changed_block_list_applies_from_the_next_window(tmp_path):
    path = tmp_path / "blocked"
    path.write_text("")
    stream = Stream()
    stream.event(20, "volcano")
    stream.event(21, "volcano", posts=200)
    posts = stream.frame()

    def batches():
        yield Batch(posts[: 20 * 200 + 100])
        path.write_text("volcano")
        yield Batch(posts[20 * 200 + 100 :])

    windows = list(pipeline.detect(batches(), Ranking(window=60), Filtering(), WordLists(blocklist=path)))
    assert all_keywords(windows) == keywords(windows[20]) == ["volcano"]


def test_a_users_stopwords_are_not_keywords(tmp_path):
    (tmp_path / "stopwords").write_text("lol\n")
    stream = Stream()
    stream.event(20, "LOL", "volcano")
    assert all_keywords(stream.detect(WordLists(stopwords=tmp_path / "stopwords"))) == ["volcano"]
