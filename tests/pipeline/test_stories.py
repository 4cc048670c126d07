import itertools
import random
from datetime import timedelta

import polars as pl
import pytest

import upwell
from tests.support.streams import NOON, Stream, all_keywords, keywords
from tests.support.words import own
from upwell.model.posts import APPROVE_STORY, WITHDRAW_AUTHOR, WITHDRAW_POST, WITHDRAW_STORY, as_posts
from upwell.settings.detection import WordLists
from upwell.stories.headlines import best_sentence, example_text


def run(*batches, **settings):
    detector = upwell.Detector(**{"window": "1m"} | settings)
    results = [*map(detector.update, batches), detector.finish()]
    return [window for each in results for window in each.windows], [told for each in results for told in each.stories]


def told(stream, state="new", **settings):
    return [message for message in run(stream.frame(), **settings)[1] if message["state"] == state]


def with_action(posts, minute, action, **named):
    row = {"created_at": NOON + timedelta(minutes=minute), "text": "", "action": action, **named}
    return pl.concat([posts, as_posts(pl.DataFrame([row]))]).sort("created_at", maintain_order=True)


@pytest.fixture
def eruption():
    stream = Stream()
    stream.event(20, "volcano", "Veska")
    return stream


def test_an_event_is_told_once_within_seconds_and_chatter_never(eruption):
    [story] = run(eruption.frame())[1]
    assert (story["state"], story["id"], set(story["keywords"])) == ("new", f"{story['story']}/1", {"volcano", "Veska"})
    assert "2024-03-01T12:20:00Z" <= story["began"] <= story["at"] <= "2024-03-01T12:20:15Z"
    assert len({example["author"] for example in story["examples"] if "Veska" in example["text"]}) == 3
    assert any(story["headline"] in example["text"] for example in story["examples"])


def test_input_cut_at_the_deciding_second_gives_the_same_message(eruption):
    [story] = told(eruption)
    assert run(eruption.frame().filter(pl.col("created_at") <= pl.lit(story["at"]).str.to_datetime(time_zone="UTC")))[
        1
    ] == [story]


@pytest.mark.parametrize(("seed", "window"), [(1, "1s"), (2, "5m"), (3, "1d")])
def test_messages_depend_on_neither_the_window_nor_the_batches(seed, window):
    posts = with_action(upwell.demo_posts(minutes=50), 0, WITHDRAW_POST, id="none")[1:]
    cuts = [0, *sorted(random.Random(seed).sample(range(len(posts)), 12)), len(posts)]
    whole = run(posts)[1]
    assert {"new", "update"} <= {message["state"] for message in whole}
    assert run(*(posts[start:end] for start, end in itertools.pairwise(cuts)), window=window)[1] == whole


@pytest.mark.parametrize("shared", ["breaking", "fire"])
@pytest.mark.parametrize("later", [0, 2])
def test_two_events_that_share_a_word_stay_apart(shared, later):
    stream = Stream()
    stream.event(20, shared, "Veska", "harbour")
    stream.event(20 + later, shared, "Northport", "school")
    found = [set(story["keywords"]) & {"Veska", "Northport"} for story in told(stream)]
    assert sorted(map(sorted, found)) == [["Northport"], ["Veska"]]


def test_a_tag_and_its_words_are_one_story_with_all_their_voices():
    stream = Stream()
    stream.event(20, "Farrowdale fire", posts=90)
    stream.event(20, "#FarrowdaleFire", posts=60)
    [story] = stream.detect()[20]["stories"]
    assert (story["state"], story["authors"]) == ("new", 150)


def test_a_story_is_the_same_an_hour_later_and_ends_after_its_talk():
    stream = Stream(minutes=700, posts=15)
    stream.event(100, "volcano", "Veska", posts=20)
    stream.event(160, "volcano", "Veska", posts=20)
    windows, messages = run(stream.frame(), top=1)
    assert [message["state"] for message in messages] == ["new", "update", "ended"]
    assert messages[-1]["authors"] == 40
    states = [story["state"] for window in windows for story in window["stories"]]
    assert states == ["new", "ongoing", "ended"]


def test_new_words_are_an_update_and_steady_talk_is_none():
    stream = Stream(minutes=30)
    for minute in range(20, 30):
        stream.event(minute, "volcano", "Veska", *["evacuation"] * (minute >= 27), posts=30)
    [update] = told(stream, "update")
    assert update["keywords"][0] == "evacuation"
    assert all("evacuation" in example["text"] for example in update["examples"])


