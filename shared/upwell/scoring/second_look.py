"""Looks up the shards' candidates in the posts. A shard knows a keyword only as a key and a count."""

import os
from collections.abc import Sequence

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, kernel, values
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.text.keywords import LONGEST_PHRASE, keyword_of, post_keywords, scratch_for, spell
from upwell.text.tokenised_span import TokenisedPosts
from upwell.text.tokens import STOP, Tokens

# Some of a span's posts, and for each whether the story engine found it to be no voice.
Part = tuple[TokenisedPosts, Array]


def look_up(candidates: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    """The candidates that the posts use, with three more columns.

    `spelling` is the commonest, `words` has the keys of its words that are no stopwords, and `undiscounted` is the
    voices that are left without the discounted posts, or null if none of those uses it.
    """
    windows = frozen(np.unique(candidates["window"].to_numpy()))
    wanted, index, numbers = _index(values(candidates["window"]), values(candidates["entry"]))
    recount = any(discounted.any() for _, discounted in parts)
    found = [_uses(part, *_find(part[0].tokens, *_bounds(part[0], windows), wanted, index), recount) for part in parts]
    uses = pl.concat(found, rechunk=False)
    rows = candidates.with_columns(number=numbers).join(_described(uses), "number")
    if not recount:
        return rows.with_columns(undiscounted=pl.lit(None, pl.Int64))
    return rows.join(_undiscounted(uses), ["number", "language"], "left").with_columns(
        undiscounted=pl.when(pl.col("number").is_in(uses.filter("discounted")["number"].implode())).then(
            pl.col("undiscounted").fill_null(0)
        )
    )


def _bounds(posts: TokenisedPosts, wanted: Array) -> tuple[Array, Array, Array]:
    """The wanted windows that have some of these posts, and where the posts of each begin and end."""
    own = np.flatnonzero(np.isin(posts.windows, wanted, assume_unique=True))
    return posts.windows[own], posts.firsts[own], posts.firsts[own + 1]


def _uses(part: Part, numbers: Array, posts: Array, extents: Array, recount: bool) -> pl.DataFrame:
    """A row a use of a candidate."""
    tokenised, discounted = part
    tokens, (first, last) = tokenised.tokens, extents.T
    middle = np.where(tokens.flags[(first + last) // 2] & STOP, first, (first + last) // 2)
    words = {name: tokens.keys[token] for name, token in {"first": first, "middle": middle, "last": last}.items()}
    uses = pl.DataFrame({"number": numbers.copy(), "spelling": spell(tokens, extents), **words})
    if recount:
        about = tokenised.posts.select("voice", "language", "copy")[posts]
        return uses.hstack(about).with_columns(discounted=pl.Series(discounted[posts]) & ~about["copy"])
    return uses


def _described(uses: pl.DataFrame) -> pl.DataFrame:
    """Each keyword's commonest spelling, and the words of that. Of equally common ones, the first by code point."""
    spellings = uses.group_by("number", "spelling").agg(pl.len(), pl.first("first", "middle", "last"))
    spellings = spellings.sort("number", "len", "spelling", descending=[False, True, False])
    commonest = spellings.filter(pl.col("number").is_first_distinct())
    shown = commonest["spelling"]
    if len(korean := shown.str.contains("[가-힣]$").arg_true()):
        variants = spellings.group_by("number", maintain_order=True).agg("spelling")["spelling"].gather(korean)
        shown = shown.scatter(korean, [_without_particle(each) for each in variants.to_list()])
    return commonest.select("number", spelling=shown, words=pl.concat_list("first", "middle", "last"))


def _without_particle(variants: list[str]) -> str:
    """What the variants of the last word share is the word without its particles."""
    head, space, _ = variants[0].rpartition(" ")
    shared = os.path.commonprefix([variant.rpartition(" ")[2] for variant in variants])  # noqa: RUF071
    return head + space + shared if len(shared) >= 2 else variants[0]


def _undiscounted(uses: pl.DataFrame) -> pl.DataFrame:
    """Voices by keyword and list. As in the packer, a voice counts in the language of its first use."""
    voices = uses.filter(~pl.col("copy"), ~pl.col("discounted")).unique(["number", "voice"], keep="first")
    in_lists = pl.concat([voices, voices.with_columns(language=pl.lit(ANY_LANGUAGE, voices["language"].dtype))])
    counts = in_lists.group_by("number", "language").len("undiscounted")
    return counts.cast({"language": pl.UInt64, "undiscounted": pl.Int64})


@kernel
def _index(windows: Array, entries: Array) -> tuple[Array, Array, Array]:
    """Takes each candidate's window and entry. Returns a hash of each, a table of the hashes, and each one's number.

    The hash leaves out the language, so a keyword has one number in all the lists of a window.
    """
    wanted, numbers = np.empty(len(entries), np.uint64), np.empty(len(entries), np.int32)
    for row in range(len(entries)):
        wanted[row] = keyword_of(entries[row]) ^ mix(windows[row], 1)
    index = index_of(wanted)
    for row in range(len(wanted)):
        numbers[row] = find(index, wanted, wanted[row])
    return wanted, index, numbers


@kernel
def _find(
    tokens: Tokens, windows: Array, starts: Array, ends: Array, wanted: Array, index: Array
) -> tuple[Array, Array, Array]:
    """Searches the posts `starts[w]` up to `ends[w]` for the candidates of `windows[w]`, as `_index` gave them.

    Returns a row a use, in post order: the keyword's number, the post, and the first and last token.
    """
    room = LONGEST_PHRASE * len(tokens.keys)  # Only the pages in use cost memory.
    numbers, posts, found = np.empty(room, np.int32), np.empty(room, np.int64), np.empty((room, 2), np.int64)
    keys, extents = scratch_for(tokens)
    size = 0
    for place, window in enumerate(windows):
        salt = mix(window, 1)
        for post in range(starts[place], ends[place]):
            for row in range(post_keywords(tokens, post, keys, extents)):
                number = find(index, wanted, keys[row] ^ salt)
                if number >= 0:
                    numbers[size], posts[size] = number, post
                    found[size, 0], found[size, 1] = extents[row, 0], extents[row, 1]
                    size += 1
    return numbers[:size], posts[:size], found[:size]
