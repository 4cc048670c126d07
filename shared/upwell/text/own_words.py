"""What the author of each post wrote. A quick pass finds the few posts that may have markup, and only they change."""

from string import ascii_letters

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, kernel
from upwell.text.markdown import without_markdown, without_quotes
from upwell.text.markup import without_html

_ANY = bytes(range(256))
_LETTERS = ascii_letters.encode()
# Markup has one of these pairs of bytes. A text is read as if a line break came before it.
_HINTS = [
    (b"<", _LETTERS + b"/:@89"),
    (b"&", _LETTERS + b"#"),
    (b"\n \t", b">"),
    (b"*`", _LETTERS + _ANY[0x80:] + b'0123456789_#@$"['),
    (b"\n \t([\"'", b"_"),
    (b"~", b"~"),
    (b"|", b"|"),
    (b"]", b"("),
    (b"\xcc\xcd", _ANY),  # An accent that is written as a character of its own.
]
_IS_HINT = np.zeros((256, 256), np.bool_)
for _firsts, _seconds in _HINTS:
    _IS_HINT[np.ix_(list(_firsts), list(_seconds))] = True
_LINE_BREAK = ord("\n")


def own_words(texts: pl.Series, with_quotes: bool = False) -> pl.Series:
    """Texts without HTML, Markdown and quoted lines, and with each accent joined to its letter."""
    rows = _hinted(*buffers(texts), _IS_HINT.reshape(-1))
    if not len(rows):
        return texts
    some = without_html(without_html(texts.gather(rows)))  # Twice, since a feed may escape a post's HTML once more.
    rewritten = map(without_markdown, some.str.normalize("NFC").to_list())
    some = pl.Series(list(rewritten if with_quotes else map(without_quotes, rewritten)), dtype=pl.String)
    return texts.clone().scatter(rows, some)


@kernel
def _hinted(data: Array, offsets: Array, is_hint: Array) -> Array:
    """The numbers of the texts that have a pair of bytes for which `is_hint[256 * first + second]` is true."""
    rows, count = np.empty(len(offsets), np.int64), 0
    for text in range(len(offsets) - 1):
        previous, hinted = np.uint64(_LINE_BREAK), False
        for at in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            hinted |= is_hint[(previous << np.uint64(8)) | np.uint64(data[at])]
            previous = np.uint64(data[at])
        rows[count] = text
        count += hinted
    return rows[:count]
