import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.breakers import WordBreaker

from tests.support.streams import NOON, Stream, detect, keywords, vocabulary
from tests.support.words import spellings
from upwell.model.posts import CONTENT, as_posts
from upwell.text.prepare import WORD_GAP, prepare
from upwell.text.words import tokens_of, words


def tokens(*texts):
    return spellings(tokens_of(pl.Series(texts)))


def terms(text, lang="en"):
    rows = [(None, NOON.replace(minute=minute), text, None, lang, None) for minute in (0, 1, 1, 1)]
    padding = [(None, NOON, "padding " * 50, None, lang, None)]
    return set(keywords(detect(as_posts(pl.DataFrame(padding + rows, CONTENT, orient="row")), score="paper", top=0)[1]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#Derby @big_fan 2-0, 7.8 49ers!", ["#Derby", "@big_fan", "2-0", "7.8", "49ers"]),
        ("RT @a: look https://t.co/x1?y=2 now", ["@a", "look", "now"]),
        ("see pic.example.com/abc www.example.de example.org goalhttp://t.co/x htt…", ["see", "goal"]),
        ("fish &amp; chips &amp;amp; caf&eacute; &lt;3 don&#39;t", ["fish", "chips", "café", "3", "don't"]),
        ("Ada's l'hiver O'Neill U.S. hat-trick", ["Ada", "l", "hiver", "O'Neill", "U.S", "hat", "trick"]),
        ("#one#two @me.bsky.social 😀wow😀", ["#one", "#two", "@me.bsky.social", "wow"]),
        ("F-16 AT&T covid-19", ["F-16", "AT&T", "covid", "19"]),
        ("#日常#上海", ["#日常", "上海"]),
        ("x" * 101 + " ok", ["ok"]),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    "variants",
    [
        ["Agüero", "AGUERO", "ａｇｕｅｒｏ", "Agu\u0308ero", "𝐀𝐠𝐮𝐞𝐫𝐨", "Agüero’s", "ague\u00adro"],
        ["Straße", "STRASSE"],
        ["goal", "GOOOOAL", "goalllll"],
        ["السعودية", "السُّعُودِيَّة", "السعـــودية", "والسعوديه", "بالسعودية", "سعودي"],
        ["أحمد", "احمد", "وأحمد"],
        ["مبابي", "لمبابي", "بمبابي"],
        ["الوزير", "وزير", "للوزير"],
        ["ガス", "ｶﾞｽ"],
        ["김다은", "김다은이", "김다은에게는"],
        ["٢٠٢٤", "2024"],
    ],
)
def test_variants_count_together(variants):
    assert len({tuple(words(variant)) for variant in variants}) == 1


@pytest.mark.parametrize(
    "pair",
    [("ป่า", "ป้า"), ("कल", "काल"), ("दिन", "दीन"), ("カス", "ガス"), ("мой", "мои"), ("VIII", "VI"), ("1000", "10")],
)
def test_marks_and_repeats_that_carry_meaning_survive(pair):
    assert words(pair[0]) != words(pair[1])


def test_a_phrase_has_stopwords_only_inside():
    assert terms("the Bank of Ruritania rose") == {"Bank", "Ruritania", "rose", "Bank of Ruritania", "Ruritania rose"}


@pytest.mark.parametrize("gap", [". ", "! ", "\n", " https://t.co/x ", "。", ", "])
def test_a_phrase_never_spans_a_break(gap):
    assert terms(f"storm{gap}harbour") == {"storm", "harbour"}


def test_stopwords_belong_to_their_language():
    assert terms("war", "en") == {"war"}
    assert terms("war", "de") == set()


@pytest.mark.parametrize("score", ["surprise", "paper"])
def test_the_commonest_spelling_is_shown(score):
    stream = Stream(minutes=12)
    stream.event(10, "peña", posts=1)
    for spelling, posts in [("pena", 10), ("Peña", 25), ("PEÑA", 15)]:
        stream.event(11, spelling, posts=posts)
    [best, *_] = stream.detect(score=score)[11]["bursts"]
    assert (best["keyword"], best["count"]) == ("Peña", 50)


@pytest.mark.parametrize(
    ("lang", "name", "sentences"),
    [
        ("ja", "山田", ["今日は{}が試合に出ます", "さっき{}を駅で見た", "やっぱり{}はすごい", "{}のニュースです"]),
        ("zh", "上海", ["今天{}下大雨了", "我刚到{}看朋友", "听说{}停电", "{}发生什么事"]),
        ("zh", "泽连斯基", ["今天{}发表讲话", "我刚看到{}来了", "听说{}访问", "{}回应记者"]),
        ("th", "เชียงใหม่", ["วันนี้{}ฝนตกหนัก", "ข่าวจาก{}ล่าสุด", "คน{}ปลอดภัย", "{}รถติดมาก"]),
        ("ko", "박하늘", ["{}이 골을 넣었다", "{}은 최고다", "오늘 {}을 봤다", "{}에게 박수"]),
        ("ar", "الزلزال", ["شعرنا بالزلزال", "{} قوي", "خبر {} وصل", "بدأ {}"]),
    ],
)
def test_a_name_bursts_inside_sentences(lang, name, sentences):
    stream = Stream(minutes=15)
    for minute in range(15):
        stream.chatter(minute, 40, lang)
    # A long sentence said again is a copy, unless its author adds two everyday words that the earlier post lacks.
    everyday = vocabulary(180, lang)
    for number in range(60):
        stream.post(14, " ".join([sentences[number % 4].format(name), *everyday[number::60]]), lang=lang)
    [best, *_] = stream.detect()[14]["bursts"]
    assert (best["keyword"], best["count"]) == (name, 60)


def prepared_alone(text):
    unspaced = "\u0e00-\u0eff\u3005\u3041-\u30ff\u3400-\u9fff\uff66-\uff9f"
    text = re.sub(f"([#＃][a7]*[{unspaced}][a7{unspaced}]*)[#＃]", r"\1 ", text)

    def cut(found):
        return WORD_GAP.join(["", *WordBreaker(found[1], "und"), ""]) if found[1] else found[0]

    return re.sub(f"[#＃][a7{unspaced}]*|([{unspaced}]+)", cut, text)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(st.sampled_from("#＃ \na7😀’;日本語のテキスト・ไทย々ｶ")).map("".join),
        max_size=8,
    )
)
def test_a_batch_is_prepared_as_each_text_would_be_alone(texts):
    column = pl.Series(texts, dtype=pl.String)
    assert prepare(column).to_list() == list(map(prepared_alone, texts))
    assert column.to_list() == texts


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(
        st.text(st.sampled_from("#@.'/:-& ;\n\x1f\x00a1ﷺ½ﬃ日ไ가وْ\u0301😀") | st.characters(codec="utf-8")), max_size=6
    )
)
def test_any_text_goes_through(texts):
    rows = [
        (None, NOON.replace(minute=minute), text, None, None, None) for minute in (0, 1, 1) for text in [*texts, "a"]
    ]
    windows = detect(
        as_posts(pl.DataFrame([*rows, (*rows[-1][:2], "zz", None, None, None)], CONTENT, orient="row")),
        score="paper",
        top=0,
    )
    assert [window["posts"] for window in windows] == [len(texts) + 1, 2 * len(texts) + 3]
    assert all(keyword.strip() for keyword in keywords(windows[1]))
