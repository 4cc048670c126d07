"""A post's text as people should read it."""

import re

import numpy as np
import polars as pl

from upwell.compiled import frozen
from upwell.text.markup import decoded, has_html, without_tags
from upwell.text.stretches import MENTION, stretches_of

# Markdown's headings, and the brackets that a link stood in.
_LEFT_OVER = re.compile(r"^ *#{1,6} |\( *\)|\[ *\]|< *>", re.MULTILINE)


def shown_text(text: str) -> str:
    """The whole post, with HTML stripped and entities decoded. It is plain text, so a page must still escape it.

    >>> shown_text("<p>Marks &amp; Spencer</p>")
    'Marks & Spencer'
    """
    return decoded(without_tags(pl.Series([text])).item() if has_html(text) else text)


def plain_words(own: str) -> str:
    """A post's `own_words`, without links, opening handles or emoji codes. Lines are kept.

    >>> plain_words("RT @desk: Power is out :zap: in Elmwick, says @grid https://example.org/1")
    'Power is out in Elmwick, says @grid'
    """
    data = own.encode()
    kept, at = [], 0
    for start, end, kind in stretches_of(np.frombuffer(data, np.uint8), frozen(np.array([0, len(data)]))).tolist():
        if kind != MENTION:
            kept.append(data[at:start])
            at = end
    lines = _LEFT_OVER.sub("", b" ".join(kept).decode()).splitlines()
    return "\n".join([" ".join(words) for words in map(str.split, lines) if words])
