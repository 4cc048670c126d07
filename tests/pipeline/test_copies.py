"""Which posts the filter takes for no voice of their own."""

import pytest

from tests.support.words import cleaned
from upwell.model.rules import Adjustments, Rules

TEXT = "Watch the whole match here for free tonight"
RUSSIAN, GREEK = "Смотрите весь матч бесплатно только сегодня", "Δείτε όλους τους αγώνες δωρεάν απόψε"


def copies(*texts, **columns):
    return cleaned(*texts, **columns).posts["copy"].to_list()


@pytest.mark.parametrize(
    "texts",
    [
        [TEXT, f"RT @fan: {TEXT}", f"@you {TEXT.upper()}!! 😀 #tag", f"{TEXT} https://a.example/1", f"{TEXT} bit.ly/2"],
        [TEXT, f"{TEXT} 4711 www.shop3.com?id=3", f"<p><b>{TEXT}</b> :fire:</p>", f"> {TEXT}", f"> other\n{TEXT}"],
        [TEXT, TEXT.replace("a", "á"), TEXT.replace("e", "ｅ"), TEXT.replace("t", "𝐭"), TEXT.replace("h", "h\u200d")],
        [RUSSIAN, RUSSIAN.upper(), RUSSIAN.title()],
        [GREEK, GREEK.upper()],
        ["Große Straßensperrung heute Abend", "GROSSE STRASSENSPERRUNG HEUTE ABEND"],
        ["#Kravatz #Zorblat #Plimsy #Vontrex", "#vontrex #plimsy\n#kravatz #zorblat 😀"],
        ["#win #btc #eth #nft", "@you #win #btc #eth #nft"],
        ["Vote now #KravatzForMayor #ZorblatNow", "VOTE NOW! #ZorblatNow #KravatzForMayor"],
        ["RT @a: wow", "RT @a: wow"],
    ],
)
def test_a_paste_counts_once(texts):
    assert copies(*texts) == [False] + [True] * (len(texts) - 1)


@pytest.mark.parametrize(
    "text", ["GOOOOOOOOOOOOOOOOOOOOOOOOOAL", "#PrayForTheVictimsOfTheElmwickFire", "goal #cfc #afc"]
)
def test_what_many_people_type_by_themselves_is_no_copy(text):
    posts = cleaned(text, text).posts
    assert (posts["copy"].to_list(), posts["fingerprint"].to_list()) == ([False, False], [0, 0])


def test_people_who_add_their_own_words_are_voices():
    assert not any(copies(TEXT, f"{TEXT} again", f"no way RT @fan: {TEXT}", "#a #b #c #d", "#a #b #c #e"))


def test_a_bot_is_no_voice_and_takes_none_from_a_person():
    assert copies(TEXT, TEXT, "GOAL", bot=[True, None, True]) == [True, False, True]


def test_the_filter_follows_adjusted_languages():
    piece = cleaned("one", "uno", lang=["en", "es"], rules=Rules(adjustments=Adjustments(languages=("es",))))
    assert piece.posts["text"].to_list() == ["uno"]
