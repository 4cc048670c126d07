"""Tokens that are picked out, joined or packed stay the tokens that they were."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import upwell
from tests.support.streams import Stream, all_keywords
from tests.support.words import cleaned, spellings, tokenised
from upwell.model import wire
from upwell.stages import held
from upwell.text.keywords import LONGEST_PHRASE
from upwell.text.packed import PackedPosts
from upwell.text.token_sets import joined_tokens, posts_at
from upwell.text.tokens import JOINED

PIECES = [
    "Fire",
    "fire",
    "the",
    "#Fire",
    "@ana",
    "東京タワー",
    "été",
    "2-0",
    "-",
    " ",
    "  ",
    "\t",
    ", ",
    "\n",
    "a.org/1 ",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=8)


def counted(tokens):
    return tokens.firsts.tolist(), tokens.keys.tolist(), tokens.flags.tolist()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TEXTS, st.data())
def test_posts_picked_from_a_batch_equal_those_posts_alone(texts, data):
    rows = np.array(data.draw(st.lists(st.integers(0, len(texts) - 1), min_size=1, max_size=6)))
    whole, alone = tokenised(*texts), tokenised(*(texts[row] for row in rows)).tokens
    for picked in posts_at(whole.tokens, rows), joined_tokens([posts_at(whole.tokens, row) for row in rows[:, None]]):
        assert (counted(picked), spellings(picked)) == (counted(alone), spellings(alone))
    assert counted(PackedPosts.of(whole).tokens_at(rows)) == counted(alone)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TEXTS)
def test_packed_posts_spell_every_phrase_as_it_was_written(texts):
    whole = tokenised(*texts)
    packed, flags = PackedPosts.of(whole), whole.tokens.flags
    phrases = [
        (first, last)
        for first in range(len(flags))
        for last in range(first, min(first + LONGEST_PHRASE, len(flags)))
        if (flags[first + 1 : last + 1] & JOINED).all()
    ]
    extents = np.array(phrases, np.int64).reshape(-1, 2)
    assert counted(packed.tokens) == counted(whole.tokens)
    assert packed.spell(extents).to_list() == whole.spell(extents).to_list()


@pytest.mark.parametrize("packed_from", [0, 10**9])
def test_a_window_held_in_many_parts_has_the_same_lists(packed_from, monkeypatch):
    stream = Stream(minutes=12)
    stream.event(10, "Veska Harbour", posts=200)
    stream.event(10, "veska harbour", posts=160)
    for number in range(60):
        stream.post(
            10, f"win{number} big with moonbux coins today my dear friends, Veska Harbour", f"seller{number % 40}"
        )
    posts = stream.frame()

    def windows(batch):
        detector = upwell.Detector(window="1m", per_language=True)
        return [
            window
            for each in [*map(detector.update, posts.iter_slices(batch)), detector.finish()]
            for window in each.windows
        ]

    whole = windows(len(posts))
    monkeypatch.setattr(held, "PACKED_FROM", packed_from)
    monkeypatch.setattr(held, "PACKED_TOGETHER", 500)
    assert "Veska Harbour" in all_keywords(whole)
    assert windows(70) == whole


def test_a_clean_piece_holds_a_text_once_unless_preparing_changed_it():
    texts = [f"plain text number {number} " * 20 for number in range(50)]
    piece = cleaned(*texts, "**bold** text")
    assert piece.posts["prepared"].to_list() == [None] * 50 + ["bold text"]
    assert len(wire.encode(piece)) < 1.5 * pl.Series(texts).str.len_bytes().sum()
