"""The term that a user asks about, read as the pipeline reads posts."""

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, kernel
from upwell.model.errors import UpwellError
from upwell.model.language_codes import CODES, NUMBERS
from upwell.model.rules import Rules
from upwell.text.keywords import LONGEST_PHRASE, post_keywords, scratch_for
from upwell.text.marking import mark
from upwell.text.tokens import BLOCKED, JOINED, STOP, WEAK, Tokens
from upwell.text.words import tokens_of, word_keys


class Term:
    """`variants` has the keys of its words, by its own key. Languages differ in which accents make another word."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = word_keys([text])[0]
        if not self.words:
            raise UpwellError(f"{text!r} has no word in it; links, signs and emoji are never keywords")
        if len(self.words) > LONGEST_PHRASE:
            raise UpwellError(f"a keyword has at most {LONGEST_PHRASE} words, and {text!r} has {len(self.words)}")
        tokens = tokens_of(pl.Series([text] * len(CODES)))
        mark(tokens, frozen(np.arange(len(CODES), dtype=np.int16)), Rules())
        tokens.flags[:] = JOINED
        words = tokens.keys.reshape(len(CODES), -1).tolist()
        self.variants: dict[int, list[int]] = dict(zip(_whole_keys(tokens).tolist(), words, strict=True))

    def uses(self, tokens: Tokens) -> pl.DataFrame:
        """A row for each place where its words stand together, with the `post`, the variant's `key`, and two flags.

        `blocked` and `stopword` say that the words are no keyword in that post.
        """
        found = []
        for key, words in self.variants.items():
            first = np.flatnonzero(tokens.keys[: max(len(tokens.keys) - len(words) + 1, 0)] == words[0])
            for offset, word in enumerate(words[1:], 1):
                first = first[(tokens.keys[first + offset] == word) & (tokens.flags[first + offset] & JOINED != 0)]
            blocked, stopword = _barred(tokens.flags[first[:, None] + np.arange(len(words))])
            post = tokens.firsts.searchsorted(first, "right") - 1
            keys = np.full(len(post), key, np.uint64)
            found.append(pl.DataFrame({"post": post, "key": keys, "blocked": blocked, "stopword": stopword}))
        return pl.concat(found)

    def barred_in_english(self, rules: Rules) -> tuple[bool, bool]:
        """Whether it is blocked, and whether it is a stopword, inside an ordinary English sentence."""
        tokens = tokens_of(pl.Series([f"{self.text} matters here"]))
        mark(tokens, frozen(np.array([NUMBERS["en"]], np.int16)), rules)
        blocked, stopword = _barred(tokens.flags[None, : len(self.words)])
        return bool(blocked[0]), bool(stopword[0])


def _barred(flags: Array) -> tuple[Array, Array]:
    """Takes a row of token flags for each use. Returns whether each is blocked, and whether a stopword bars it."""
    weak_alone = WEAK if flags.shape[1] == 1 else 0
    return np.bitwise_or.reduce(flags, axis=1) & BLOCKED != 0, (flags[:, 0] | flags[:, -1]) & (STOP | weak_alone) != 0


@kernel
def _whole_keys(tokens: Tokens) -> Array:
    """For each post, all of whose tokens make one keyword, that keyword's key."""
    whole = np.empty(len(tokens.firsts) - 1, np.uint64)
    keys, extents = scratch_for(tokens)
    for post in range(len(whole)):
        post_keywords(tokens, post, keys, extents)
        whole[post] = keys[tokens.firsts[post + 1] - tokens.firsts[post] - 1]
    return whole
