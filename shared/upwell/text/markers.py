"""Words that say that something is news, and not what it is. Separate events share them."""

from functools import cache

from upwell.text.words import word_keys

_MARKERS = """
    breaking news new urgent alert update live watch video photo report reports developing exclusive latest omg wow
    urgente noticia noticias última último hora ahora alerta alerte eilmeldung plantão
    срочно عاجل خبر 速報 快讯 속보 ด่วน
"""


@cache
def marker_words() -> frozenset[int]:
    words = _MARKERS.split()
    return frozenset(
        keys[0] for keys in word_keys([*words, *(f"#{word}" for word in words), "#breakingnews"]) if len(keys) == 1
    )
