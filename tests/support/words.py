"""Posts as the pipeline reads them, for the tests of the text steps."""

import numpy as np
import polars as pl

from upwell.model.posts import as_posts
from upwell.model.rules import Rules
from upwell.model.spans import Piece
from upwell.settings.detection import Filtering
from upwell.stages.filter import Filter
from upwell.text.keywords import spell
from upwell.text.prepare import unprepared
from upwell.text.tokenised_span import tokenise_piece
from upwell.text.tokens import STOP, WEAK

NO_RULES = Rules()


def cleaned(*texts, rules=NO_RULES, **columns):
    """The filter's piece for posts of one window. A column is one value for all, or a list."""
    posts = as_posts(pl.DataFrame({"text": texts, "lang": "en"} | columns)).drop("action")
    posts = posts.with_columns(window=pl.lit(0, pl.Int64), place=pl.int_range(pl.len()))
    return Filter(Filtering()).clean(Piece(0, posts, rules=rules))


def tokenised(*texts, **more):
    return tokenise_piece(cleaned(*texts, **more))


def spellings(tokens):
    return spell(tokens, np.repeat(np.arange(len(tokens.keys)), 2).reshape(-1, 2)).to_list()


def counted(text, **more):
    """The words of a post that are keywords by themselves, joined by spaces."""
    tokens = tokenised(text, **more).tokens
    return " ".join(
        word for word, flags in zip(spellings(tokens), tokens.flags, strict=True) if not flags & (STOP | WEAK)
    )


def key(word, lang="en"):
    [only] = tokenised(word, lang=lang).tokens.keys
    return only


def own(text):
    return unprepared(*cleaned(text).posts["text", "prepared"].row(0))
