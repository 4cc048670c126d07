"""What is listed for timelines whose relations are known."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest

from tests.support.timelines import days_of, found_pairs, peaks, planted, recent_of, weekly
from upwell.model.days import TERMS, Day, Sample
from upwell.model.errors import UpwellError
from upwell.relations.messages import Relation
from upwell.relations.pairs import neighbours_of, related_pairs
from upwell.settings.relating import Relating

STORM = peaks([4, 12, 22])


def relate(timelines, totals=None, missing=(), **settings):
    return related_pairs(recent_of(days_of(timelines, totals, missing)), Relating(**settings))


def names(relations):
    return {(pair["a"], pair["b"]) for pair in relations}


def test_a_message_says_which_term_leads_and_carries_both_timelines():
    [pair] = relate({"storm": STORM, "flood": 3 * np.roll(STORM, 1), "budget": peaks([8, 17, 27])})
    assert msgspec.convert(pair, Relation) == pair
    assert (pair["id"], pair["a"], pair["b"], pair["lag_days"]) == ("2024-04-30/storm/flood", "storm", "flood", 1)
    assert pair["similarity"] > 0.9
    assert (pair["first_day"], pair["timeline_a"], pair["totals"]) == ("2024-04-01", STORM.tolist(), [5000] * 30)


def test_the_band_limits_the_shift():
    timelines = {"aftermath": np.roll(STORM, 3), "storm": STORM}
    assert relate(timelines) == []
    [pair] = relate(timelines, band=3)
    assert (pair["a"], pair["lag_days"]) == ("storm", 3)


def test_the_weekly_cycle_flat_timelines_and_near_empty_ones_match_nothing():
    random, totals = np.random.default_rng(0), weekly()
    timelines = {f"everyday{term}": random.poisson(totals / 50) for term in range(100)}
    timelines |= {f"bot{term}": np.full(30, 200) for term in range(2)}
    timelines |= {f"rare{term}": peaks([3, 9], height=5, base=0) for term in range(2)}
    assert relate(timelines, totals) == []


def test_a_missing_day_is_not_a_day_of_zeros_nor_is_a_gap_a_short_shift():
    timelines = {"storm": STORM, "flood": np.roll(STORM, 1), "before": peaks([15]), "after": peaks([20])}
    [pair] = relate(timelines, missing=range(16, 20))
    assert (pair["a"], pair["b"], pair["lag_days"]) == ("storm", "flood", 1)
    assert pair["timeline_a"][15:21] == [4, None, None, None, None, 4]


def test_one_shared_peak_could_be_chance_and_several_could_not():
    random = np.random.default_rng(0)
    rates = {"storm": STORM, "flood": STORM, "final": peaks([17]), "wedding": peaks([17])}
    chance = {pair["b"]: pair["chance"] for pair in relate({term: random.poisson(rates[term]) for term in rates})}
    assert chance["storm"] < 0.01 < chance["wedding"]


def test_a_whole_term_absorbs_its_pieces_and_is_not_paired_with_its_continuation():
    phrase = ["red", "river", "red river", "red river valley", "river valley authority"]
    found = names(relate(dict.fromkeys([*phrase, "levee"], STORM)))
    assert found == {("levee", "red river valley"), ("levee", "river valley authority")}


def test_words_that_are_also_used_alone_stay_but_are_not_paired_with_each_other():
    found = names(relate({"gas": 3 * STORM, "prices": 3 * STORM, "gas prices": STORM, "pump": STORM}))
    assert found == {("gas", "pump"), ("gas prices", "pump"), ("prices", "pump")}


def test_counts_have_groups_and_kinds_of_form_but_no_evidence():
    timelines = dict.fromkeys(["#RedRiver", "Red River", "levee"], STORM) | dict.fromkeys(["vote", "poll"], peaks([8]))
    pairs = {(pair["a"], pair["b"]): pair for pair in relate(timelines)}
    assert {terms: (pair["group"], pair["kind"]) for terms, pair in pairs.items()} == {
        ("#RedRiver", "Red River"): (1, "same concept"),
        ("#RedRiver", "levee"): (1, None),
        ("Red River", "levee"): (1, None),
        ("poll", "vote"): (2, None),
    }
    assert all(pair["evidence"] is None and pair["score"] == pair["similarity"] for pair in pairs.values())


def test_terms_that_the_first_release_counted_otherwise_wait_until_its_days_are_gone():
    since_upgrade = np.where(np.arange(30) < 20, 0, 60)
    days = days_of({"storm": STORM, "flood": STORM, "$ACME": since_upgrade, "State of the Realm": since_upgrade})
    assert len(related_pairs(recent_of(days), Relating())) == 2
    days[20:] = [replace(day, sample=Sample()) for day in days[20:]]
    assert names(related_pairs(recent_of(days), Relating())) == {("flood", "storm")}


def test_the_most_frequent_informative_terms_are_compared_and_any_other_on_request():
    timelines = {"today": np.full(30, 900), "storm": 3 * STORM, "flood": 2 * STORM, "Levée": STORM}
    assert names(relate(timelines, terms=2)) == {("flood", "storm")}
    recent = recent_of(days_of(timelines))
    assert names(neighbours_of("levee", recent, Relating(terms=2))) == {("Levée", "flood"), ("Levée", "storm")}
    assert neighbours_of("today", recent, Relating()) == []
    with pytest.raises(UpwellError, match="not a term"):
        neighbours_of("drought", recent, Relating())


def test_a_term_is_one_timeline_under_its_commonest_spelling():
    days = days_of({"storm": STORM, "flood": STORM})
    days[4] = Day(days[4].day, 5000, pl.DataFrame([(0, "STORM", 64), (1, "flood", 64)], TERMS, orient="row"))
    [pair] = related_pairs(recent_of(days), Relating())
    assert (pair["b"], pair["similarity"]) == ("storm", 1)


def test_scale_none_is_the_formula_of_the_paper():
    # Less their means: -1 2 -1 -1 -1 -1 3 and -1 -1 -1 -1 3 -1 2. Free warping joins the peaks, each 1 apart.
    [pair] = relate({"one": [3, 6, 3, 3, 3, 3, 7], "two": [13, 13, 13, 13, 17, 13, 16]}, scale="none")
    assert pair["similarity"] == round(1 - 2 / 7, 4)


@pytest.mark.parametrize("follows_volume", [True, False])
def test_planted_pairs_are_each_others_nearest_neighbours(follows_volume):
    random, totals = np.random.default_rng(3), weekly()
    timelines = {f"other{term}": random.poisson(totals / 500 * random.lognormal(0, 0.7, 30)) for term in range(500)}
    timelines |= planted(random, totals / totals.mean() if follows_volume else np.ones(30))
    relations = relate(timelines, totals)
    assert found_pairs(relations) >= 45
    similarities = [pair["similarity"] for pair in relations]
    assert similarities == sorted(similarities, reverse=True)
    assert similarities[-1] >= 0.6


def test_repeated_late_and_expired_days_change_nothing():
    days = days_of(planted(np.random.default_rng(0), np.ones(40), pairs=5))
    recent = recent_of([*days[::-1], *days])
    assert [day.day for day in recent.days] == [day.day for day in days[10:]]
    assert not recent.add(Day(days[-1].day, 1, days[0].terms))
    assert related_pairs(recent, Relating()) == related_pairs(recent_of(days[10:]), Relating()) != []


def test_nothing_is_listed_before_a_week_of_data_or_without_terms():
    days = days_of({"storm": STORM, "flood": STORM})
    assert [len(related_pairs(recent_of(days[:count]), Relating())) for count in (0, 6, 7)] == [0, 0, 1]
    assert relate({"storm": np.zeros(30, int)}) == []
