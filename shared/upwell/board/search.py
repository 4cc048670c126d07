"""Finds the stories that have every word of a query, with words folded as the pipeline folds them."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from upwell.compiled import Array
from upwell.model.messages import StoryMessage
from upwell.output.tag_signs import without_tag_signs
from upwell.text.words import tokens_of, word_keys


def searchable_text(messages: Iterable[StoryMessage]) -> str:
    texts = (
        text
        for message in messages
        for text in (message["headline"], *message["keywords"], *(post["text"] for post in message["examples"]))
    )
    return without_tag_signs("\n".join(dict.fromkeys(texts)))


class SearchIndex:
    """Each story's distinct word keys. Several threads may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._keys: dict[str, Array] = {}
        self._joined: tuple[list[str], Array, Array] | None = None

    def update(self, texts: dict[str, str]) -> None:
        """Replace the text of these stories. An empty text removes its story."""
        if not texts:
            return
        tokens = tokens_of(pl.Series(list(texts.values()), dtype=pl.String))
        with self._lock:
            for story_id, keys in zip(texts, np.split(tokens.keys, tokens.firsts[1:-1]), strict=True):
                if len(keys):
                    self._keys[story_id] = np.unique(keys, sorted=False)
                else:
                    self._keys.pop(story_id, None)
            self._joined = None

    def find(self, query: str) -> list[str]:
        """The ids of the stories that have every word. A query without words finds none."""
        [sought] = word_keys([without_tag_signs(query)])
        ids, keys, ends = self._all()
        words_found = np.zeros(len(ids), np.int64)
        for key in set(sought):
            words_found[ends.searchsorted(np.flatnonzero(keys == np.uint64(key)), "right")] += 1
        return [ids[row] for row in np.flatnonzero(words_found == len(set(sought))).tolist()] if sought else []

    def exported(self, texts: Iterable[str], places: dict[str, int]) -> dict[str, Any]:
        """The index for a report, which has no server to fold a query.

        `words[spellings[text]]` lists the places of the stories that have the word, as differences between places.
        """
        ids, keys, ends = self._all()
        stories = np.repeat(np.array([places[story_id] for story_id in ids], np.int32), np.diff(ends, prepend=0))
        steps = pl.col("story").sort().diff().fill_null(pl.col("story").min()).cast(pl.String).str.join(",")
        words = pl.DataFrame({"key": keys, "story": stories}).group_by("key").agg(steps).sort("key")
        numbers = {key: number for number, key in enumerate(words["key"])}
        spellings = {spelling: numbers[key] for spelling, key in _spellings(texts) if key in numbers}
        return {"spellings": spellings, "words": words["story"].to_list()}

    def _all(self) -> tuple[list[str], Array, Array]:
        """Every story's id, all their keys end to end, and where each story's keys end."""
        with self._lock:
            if self._joined is None:
                keys = np.concatenate([np.empty(0, np.uint64), *self._keys.values()])
                self._joined = list(self._keys), keys, np.cumsum([*map(len, self._keys.values())], dtype=np.int64)
            return self._joined


def _spellings(texts: Iterable[str]) -> list[tuple[str, int]]:
    """Each way in which a word is written in the texts, in lower case, with the word's key."""
    chunks = pl.Series(list(texts), dtype=pl.String).str.extract_all(r"\S+").explode().drop_nulls().unique().sort()
    tokens = tokens_of(chunks)
    data = tokens.data.tobytes()
    places = zip(tokens.starts.tolist(), tokens.sizes.tolist(), tokens.keys.tolist(), strict=True)
    return [(data[start : start + size].decode(errors="ignore").lower(), key) for start, size, key in places]