def test_a_story_that_builds_over_hours_is_told():
    stream = Stream(minutes=2400, posts=1)
    for minute in range(2000, 2400, 30):
        stream.event(minute, "drought", "Veska", posts=1)
    assert [set(story["keywords"]) for story in told(stream)] == [{"drought", "Veska"}]


def test_more_traffic_and_a_language_that_wakes_up_are_no_story():
    stream = Stream()
    stream.chatter(20, 1500)
    stream.chatter(22, 300, "es")
    assert told(stream) == []


@pytest.mark.parametrize(
    "text",
    [
        "Back the glorious Quillon plan for our great town {}",
        "Claim your {} MoonBux bonus of {} before the vault shuts forever",
    ],
)
def test_disguised_copies_are_one_voice_but_comments_are_voices(text):
    spam, comments = Stream(), Stream()
    for number in range(100):
        spam.post(20, text.format(f"zq{number}x", number))
        comments.post(20, f"{text.format('now', 'ten')} {comments.words(4)}")
    assert (len(told(spam)), len(told(comments))) == (0, 1)
    assert all_keywords(spam.detect()) == []


def test_one_account_and_marked_bots_make_no_story():
    stream = Stream()
    stream.event(20, "volcano", "Veska", posts=300, author="spammer")
    stream.event(22, "penalty", "keeper")
    assert run(stream.frame().with_columns(bot=pl.col("text").str.contains("keeper")))[1] == []


def test_a_habit_is_silent_until_it_outgrows_itself():
    stream = Stream(minutes=460, posts=20)
    for hour, posts in enumerate([20] * 6 + [100], 1):
        stream.event(60 * hour, "#HourlyChime", posts=posts)
    alerts = [message["at"][11:13] for message in run(stream.frame())[1] if message["state"] in ("new", "update")]
    assert (alerts[0], [hour for hour in alerts if hour > "16"]) == ("13", ["19"])


def test_a_story_waits_for_three_posts_that_may_be_shown(eruption):
    posts = eruption.frame()
    hidden = pl.col("text").str.contains("Veska").cum_sum() <= 30
    [story] = run(posts.with_columns(hidden=hidden))[1]
    shown = posts.filter(~hidden & pl.col("text").str.contains("Veska"))["id"].to_list()
    assert len(story["examples"]) == 3
    assert all(example["id"] in shown for example in story["examples"])


@pytest.mark.parametrize(("action", "field"), [(WITHDRAW_POST, "id"), (WITHDRAW_AUTHOR, "author")])
def test_a_withdrawn_post_leaves_its_message_and_its_window(eruption, action, field):
    [story] = told(eruption)
    [source] = [example for example in story["examples"] if example["author"] == story["headline_author"]]
    windows, [first, revised] = run(with_action(eruption.frame(), 20.9999, action, **{field: source[field]}))
    assert first == story
    assert (revised["id"], revised["revision"], revised["authors"]) == (story["id"], 1, story["authors"])
    assert len(revised["examples"]) == 3
    assert source["text"] not in str([revised, windows])


def test_a_withdrawn_story_loses_its_text_and_does_not_come_back(eruption):
    [story] = told(eruption)
    eruption.event(23, "volcano", "Veska", "lava", posts=200)
    windows, messages = run(with_action(eruption.frame(), 21.5, WITHDRAW_STORY, id=story["story"]))
    assert [(each["state"], each.get("revision")) for each in messages] == [
        ("new", None),
        ("new", 1),
        ("withdrawn", None),
    ]
    assert "Veska" not in str([messages[1:], [window["stories"] for window in windows[21:]]])
    assert [[each["state"] for each in window["stories"]] for window in windows[20:]] == [
        ["new"],
        ["ended"],
        [],
        [],
        [],
    ]


def test_an_approval_marks_the_earlier_messages(eruption):
    [story] = told(eruption)
    messages = run(with_action(eruption.frame(), 22, APPROVE_STORY, id=story["story"]))[1]
    assert messages == [story, story | {"approved": True, "revision": 1}]


def test_blocking_a_term_withdraws_the_story_that_rested_on_it(eruption, tmp_path):
    (path := tmp_path / "blocked").write_text("")
    eruption.event(23, "volcano", "Veska", "lava", posts=200)
    posts, detector = eruption.frame(), upwell.Detector(window="1m", blocklist=path)
    assert [message["state"] for message in detector.update(posts[:4300]).stories] == ["new"]
    path.write_text("volcano")
    later = detector.update(posts[4300:]).stories
    assert [(message["state"], message["headline"]) for message in later] == [("new", ""), ("withdrawn", "")]


