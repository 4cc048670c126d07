import random

import msgspec
import orjson
import pytest

from upwell.scoring import habits as module
from upwell.scoring.habits import DAY, HOUR, WEEK, Habits, HabitsState

KEY = 2**64 - 5


def after(starts, length=600, voices=40):
    habits = Habits()
    for began in starts:
        habits.note(KEY, began, began + length, voices)
    return habits


@pytest.mark.parametrize(
    ("period", "length", "jitter", "unusual"),
    [
        (HOUR, 300, 120, 1200),
        (DAY, 600, 1500, 3 * HOUR),
        (DAY, HOUR, 0, 2 * HOUR),
        (WEEK, DAY, 3 * HOUR, DAY + 4 * HOUR),
    ],
)
@pytest.mark.parametrize("missed", [None, 1, 3])
def test_what_recurs_is_usual_at_its_time_and_size_only(period, length, jitter, unusual, missed):
    rng = random.Random(period)
    habits = after([n * period + rng.randint(-jitter, jitter) for n in range(4) if n != missed], length)
    now = 4 * period
    assert habits.is_usual(KEY, now, now + length, 60)
    assert not habits.is_usual(KEY, now, now + length, 200)
    assert not habits.is_usual(KEY, now + unusual, now + unusual + length, 40)
    assert not habits.is_usual(KEY - 1, now, now + length, 40)


def test_twice_is_no_habit_and_a_habit_lapses():
    assert not after([0, DAY]).is_usual(KEY, 2 * DAY, 2 * DAY + 600, 40)
    assert not after([0, DAY, 2 * DAY, 3 * DAY]).is_usual(KEY, 9 * DAY, 9 * DAY + 600, 40)


def test_one_long_episode_is_no_hourly_habit():
    assert not after(range(0, 6 * HOUR, 300), 300).is_usual(KEY, 6 * HOUR, 6 * HOUR + 300, 40)


@pytest.mark.parametrize("shift", [-HOUR, HOUR])
def test_a_habit_survives_a_change_of_the_clocks(shift):
    assert after(range(0, 4 * WEEK, WEEK)).is_usual(KEY, 4 * WEEK + shift, 4 * WEEK + shift + 60, 10)


@pytest.mark.parametrize("so_far", [True, False])
@pytest.mark.parametrize(("an_hour", "usual_hours"), [(10, 24), (50, 4)])
def test_an_episode_in_progress_is_usual_until_it_outpaces_the_others(so_far, an_hour, usual_hours):
    habits, verdicts = after(range(0, 4 * WEEK, WEEK), DAY, voices=240), []
    for hour in range(1, 25):
        until = 4 * WEEK + hour * HOUR
        stretch = (4 * WEEK, until, an_hour * hour) if so_far else (until - HOUR, until, an_hour)
        verdicts.append(habits.is_usual(KEY, *stretch))
        habits.note(KEY, *stretch)
    assert verdicts == [True] * usual_hours + [False] * (24 - usual_hours)


def test_state_is_bounded_keeps_a_habit_among_passing_words_and_can_be_stored(monkeypatch):
    monkeypatch.setattr(module, "MOST_EPISODES", 1000)
    habits = Habits()
    for hour in range(4 * 24):
        for word in range(30):
            habits.note(hour * 100 + word, hour * HOUR, hour * HOUR + 300, 10)
        if hour % 24 == 0:
            habits.note(KEY, hour * HOUR, hour * HOUR + 300, 40)
        assert len(habits.state.episodes) <= 1000
    stored = Habits(msgspec.json.decode(orjson.dumps(habits.state), type=HabitsState))
    assert stored.is_usual(KEY, 4 * DAY, 4 * DAY + 300, 40)
