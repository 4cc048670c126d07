"""Looks up the shards' candidates in the posts. A shard knows a keyword only as a key and a count."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from upwell.compiled import Array, frozen, kernel, values
from upwell.compiled.hashing import find, index_of, mix
from upwell.model.language_codes import ANY_LANGUAGE
from upwell.text.keywords import LANGUAGE_BITS, LONGEST_PHRASE, post_keywords, scratch_for
from upwell.text.packed import PackedPosts
from upwell.text.tokenised_span import TokenisedPosts
from upwell.text.tokens import STOP, Tokens

# Some of a span's posts, and for each whether the story engine found it to be no voice.
Part = tuple[TokenisedPosts | PackedPosts, Array]

# A keyword's spelling is chosen among so many of its first uses in a window.
USES_SPELLED = 250


def look_up(candidates: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    """The candidates that the posts use, with three more columns.

    `spelling` is the commonest, `words` has the keys of its words that are no stopwords, and `discounted` is the
    number of its voices that it loses without the discounted posts.
    """
    wanted = (candidates["entry"].to_numpy() & ~LANGUAGE_BITS) ^ _salts(values(candidates["window"]))
    wanted, numbers = np.unique(wanted, return_inverse=True)  # A keyword has one number in all the lists of a window.
    index, windows = index_of(wanted), np.unique(candidates["window"].to_numpy())
    # The search goes through all the posts while a window's readers wait, so two threads share it.
    middle = (len(parts) + 1) // 2
    with ThreadPoolExecutor(1) as beside:
        later = beside.submit(_first_uses, parts[middle:], windows, wanted, index)
        uses = pl.concat(_first_uses(parts[:middle], windows, wanted, index) + later.result())
    if len(parts) > 1:
        uses = uses.filter(pl.int_range(pl.len()).over("number") < USES_SPELLED)
    rows = candidates.with_columns(number=numbers).join(_described(uses), "number")
    if not any(discounted.any() for _, discounted in parts):
        return rows.with_columns(discounted=pl.lit(0, pl.Int64))
    lost = _voices_lost(parts, wanted, index)
    return rows.join(lost, ["number", "language"], "left").with_columns(pl.col("discounted").fill_null(0))


def _first_uses(parts: Sequence[Part], windows: Array, wanted: Array, index: Array) -> list[pl.DataFrame]:
    """A row a use: the keyword's number, its spelling there, and the keys of three of its words."""
    allowance, found = np.full(len(wanted), USES_SPELLED), list[pl.DataFrame]()
    for tokenised, _ in parts:
        own, tokens = np.flatnonzero(np.isin(tokenised.windows, windows, assume_unique=True)), tokenised.tokens
        stretches = _salts(frozen(tokenised.windows[own])), tokenised.firsts[own], tokenised.firsts[own + 1]
        numbers, _, extents = _find(tokens, *stretches, wanted, index, allowance)
        if len(numbers) or not found:
            first, last = extents.T
            middle = np.where(tokens.flags[(first + last) // 2] & STOP, first, (first + last) // 2)
            words = {"first": tokens.keys[first], "middle": tokens.keys[middle], "last": tokens.keys[last]}
            found.append(pl.DataFrame({"number": numbers.copy(), "spelling": tokenised.spell(extents), **words}))
    return found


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


def _voices_lost(parts: Sequence[Part], wanted: Array, index: Array) -> pl.DataFrame:
    """By keyword and list: the voices that used the keyword in a discounted post, less those that did in another too.

    A voice counts in the language of its first use, so one list may gain what another loses.
    """
    posts = pl.concat(tokenised.posts["window", "voice", "language", "copy"] for tokenised, _ in parts)
    windows, voices, languages, copies = map(values, posts)
    discounted = np.concatenate([discounted for _, discounted in parts])
    suspect = np.flatnonzero(discounted & ~copies)
    numbers, users = _search(parts, suspect, _salts(frozen(windows[suspect])), wanted, index, sys.maxsize)

    # Each pair of a keyword and a voice is then sought once more, among the other posts of those voices.
    pairs, first = np.unique(wanted[numbers] ^ voices[users], return_index=True)
    numbers, users = numbers[first], users[first]
    others = np.flatnonzero(posts["voice"].is_in(pl.Series(voices[users]).implode()).to_numpy() & ~discounted & ~copies)
    kept, keepers = _search(parts, others, _salts(frozen(windows[others])) ^ voices[others], pairs, index_of(pairs), 1)
    users[kept] = np.minimum(users[kept], keepers)

    changes = pl.DataFrame(
        {
            "number": np.concatenate([numbers, numbers[kept]]),
            "language": languages[np.concatenate([users, keepers])].astype(np.uint64),
            "lost": np.repeat([1, -1], [len(numbers), len(kept)]),
        }
    )
    in_lists = pl.concat([changes, changes.with_columns(language=pl.lit(ANY_LANGUAGE, pl.UInt64))])
    return in_lists.group_by("number", "language").agg(discounted=pl.sum("lost"))


def _search(
    parts: Sequence[Part], posts: Array, salts: Array, wanted: Array, index: Array, most: int
) -> tuple[Array, Array]:
    """`_find` for single posts, counted through the parts. Returns the number and post of up to `most` uses of each."""
    allowance, numbers, users, start = np.full(len(wanted), most), [], [], 0
    for tokenised, _ in parts:
        own = slice(*posts.searchsorted([start, start + len(tokenised.posts)]))
        tokens, rows = tokenised.tokens_at(posts[own] - start), np.arange(own.stop - own.start)
        found = _find(tokens, salts[own], rows, rows + 1, wanted, index, allowance)
        numbers.append(found[0].copy())
        users.append(posts[own][found[1]])
        start += len(tokenised.posts)
    return np.concatenate(numbers), np.concatenate(users)


@kernel
def _salts(windows: Array) -> Array:
    """A hash of each window. A keyword's key with its window's salt laid over it stands for it in that window alone."""
    salts = np.empty(len(windows), np.uint64)
    for row, window in enumerate(windows):
        salts[row] = mix(window, 1)
    return salts


@kernel
def _find(
    tokens: Tokens, salts: Array, starts: Array, ends: Array, wanted: Array, index: Array, allowance: Array
) -> tuple[Array, Array, Array]:
    """Searches the posts `starts[s]` up to `ends[s]` for keywords whose keys, with `salts[s]`, are among the `wanted`.

    Returns a row a use, in post order: its number in `wanted`, the post, and the first and last token. Each use lowers
    that number's `allowance`, and at 0 it is found no more. `index` is the `index_of` the wanted.
    """
    room = LONGEST_PHRASE * len(tokens.keys)  # Only the pages in use cost memory.
    numbers, posts, found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty((room, 2), np.int64)
    keys, extents = scratch_for(tokens)
    size = 0
    for place, salt in enumerate(salts):
        for post in range(starts[place], ends[place]):
            for row in range(post_keywords(tokens, post, keys, extents)):
                number = find(index, wanted, keys[row] ^ salt)
                if number >= 0 and allowance[number]:
                    allowance[number] -= 1
                    numbers[size], posts[size] = number, post
                    found[size, 0], found[size, 1] = extents[row, 0], extents[row, 1]
                    size += 1
    return numbers[:size], posts[:size], found[:size]
