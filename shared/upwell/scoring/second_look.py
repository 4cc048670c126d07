"""Looks up the shards' candidates in the posts. A shard knows a keyword only as a key and a count."""

import os
from collections.abc import Sequence

import numpy as np
import polars as pl

from upwell.compiled import Array, kernel, values
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.text.keywords import LONGEST_PHRASE, keyword_of, post_keywords, scratch_for, spell
from upwell.text.tokenised_span import TokenisedPosts
from upwell.text.tokens import STOP, Tokens

# Some of a span's posts, and for each whether the story engine found it to be no voice.
Part = tuple[TokenisedPosts, Array]

# A keyword's spelling is chosen among so many of its first uses in a window.
USES_SPELLED = 250


def look_up(candidates: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    """The candidates that the posts use, with three more columns.

    `spelling` is the commonest, `words` has the keys of its words that are no stopwords, and `discounted` is the
    number of its voices that it loses without the discounted posts.
    """
    windows = np.unique(candidates["window"].to_numpy())
    wanted, index, numbers = _index(values(candidates["window"]), values(candidates["entry"]))
    rows = candidates.with_columns(number=numbers)
    rows = rows.join(_described(_first_uses(parts, windows, wanted, index)), "number")
    if (uses := _uses_by_discounted_voices(parts, wanted, index)) is None:
        return rows.with_columns(discounted=pl.lit(0, pl.Int64))
    return rows.join(_voices_lost(uses), ["number", "language"], "left").with_columns(pl.col("discounted").fill_null(0))


def _first_uses(parts: Sequence[Part], windows: Array, wanted: Array, index: Array) -> pl.DataFrame:
    """A row a use: the keyword's number, its spelling there, and the keys of three of its words."""
    allowance, found = np.full(len(wanted), USES_SPELLED), []
    for tokenised, _ in parts:
        own, tokens = np.flatnonzero(np.isin(tokenised.windows, windows, assume_unique=True)), tokenised.tokens
        stretches = tokenised.windows[own], tokenised.firsts[own], tokenised.firsts[own + 1]
        numbers, _, extents = _find(tokens, *stretches, wanted, index, allowance)
        if len(numbers) or not found:
            first, last = extents.T
            middle = np.where(tokens.flags[(first + last) // 2] & STOP, first, (first + last) // 2)
            words = {"first": tokens.keys[first], "middle": tokens.keys[middle], "last": tokens.keys[last]}
            found.append(pl.DataFrame({"number": numbers.copy(), "spelling": spell(tokens, extents), **words}))
    return pl.concat(found)


def _uses_by_discounted_voices(parts: Sequence[Part], wanted: Array, index: Array) -> pl.DataFrame | None:
    """A row a use, in any post of a voice that has a discounted post. No other voice's count can change."""
    if not any(discounted.any() for _, discounted in parts):
        return None
    posts = pl.concat(tokenised.posts["window", "voice", "language", "copy"] for tokenised, _ in parts)
    discounted = pl.Series("discounted", np.concatenate([discounted for _, discounted in parts]))
    voices = posts["voice"].filter(discounted & ~posts["copy"])
    chosen = np.flatnonzero((posts["voice"].is_in(voices.implode()) & ~posts["copy"]).to_numpy())
    windows, unlimited = posts["window"].gather(chosen).to_numpy(), np.full(len(wanted), np.iinfo(np.int64).max)
    numbers, users, start = [], [], 0
    for tokenised, _ in parts:
        own = slice(*chosen.searchsorted([start, start + len(tokenised.posts)]))
        stretches = windows[own].copy(), chosen[own] - start, chosen[own] - start + 1
        own_numbers, own_users, _ = _find(tokenised.tokens, *stretches, wanted, index, unlimited)
        numbers.append(own_numbers.copy())
        users.append(own_users + start)
        start += len(tokenised.posts)
    uses = posts.select("voice", "language", discounted)[np.concatenate(users)]
    return uses.with_columns(number=np.concatenate(numbers))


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


def _voices_lost(uses: pl.DataFrame) -> pl.DataFrame:
    """By keyword and list. A voice counts in the language of its first use, so one list may gain what another loses."""
    before = uses.unique(["number", "voice"], keep="first").with_columns(lost=1)
    after = uses.filter(~pl.col("discounted")).unique(["number", "voice"], keep="first").with_columns(lost=-1)
    changes = pl.concat([before, after]).cast({"language": pl.UInt64, "lost": pl.Int64})
    in_lists = pl.concat([changes, changes.with_columns(language=pl.lit(ANY_LANGUAGE, pl.UInt64))])
    return in_lists.group_by("number", "language").agg(discounted=pl.sum("lost"))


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
    tokens: Tokens, windows: Array, starts: Array, ends: Array, wanted: Array, index: Array, allowance: Array
) -> tuple[Array, Array, Array]:
    """Searches the posts `starts[w]` up to `ends[w]` for the candidates of `windows[w]`, as `_index` gave them.

    Returns a row a use, in post order: the keyword's number, the post, and the first and last token. Each use
    lowers the keyword's `allowance`, and at 0 it is found no more.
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
                if number >= 0 and allowance[number]:
                    allowance[number] -= 1
                    numbers[size], posts[size] = number, post
                    found[size, 0], found[size, 1] = extents[row, 0], extents[row, 1]
                    size += 1
    return numbers[:size], posts[:size], found[:size]
