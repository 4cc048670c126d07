import sys

import polars as pl
import pytest

from upwell.model.errors import UpwellError
from upwell.model.language_codes import CODES
from upwell.settings.detection import Filtering
from upwell.text import languages as module
from upwell.text.copies import bare_texts
from upwell.text.languages import UNWANTED, languages_of

ENGLISH = "The bridge across the river has been closed since early this morning"
SPANISH = "El puente sobre el río está cerrado desde primera hora de la mañana"
INDONESIAN = "Jembatan di atas sungai itu sudah ditutup sejak pagi tadi karena banjir"


def languages(posts, *wanted, detector="eld"):
    if detector == "eld":
        pytest.importorskip("eldc")
    texts, tags = (pl.Series(column, dtype=pl.String) for column in zip(*posts, strict=True))
    found = languages_of(tags, bare_texts(texts), Filtering(wanted, detector))
    return [None if number == UNWANTED else CODES[number] for number in found]


@pytest.mark.parametrize("detector", ["eld", "langdetect"])
def test_a_tag_is_trusted_and_the_rest_is_detected(detector):
    posts = [(ENGLISH, "pt-BR"), (ENGLISH, None), (SPANISH, "und"), ("ok @someone https://example.org/long-link", None)]
    assert languages(posts, detector=detector) == ["pt", "en", "es", "und"]
    assert languages(posts, "en", detector=detector) == [None, "en", None, "und"]


def test_plain_english_needs_no_detector_unless_posts_may_be_dropped(monkeypatch):
    asked = []
    monkeypatch.setattr(module, "_detect", lambda texts, _: asked.extend(texts) or 0)
    plain, others = (
        ["THE bridge and its gates", ENGLISH],
        ["El puente está cerrado", "Mira the Batman esta noche", "bathe thereby andante"],
    )
    assert languages([(text, None) for text in plain + others]) == ["en"] * 2 + ["und"] * 3
    assert asked == others
    languages([(text, None) for text in plain], "en")
    assert asked == others + plain


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ("を初めて観ました。とても長い映画でしたが、感動しました", "ja"),
        ("сегодня вечером будем смотреть до самого утра, приходите", "ru"),
        ("c'est vraiment le meilleur film que j'ai jamais vu de ma vie", "fr"),
    ],
)
def test_an_english_title_does_not_make_a_post_english(rest, code):
    assert languages([(f"Gone with the Wind {rest}", None)]) == [code]


def test_a_doubtful_post_is_kept():
    assert None not in languages([("I'm at Çamlıca Kulesi (Üsküdar, İstanbul)", None), ("#tbt #yolo", None)], "en")


def test_a_language_that_the_detector_files_under_another_name_is_kept():
    assert languages([(INDONESIAN, None), (INDONESIAN, "in"), (ENGLISH, None)], "id") == ["id", "id", None]


def test_a_missing_detector_is_named_with_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "eldc", None)
    module._eld.cache_clear()
    assert languages([(SPANISH, None)], "es", detector="langdetect") == ["es"]
    with pytest.raises(UpwellError, match="--detector langdetect"):
        languages_of(pl.Series([None], dtype=pl.String), bare_texts(pl.Series([SPANISH])), Filtering((), "eld"))
