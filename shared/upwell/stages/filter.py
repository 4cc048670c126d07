"""The filter: finds each post's language and voice, marks copies, and drops unwanted languages."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from upwell.compiled import Array, buffers, kernel, values
from upwell.compiled.hashing import add_if_new, hash_strings, mix, slots_for
from upwell.model.spans import Piece, split
from upwell.settings.detection import Filtering
from upwell.text.copies import bare_texts
from upwell.text.languages import UNWANTED, languages_of
from upwell.text.prepare import prepare


class Filter:
    """Serves one lane, whose pieces it must get in order: the first use of a text in a window is not a copy."""

    def __init__(self, filtering: Filtering) -> None:
        self._filtering = filtering
        self._seen = np.zeros(0, np.uint64)
        self._seen_posts = 0
        self.dropped: Counter[str] = Counter()

    def clean(self, piece: Piece) -> Piece:
        posts = piece.posts.rechunk()
        bare = bare_texts(posts["text"])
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
            posts = posts.filter(wanted)
        if piece.closes:
            self._seen, self._seen_posts = self._seen[:0], 0
        return replace(piece, posts=posts.hstack([prepare(posts["text"])]))

    def _copies(self, fingerprints: Array, windows: Array) -> Array:
        self._seen_posts += len(fingerprints)
        if len(self._seen) < slots_for(self._seen_posts):
            self._seen = _moved(self._seen, slots_for(self._seen_posts))
        return _seen_before(fingerprints, windows, self._seen)


def split_by_author(piece: Piece, lanes: int) -> list[Piece]:
    """An author's posts share a lane, so that the lanes' counts of voices add up."""
    return split(piece, piece.posts["voice"].to_numpy(), lanes)


@kernel
def _voices(authors: Array, offsets: Array, places: Array) -> Array:
    """A post with no author is a voice of its own."""
    voices = hash_strings(authors, offsets)
    for post in range(len(voices)):
        if offsets[post] == offsets[post + 1]:
            voices[post] = mix(places[post], 1)
    return voices


@kernel
def _moved(seen: Array, slots: int) -> Array:
    larger = np.zeros(slots, np.uint64)
    for key in seen[seen != 0]:
        add_if_new(larger, slots, key)
    return larger


@kernel
def _seen_before(fingerprints: Array, windows: Array, seen: Array) -> Array:
    copies = np.zeros(len(fingerprints), np.bool_)
    for post, fingerprint in enumerate(fingerprints):
        if fingerprint:
            copies[post] = not add_if_new(seen, len(seen), mix(fingerprint, windows[post]))
    return copies