def test_the_engine_goes_on_when_its_words_and_seats_are_all_taken():
    stream = Stream(minutes=5, posts=1000)
    for event in range(400):
        for number in range(8):
            shared = " ".join(f"e{event}w{word}" for word in stream.rng.sample(range(40), 30))
            stream.post(5 + 20 * event, f"{shared} " + " ".join(f"x{event}y{number}z{n}" for n in range(50)))
    states = [message["state"] for message in run(stream.frame(), window="1d")[1]]
    assert states.count("new") > 350


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("@desk @ana Wow. Power is out in all of Elmwick. https://example.org/1", "Power is out in all of Elmwick."),
        (
            "So sad RT @desk: Dr. Osk says that Elmwick has no power #news #live",
            "Dr. Osk says that Elmwick has no power",
        ),
        ("Marks &amp; Spencer shuts in #Elmwick", "Marks & Spencer shuts in #Elmwick"),
        ("【#北京暴雨#】Elmwick今天下午停电了", "【#北京暴雨#】Elmwick今天下午停电了"),
        ("#北京暴雨# Elmwick has no power", "#北京暴雨# Elmwick has no power"),
        ("12” of rain floods Elmwick", "12” of rain floods Elmwick"),
        ("Elmwick win the cup final 2-1. Saw it at work", "Elmwick win the cup final 2-1."),
        ("-40 degrees in Elmwick", "-40 degrees in Elmwick"),
        (".@desk @ana: Elmwick has no power", "Elmwick has no power"),
        ("Wow! @desk Elmwick has no power", "Elmwick has no power"),
    ],
)
def test_a_headline_is_the_authors_own_sentence(text, headline):
    assert best_sentence(own(text), {"Elmwick": 1})[1] == headline


@pytest.mark.parametrize("before", [0, 20, 300])
@pytest.mark.parametrize("word", ["word ", "字"])
def test_a_long_text_is_cut_around_its_keyword(before, word):
    text = f"{word * before} Elmwick {word * 1200}"
    for cut, longest in [(best_sentence(text, {"Elmwick": 1})[1], 140), (example_text(text, {"Elmwick": 1}), 1000)]:
        assert "Elmwick" in cut
        assert len(cut) <= longest


def test_a_phrase_absorbs_its_parts():
    stream = Stream()
    stream.event(20, "Mount Veska erupts")
    window = stream.detect()[20]
    assert keywords(window) == window["stories"][0]["keywords"] == ["Mount Veska erupts"]


def test_a_word_that_mostly_stands_alone_is_not_absorbed():
    stream = Stream()
    stream.event(20, "Veska", posts=60)
    stream.event(20, "Veska erupts", posts=20)
    assert keywords(stream.detect()[20]) == ["Veska", "erupts"]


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

    detector = upwell.Detector(window="1m", blocklist=path)
    windows = detector.update(posts[: 20 * 200 + 100]).windows
    path.write_text("volcano")
    windows += detector.update(posts[20 * 200 + 100 :]).windows
    assert all_keywords(windows) == keywords(windows[20]) == ["volcano"]


def test_a_users_stopwords_are_not_keywords(tmp_path):
    (tmp_path / "stopwords").write_text("lol\n")
    stream = Stream()
    stream.event(20, "LOL", "volcano")
    assert all_keywords(stream.detect(WordLists(stopwords=tmp_path / "stopwords"))) == ["volcano"]


def test_a_plural_counts_with_its_singular():
    stream = Stream()
    stream.event(20, "explosion", posts=20)
    stream.event(20, "Explosions", posts=20)
    [story] = stream.detect()[20]["stories"]
    assert story["authors"] == 40


def test_two_people_who_take_turns_make_no_story():
    stream = Stream()
    for number in range(80):
        stream.post(20, f"volcano Veska {stream.words(5)}", author=f"friend{number % 2}")
    assert told(stream) == []


def test_a_few_lists_of_tags_are_no_story_but_as_many_sentences_are():
    def stories(text):
        stream = Stream()
        for _ in range(5):
            stream.post(20, f"{text} {stream.words(5)}")
        return len(told(stream))

    assert (stories("#volcano #Veska #ash #lava"), stories("volcano Veska ash lava")) == (0, 1)


def test_a_slow_story_is_told_although_most_of_its_posts_are_no_longer_held():
    stream = Stream(minutes=60, posts=4000)
    for minute in range(48, 60):
        stream.event(minute, "drought", "Veska", posts=1)
    assert [set(story["keywords"]) for story in told(stream)] == [{"drought", "Veska"}]
