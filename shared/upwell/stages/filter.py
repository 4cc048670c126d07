"""The filter: finds each post's language and voice, marks copies, and drops unwanted languages."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, kernel, values
from upwell.compiled.hashing import add_if_new, hash_strings, mix, slots_for
from upwell.model.rules import Rules
from upwell.model.spans import Piece, split
from upwell.settings.detection import Filtering
from upwell.text.blocking import has_blocked_term
from upwell.text.copies import stripped
from upwell.text.languages import UNWANTED, languages_of
from upwell.text.own_words import own_words
from upwell.text.prepare import prepare


class Filter:
    """Serves one partition, whose pieces it must get in order: the first use of a text in a window is not a copy."""

    def __init__(self, filtering: Filtering) -> None:
        self._filtering = filtering
        self._seen = np.zeros(0, np.uint64)
        self._seen_posts = 0
        self.dropped: Counter[str] = Counter()

    def clean(self, piece: Piece) -> Piece:
        posts = piece.posts.rechunk()
        own = own_words(posts["text"])
        bare = stripped(own)
        languages = languages_of(posts["lang"], bare, piece.rules.adjustments.applied_to(self._filtering))
        wanted, bots = languages != UNWANTED, posts["bot"].fill_null(False).to_numpy()
        copies = self._copies(np.where(wanted & ~bots, bare.fingerprints, 0), values(posts["window"]))
        posts = posts.drop("lang").hstack(
            [
                pl.Series("language", languages),
                pl.Series("voice", _voices(*buffers(posts["author"]), values(posts["place"]))),
                pl.Series("copy", copies | bots),
                pl.Series("fingerprint", bare.fingerprints),
            ]
        )
        if not wanted.all():
            self.dropped["other language"] += int((~wanted).sum())
            posts, own = posts.filter(wanted), own.filter(wanted)
        if piece.closes:
            self._seen, self._seen_posts = self._seen[:0], 0
        posts = posts.hstack([_where_changed(prepare(own), posts["text"]).alias("prepared")])
        return replace(piece, posts=_hide_blocked_asides(posts, piece.rules))

    def _copies(self, fingerprints: Array, windows: Array) -> Array:
        self._seen_posts += len(fingerprints)
        if len(self._seen) < slots_for(self._seen_posts):
            self._seen = _moved(self._seen, slots_for(self._seen_posts))
        return _seen_before(fingerprints, windows, self._seen)


def split_by_author(piece: Piece, partitions: int) -> list[Piece]:
    """An author's posts share a partition, so that the partitions' counts of voices add up."""
    return split(piece, piece.posts["voice"].to_numpy(), partitions)


def _where_changed(prepared: pl.Series, texts: pl.Series) -> pl.Series:
    """Null where the text itself will do. It starts from nulls, since a string that is made null is still written."""
    rows = (prepared != texts).arg_true()
    nulls = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    return nulls.scatter(rows, prepared[rows]) if len(rows) else nulls


def _hide_blocked_asides(posts: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Later stages get no tokens for quoted lines and opening handles, and would miss a blocked term there."""
    if not (rules.blocked_terms or rules.blocked_authors):
        return posts
    has_aside = posts["prepared"].is_not_null() | posts["text"].str.contains(r"^\s*(?:RT )?@")
    rows = has_aside.arg_true().filter(has_blocked_term(posts["text"].filter(has_aside), rules))
    return posts.with_columns(posts["hidden"].clone().scatter(rows, True))


@kernel
def _voices(authors: Array, offsets: Array, places: Array) -> Array:
    """A hash of each author `authors[offsets[p]:offsets[p + 1]]`. A post with none is a voice of its own."""
    voices = hash_strings(authors, offsets)
    for post in range(len(voices)):
        if offsets[post] == offsets[post + 1]:
            voices[post] = mix(places[post], 1)
    return voices


@kernel
def _moved(seen: Array, slots: int) -> Array:
    """The set of hashes `seen`, in a table of `slots` slots."""
    larger = np.zeros(slots, np.uint64)
    for key in seen[seen != 0]:
        add_if_new(larger, slots, key)
    return larger


@kernel
def _seen_before(fingerprints: Array, windows: Array, seen: Array) -> Array:
    """Whether each post's fingerprint was in the set `seen` for its window already. Adds them all to it."""
    copies = np.zeros(len(fingerprints), np.bool_)
    for post, fingerprint in enumerate(fingerprints):
        if fingerprint:
            copies[post] = not add_if_new(seen, len(seen), mix(fingerprint, windows[post]))
    return copies
