"""Which words of a post count, and which count together."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.words import counted, key, own, spellings, tokenised
from upwell.model.rules import Rules
from upwell.text.markup import html_text
from upwell.text.shown import plain_words, shown_text
from upwell.text.tags import tag_parts
from upwell.text.tokens import HANDLE, JOINED, NUMBER, TAG


@pytest.mark.parametrize(
    "name",
    [
        *["$NOW", "$F", "$ALL", "$BRK.B", "$BF-B", "$RY.TO", "A$AP", "C++", "C++20", "C#", "F#", "Disney+"],
        *["ASP.NET", ".NET", "Node.js", "Socket.IO", "5%", "12.5%", "WHO", "US", "IT", "il·legal"],
        *["@town-hall.bsky.social", "@xn--bcher-kva.example", "@desk@town-hall.example", "@first.last"],
        *["#col·lapse", "#ミラ・ノヴァ", "#第7回鷺森祭", "#NHK紅白2030", "#2030年", "#צה״ל", "#über_alles"],
    ],
)
@pytest.mark.parametrize("sentence", ["about {} today", "about ({}), today", "about {}. today"])
def test_a_name_is_kept_whole(name, sentence):
    expected = ".NET" if name == ".NET" and "(" not in sentence else name.removeprefix(".")
    assert counted(sentence.format(name)) == f"{expected} today"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("worth $50 or US$70", "worth 50 US 70"),
        ("$AAPL$TSLA fell.$IBM.Then rose", "$AAPL $TSLA fell $IBM rose"),
        ("salt+pepper great+++ 100+ dead", "salt pepper great 100 dead"),
        ("well done @bob-great goal", "well done @bob great goal"),
        ("late.It rained.Today", "late rained Today"),
        ("Node.js/React", "Node.js React"),
        ("東京・大阪 a·b", "東京 大阪"),
    ],
)
def test_other_signs_are_punctuation(text, expected):
    assert counted(text) == expected


def test_a_name_with_a_sign_is_not_the_bare_word():
    assert len({key(word) for word in ["C", "C++", "C#", "$C", "5", "5%"]}) == 6
    assert key("5 %") == key("5\u202f%") == key("5%")


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("the US CDC and WHO agree", "en", "US CDC WHO agree"),
        ("BREAKING: US strikes", "en", "BREAKING US strikes"),
        ("WHO IS THERE #knock @door https://example.org/x", "en", "#knock @door"),
        ("WHAT A GOAL by Ada", "en", "GOAL Ada"),
        ("OH MY, IT IS raining", "en", "OH MY raining"),
        ("Who told us", "en", "told"),
        ("Studie am MIT mit Mäusen", "de", "Studie MIT Mäusen"),
        ("WHOが宣言", "ja", "WHO 宣言"),
    ],
)
def test_capitals_make_a_name_but_shouting_does_not(text, lang, expected):
    assert counted(text, lang=lang) == expected


def test_the_users_stopwords_hold_in_capitals_too():
    assert counted("the NHS said", rules=Rules(("nhs",))) == "said"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@ada @bob@town.example, @cy: thanks @dee", "thanks @dee"),
        ("RT @ada: @bob thanks", "thanks"),
        ("  @ada\n@bob", ""),
        (".@ada resigned", "@ada resigned"),
        ("@ada's goal", "@ada goal"),
        ("<@!1234> thanks", "thanks"),
    ],
)
def test_handles_that_open_a_reply_are_no_keywords(text, expected):
    assert counted(text) == expected


@pytest.mark.parametrize(
    "link",
    [
        *["shop.co.uk", "laden.de", "my-name.bsky.social", "tube.tv?v=abc123", "BIT.LY/3x", "WWW.Example.ORG"],
        *["example.org:8080/x", "first.last@example.org", "bücher.de", "пример.рф", "ftp://files.example/a_b"],
        *["https://example.org/wiki/Москва", "https://social.example/@ada/1", "asp.net"],
    ],
)
def test_an_address_is_a_link_to_every_step(link):
    post = tokenised(f"storm warning ({link}), harbour closed", "storm warning harbour closed")
    assert spellings(post.tokens)[:4] == ["storm", "warning", "harbour", "closed"]
    assert not post.tokens.flags[2] & JOINED
    assert post.posts["copy"].to_list() == [False, True]
    assert plain_words(f"storm {link} warning") == "storm warning"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<p>big<br/>storm <a href="https://a.example/t" class="tag">#<span>Oslo</span></a></p>', "big storm #Oslo"),
        ('<style>p {color: red}</style><!-- note --><p>storm</p><a href="https://cut', "storm"),
        ("&lt;p class=&quot;x&quot;&gt;storm&lt;/p&gt;", "storm"),
        ("storm <3 <your name> x<y", "storm name"),
        ("_big_ __storm__ ~~gone~~ `code` ||end|| [harbour](https://a.example/x)", "big storm gone code end harbour"),
        ("see @_ada_ #_x_ snake_case_name ____", "see @_ada_ #_x_ snake_case_name"),
        (":fire: big:party_cat: :+1::wave: <:pog:1122> <a:spin:33> storm", "big storm"),
        ("12:30:45 Live:Oslo:storm std::chrono::hours", "12:30:45 Live Oslo storm std chrono hours"),
        ("caf<U+00E9> <U+0001F602><U+FE0F> <U+D83D><U+DE02> <ed><a0><bd> <f0><U+009F><U+0098>", "café"),
        ("> their words\n&gt;more words\n\nmy reply", "reply"),
        ("<blockquote><p>their</p><p>words</p></blockquote><p>reply</p>", "reply"),
        ("> storm hits\nhttps://a.example/x", "storm hits"),
        (
            "<!here> storm <#C024BE7LR|harbour> <#C024BE7LR|> <@U012AB|mira> <!subteam^S1|@ops>",
            "storm #harbour @U012AB @ops",
        ),
        ("storm <#123456789012345678> <t:1709294400:R> </ban:123456789> <mailto:a@b.co|a@b.co>", "storm ban"),
        ("![gif](giphy|abc123XYZ|downsized) storm ![img](emote|t5_2th52|4271) snake\\_case", "storm snake_case"),
        ("<![CDATA[storm]]>", "storm"),
        ("<![CDATA[<p>big storm</p>]]>", "big storm"),
        ("big_x000D_\nstorm", "big storm"),
        ("\u200f@ada storm", "storm"),
        ("\u2066@ada\u2069 storm \u2066@bo\u2069", "storm @bo"),
        (">_< ouch\n>50 hurt", "ouch 50 hurt"),
    ],
)
def test_markup_and_quoted_lines_are_not_words(text, expected):
    assert counted(text) == expected


def test_emphasis_does_not_break_a_phrase():
    assert all(tokenised("**Bank** of *_Ruritania_*").tokens.flags[1:] & JOINED)


def test_shown_text_is_what_a_reader_saw():
    assert shown_text("Marks &amp; Spencer &lt;b&gt; *a* <3") == "Marks & Spencer <b> *a* <3"
    assert shown_text("<p>one</p><blockquote>two<br>three</blockquote>") == "one\n> two\n> three"
    assert shown_text("a&#27;[2J<U+001B>") == "a[2J\ufffd"
    assert html_text(pl.Series(["<p>&amp;lt; <b>x</b></p>", None])).to_list() == ["&lt; x", None]
    assert plain_words(own("@ada # Big **news** :zap: (a.org)\n> quoted\nsays @bob")) == "Big news\nsays @bob"


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [("de", "Zähler", "Zahler"), ("es", "año", "ano"), ("vi", "bão", "báo"), ("vi", "đi", "di"), ("sv", "får", "fär")],
)
def test_an_accent_that_makes_another_word_is_kept_in_that_language_alone(lang, one, other):
    assert key(one, lang) != key(other, lang)
    assert key(one, lang) == key(one.upper(), lang)
    assert key(one, "en") == key(other, "fr")


def test_other_accents_are_ignored_across_languages():
    assert len({key(name, lang) for name in ["Agüero", "Aguero"] for lang in ["en", "es", "pt", "und"]}) == 1
    assert key("São", "es") == key("Sao", "en")
    assert key("Citroën", "de") == key("Citroen", "fr")


def test_a_kept_accent_may_be_typed_in_any_way():
    assert key("Za\u0308hler", "de") == key("Zäääähler", "de") == key("Zähler", "de")
    assert key("hòa", "vi") == key("hoà", "vi")


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("pt", "para Pará também tambem", "Pará"),
        ("fr", "mais maïs où", "maïs"),
        ("de", "über Uber für", "Uber"),
    ],
)
def test_an_added_accent_makes_no_stopword(lang, text, expected):
    assert counted(text, lang=lang) == expected


@pytest.mark.parametrize("lang", ["ca", "fr", "it", "nl", "tl", "ja", None])
def test_an_english_post_under_another_language_has_english_stopwords(lang):
    assert counted("Zorblat price target for Vontrex", lang=lang) == "Zorblat price target Vontrex"


def test_a_word_that_only_looks_english_still_counts():
    assert counted("but Giroud", lang="fr") == "but Giroud"
    assert counted("el once de la noche for", lang="es") == "once noche for"


def test_flags_say_what_a_token_is():
    flags = tokenised("a #b $C @d 2-0 5%").tokens.flags & (TAG | HANDLE | NUMBER)
    assert flags.tolist() == [0, TAG, TAG, HANDLE, NUMBER, NUMBER]


def test_a_tag_gives_its_word_and_its_parts():
    post = tokenised("x #PrayForOslo $ZORB", "#BBCNews2030 #Köln_Süd", lang=["en", "de"])
    parts = tag_parts(post.tokens, post.posts["language"].to_numpy())
    expected = [(1, "PrayForOslo", True), (1, "pray", False), (1, "oslo", False), (2, "zorb", True)]
    expected += [(3, "BBCNews2030", True), (3, "bbc", False), (3, "news", False), (3, "2030", False)]
    expected += [(4, "Köln_Süd", True), (4, "Köln", False), (4, "Süd", False)]
    assert list(zip(*parts, strict=True)) == [(token, key(word, "de"), whole) for token, word, whole in expected]


PIECES = [*"#@$.:/-_+% \n>*&<'ａé日・ß", "RT @", "www", "com", "://", "a", "A", "US", "5", "<p>", "&amp;", "net", "ж"]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=5))
def test_a_post_is_read_in_a_batch_as_it_is_alone(texts):
    def read(some):
        post = tokenised(*some, lang="de")
        tokens = zip(spellings(post.tokens), post.tokens.keys, post.tokens.flags, strict=True)
        return list(tokens), post.posts["fingerprint"].to_list()

    alone = [read([text]) for text in texts]
    assert read(texts) == tuple([item for each in alone for item in each[part]] for part in (0, 1))
    assert all(isinstance(plain_words(own(text)), str) for text in texts)
