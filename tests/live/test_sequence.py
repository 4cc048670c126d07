"""What the sequencer promises of its pieces, whatever the posts, the clock and the operator do."""

import random

import polars as pl
import pytest

from upwell.live.commands import ADJUST, CHANGES_KEPT, RESTORE_AUTHOR, Command
from upwell.model.posts import SCHEMA, WITHDRAW_AUTHOR, WITHDRAW_STORY, as_posts
from upwell.model.rules import Adjustments, Rules
from upwell.stages.sequence import Sequencer

RULES = Rules()


def posts_at(*seconds, author="ann"):
    times = pl.Series("created_at", [round(second * 1e6) for second in seconds]).cast(SCHEMA["created_at"])
    return as_posts(times.to_frame().with_columns(text=pl.lit("hello"), author=pl.lit(author)))


def adjust(start=None, **values):
    return Command(ADJUST, adjustments=Adjustments(**values), start=start)


def adjustments_by_window(pieces):
    spans = [piece.closes for piece in pieces if piece.closes]
    return {window: span.rules.adjustments for span in spans for window in range(span.first, span.last + 1)}


@pytest.mark.parametrize("seed", range(20))
def test_nothing_follows_its_decided_second_and_spans_leave_no_gap(seed):
    chance, sequencer, now, pieces = random.Random(seed), Sequencer(10), 1000.0, []
    for number in range(60):
        now += chance.choice([0, 0.3, 1, 4, 35])
        rules = Rules(stopwords=(str(number // 20),))
        pieces += chance.choice(
            [
                lambda now, rules, _: sequencer.add(posts_at(*(now - chance.uniform(0, 15) for _ in range(3))), rules),
                lambda now, rules, _: sequencer.add(posts_at(int(now)), rules),
                lambda now, rules, _: sequencer.close_before(int(now), rules),
                lambda now, rules, number: sequencer.obey(Command(WITHDRAW_STORY, ("s",)), number, rules),
                lambda now, rules, number: sequencer.obey(adjust(int(now) + 20, top=number), number, rules),
                lambda now, rules, _: sequencer.finish(rules) if chance.random() < 0.3 else sequencer.decide_now(rules),
            ]
        )(now, rules, number)
    decided, span, first, windows, rules_with_posts = 0, 0, None, [], []
    for piece in pieces:
        assert piece.span == span and (piece.decided or 0) >= decided
        assert all(second > decided for second in [*piece.posts["second"], *piece.events["second"]])
        assert piece.posts["second"].is_sorted()
        decided = piece.decided or 0
        windows += piece.posts["window"].to_list()
        rules_with_posts += [piece.rules] * len(piece.posts)
        if closes := piece.closes:
            assert first in (None, closes.first) and all(closes.first <= window <= closes.last for window in windows)
            assert all(rules == closes.rules for rules in rules_with_posts)
            span, first, windows, rules_with_posts = span + 1, closes.last + 1, [], []


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_adjustments_apply_from_their_stated_windows_however_the_posts_are_cut(batch):
    sequencer, posts = Sequencer(60), posts_at(*range(5, 600, 10))
    pieces = sequencer.add(posts[:1], RULES)
    for number, command in enumerate([adjust(290, top=3), adjust(threshold=20), adjust(420, top=0, languages=())]):
        assert sequencer.obey(command, number, RULES) == []
    for part in posts[1:].iter_slices(batch):
        pieces += Sequencer.add(sequencer := Sequencer(60, sequencer.state), part, RULES)
    assert list(adjustments_by_window(pieces + sequencer.finish(RULES)).values()) == [
        Adjustments(),
        *[Adjustments(threshold=20)] * 4,
        *[Adjustments(threshold=20, top=3)] * 2,
        *[Adjustments(threshold=20, top=0, languages=())] * 3,
    ]


def test_many_adjustments_take_bounded_room_and_all_hold():
    sequencer, pieces = Sequencer(60), []
    sequencer.obey(adjust(threshold=20), 0, RULES)
    for number in range(1, 2 * CHANGES_KEPT):
        sequencer.obey(adjust(top=number), number, RULES)
        pieces = sequencer.add(posts_at(60 * number), RULES)
    assert len(sequencer.state.decisions.changes) == CHANGES_KEPT
    assert pieces[-1].rules.adjustments == Adjustments(threshold=20, top=number)


def test_a_withdrawn_author_is_dropped_at_once_until_restored():
    sequencer = Sequencer(60)
    sequencer.add(posts_at(1), RULES)
    [piece] = sequencer.obey(Command(WITHDRAW_AUTHOR, ("@Ann",)), 0, RULES)
    assert piece.events["action", "author", "second"].rows() == [(WITHDRAW_AUTHOR, "@Ann", 1)]
    assert [len(sequencer.add(posts_at(2, author=name), RULES)[0].posts) for name in ("ANN", "bob")] == [0, 1]
    sequencer.obey(Command(RESTORE_AUTHOR, ("ann",)), 1, RULES)
    assert len(sequencer.add(posts_at(3), RULES)[0].posts) == 1


def test_short_inputs_do_not_carry_the_windows_into_the_future():
    sequencer, pieces = Sequencer(3600), []
    for minute in range(5):
        pieces += sequencer.add(posts_at(60 * minute + 1), RULES) + sequencer.finish(RULES)
    assert (sequencer.open_from, pieces[-1].decided) == (3600, 241)
