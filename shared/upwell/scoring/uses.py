"""Finds where a span's posts use the keywords that the shards proposed, and how they spell them."""

import os
from dataclasses import dataclass

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel, values
from upwell.compiled.hashing import find, index_of, mix
from upwell.text.keywords import keyword_of, post_keywords, scratch_for, spell
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import Tokens


@dataclass(frozen=True)
class Uses:
    """One row a use, in post order. A keyword's number is shared by the candidates that differ only in language."""

    number_of_candidate: Array
    numbers: Array
    posts: Array
    extents: Array  # The first and last token.


def find_uses(tokenised: TokenisedSpan, candidates: pl.DataFrame) -> Uses:
    wanted = values(candidates["window"]), values(candidates["entry"])
    return Uses(*_find(tokenised.tokens, tokenised.windows, tokenised.firsts, *wanted))


def commonest_spellings(tokenised: TokenisedSpan, uses: Uses) -> pl.Series:
    """For each candidate. Of equally common spellings, the first in code point order."""
    spellings = (
        pl.DataFrame({"number": uses.numbers, "keyword": spell(tokenised.tokens, uses.extents)})
        .lazy()
        .group_by("number", "keyword")
        .len()
        .sort("number", "len", "keyword", descending=[False, True, False])
        .collect()
    )
    commonest = spellings.filter(pl.col("number").is_first_distinct())
    keywords = commonest["keyword"]
    korean = keywords.str.contains("[가-힣]$").arg_true()
    if len(korean):
        variants = spellings.group_by("number", maintain_order=True).agg("keyword")["keyword"].gather(korean)
        keywords = keywords.scatter(korean, [_without_particle(each) for each in variants.to_list()])
    return keywords.gather(np.searchsorted(commonest["number"].to_numpy(), uses.number_of_candidate))


def _without_particle(variants: list[str]) -> str:
    """What the variants of the last word share is the word without its particles."""
    head, space, _ = variants[0].rpartition(" ")
    shared = os.path.commonprefix([variant.rpartition(" ")[2] for variant in variants])  # noqa: RUF071
    return head + space + shared if len(shared) >= 2 else variants[0]


@kernel
def _find(
    tokens: Tokens, windows: Array, post_firsts: Array, wanted_windows: Array, entries: Array
) -> tuple[Array, Array, Array, Array]:
    wanted = np.empty(len(entries), np.uint64)
    for row in range(len(entries)):
        wanted[row] = keyword_of(entries[row]) ^ mix(wanted_windows[row], 1)
    index = index_of(wanted)
    number_of_candidate = np.empty(len(wanted), np.int32)
    for row in range(len(wanted)):
        number_of_candidate[row] = find(index, wanted, wanted[row])

    room = 3 * len(tokens.keys)  # Only the pages in use cost memory.
    numbers, posts, found = np.empty(room, np.int32), np.empty(room, np.int64), np.empty((room, 2), np.int64)
    keys, extents = scratch_for(tokens)
    size = 0
    for place, window in enumerate(windows):
        if np.searchsorted(wanted_windows, window) == np.searchsorted(wanted_windows, window + 1):
            continue
        salt = mix(window, 1)
        for post in range(post_firsts[place], post_firsts[place + 1]):
            for row in range(post_keywords(tokens, post, keys, extents)):
                number = find(index, wanted, keys[row] ^ salt)
                if number >= 0:
                    numbers[size], posts[size] = number, post
                    found[size, 0], found[size, 1] = extents[row, 0], extents[row, 1]
                    size += 1
    return number_of_candidate, numbers[:size], posts[:size], found[:size]
