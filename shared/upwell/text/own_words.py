"""What the author of each post wrote, without markup."""

import unicodedata
from string import ascii_letters

import polars as pl

from upwell.text.hints import ANY_BYTE, byte_pairs, where_hinted
from upwell.text.markdown import without_markdown, without_quotes
from upwell.text.markup import decoded, has_html, without_tags
from upwell.text.rewriting import one_by_one

_LETTERS = ascii_letters.encode()
# Every kind of markup has one of these pairs of bytes.
_HINTS = byte_pairs(
    (b"<", _LETTERS + b"/:@89"),
    (b"&", _LETTERS + b"#"),
    (b"\n \t", b">"),
    (b"*`", _LETTERS + ANY_BYTE[0x80:] + b'0123456789_#@$"['),
    (b"\n \t([\"'", b"_"),
    (b"~", b"~"),
    (b"|", b"|"),
    (b"]", b"("),
    (b"\xcc\xcd", ANY_BYTE),  # An accent that is written as a character of its own.
)


def own_words(texts: pl.Series, with_quotes: bool = False) -> pl.Series:
    """Texts without HTML, Markdown and quoted lines, and with each accent joined to its letter."""

    def rewrite(text: str) -> str:
        text = decoded(text)
        if has_html(text):  # A feed may escape a whole post.
            text = decoded(without_tags(pl.Series([text])).item())
        text = without_markdown(unicodedata.normalize("NFC", text))
        return text if with_quotes else without_quotes(text)

    return where_hinted(texts, _HINTS, lambda some: one_by_one(rewrite)(without_tags(some)))
