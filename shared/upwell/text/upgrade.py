"""Tells which keywords release 0.1 counted in another way, so that its stored counts are not trusted for them."""

import unicodedata
from functools import cache

import polars as pl

from upwell.text.stopwords import built_in_stopwords

_SIGNS = r"[$%+@·・･゠〜～〃־׳״་༌꙾]|\w#|\.\p{L}"
_ACCENTS = r"[\p{Latin}&&[^a-zA-Z]]|[\u0300-\u036f]"
_TAG_IN_TWO_SCRIPTS = (
    r"[#＃]\S*[0-9A-Za-z_０-９Ａ-ｚ][\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
)
_TAG_ENDING_IN_ANOTHER = (
    r"[#＃]\S*[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー][0-9A-Za-z_０-９Ａ-ｚ]"
)


def keyed_anew(spellings: pl.Series) -> pl.Series:
    """Whether each keyword may have had another key, or may have been a stopword. In doubt, it says yes.

    >>> keyed_anew(pl.Series(["Elmwick", "#Elmwick", "BBC", "$NOW", "the WHO", "Zähler"])).to_list()
    [False, False, False, True, True, True]
    """
    capitalised, unaccented = _former_stopwords()
    words = spellings.cast(pl.String).str.extract_all(r"[\w']+")
    was_stopword = pl.element().is_in(capitalised) | pl.element().str.to_lowercase().is_in(unaccented)
    respelled = spellings.cast(pl.String).str.contains(
        "|".join([_SIGNS, _ACCENTS, _TAG_IN_TWO_SCRIPTS, _TAG_ENDING_IN_ANOTHER])
    )
    return (respelled | words.list.eval(was_stopword).list.any()).fill_null(False)


@cache
def _former_stopwords() -> tuple[list[str], list[str]]:
    """Every stopword in capitals, and every accented one without its accents."""
    listed = {word for words in built_in_stopwords().values() for word in words}
    bare = {unicodedata.normalize("NFD", word.replace("ø", "o").replace("ł", "l")) for word in listed}
    return [word.upper() for word in listed], list({word.encode("ascii", "ignore").decode() for word in bare} - listed)
