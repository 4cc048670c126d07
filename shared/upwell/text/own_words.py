"""What the author of each post wrote, without markup."""

import re
import unicodedata
from functools import partial
from string import ascii_letters

import polars as pl

from upwell.text.hints import ANY_BYTE, byte_pairs, where_hinted
from upwell.text.markdown import without_markdown, without_quotes
from upwell.text.markup import decoded, has_html, without_tags
from upwell.text.rewriting import one_by_one

_LETTERS = ascii_letters.encode()
# Every kind of markup has one of these pairs of bytes.
_HINTS = byte_pairs(
    (b"<", _LETTERS + b"/:@#!89"),
    (b"_", b"x"),
    (b"\\", b"_"),
    (b"&", _LETTERS + b"#"),
    (b"\n \t", b">"),
    (b"*`", _LETTERS + ANY_BYTE[0x80:] + b'0123456789_#@$"['),
    (b"\n \t([\"'", b"_"),
    (b"~", b"~"),
    (b"|", b"|"),
    (b"]", b"("),
    (b"\xcc\xcd", ANY_BYTE),  # An accent that is written as a character of its own.
    (b"\xe2", b"\x81"),
    (b"\x80", b"\x8e\x8f\xaa\xab\xac"),  # These two are in the marks of direction.
)
# X puts these around handles and tags. They would hide the opening of a reply.
_DIRECTION = re.compile("[\u200e\u200f\u202a-\u202c\u2066-\u2069]")


def own_words(texts: pl.Series, with_quotes: bool = False) -> pl.Series:
    """Texts without HTML, Markdown and quoted lines, and with each accent joined to its letter."""
    rewrite = one_by_one(partial(_rewritten, with_quotes=with_quotes))
    return where_hinted(texts, _HINTS, lambda some: rewrite(without_tags(some)))


def _rewritten(text: str, with_quotes: bool) -> str:
    text = decoded(text)
    if has_html(text):  # A feed may escape a whole post.
        text = decoded(without_tags(pl.Series([text])).item())
    text = without_markdown(unicodedata.normalize("NFC", _DIRECTION.sub("", text)))
    return text if with_quotes else without_quotes(text)
