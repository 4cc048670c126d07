"""Related terms in a browser: on the board, and in the report of `relate`."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browsers import serious_findings
from tests.support.timelines import days_of, peaks, recent_of
from upwell.relations.pairs import related_pairs
from upwell.relations.report import write_report
from upwell.settings.relating import Relating
from upwell.text.words import word_keys

STORM, SHARES, QUAKE = peaks([4, 12, 22]), peaks([7, 16, 26]), peaks([1, 10, 19, 28])
MARKUP = '"></script><script>document.title=1</script>'
TIMELINES = {
    **{f"storm{letter}": STORM for letter in "abcdefghijklmn"},
    **dict.fromkeys(["$TSLA", "Agüero", "State of the Realm", MARKUP], SHARES),
    "الزلزال": QUAKE,
    "إغاثة": np.roll(QUAKE, 1),
}


@pytest.fixture(params=["board", "report"])
def related(request, page, serve, tmp_path):
    pairs = related_pairs(recent_of(days_of(TIMELINES, missing=[8])), Relating(neighbours=20))
    if request.param == "board":
        board, url = serve([])
        board.add_relations(pairs)
    else:
        write_report(tmp_path / "pairs.html", pairs, Relating())
        url = (tmp_path / "pairs.html").as_uri()
    page.goto(url)
    return page.locator("#related")


def test_groups_are_listed_and_a_search_folds_as_the_pipeline_does(related):
    expect(related.locator(".group")).to_have_count(3)
    variants = {"aguero's": "Agüero", "$tsla": "$TSLA", "والزلزال": "الزلزال", "زلزال": "الزلزال", "بالاغاثه": "إغاثة"}
    assert word_keys(list(variants)) == word_keys(list(variants.values()))
    for query, term in (variants | {"tsla": "$TSLA", "realm state": "State of the Realm", "script": MARKUP}).items():
        related.locator("#term").fill(query)
        expect(related.locator(".group")).to_have_count(1)
        expect(related.locator(".pair").first).to_contain_text(term)
    assert related.page.title() != "1"
    related.locator("#term").fill("drought")
    expect(related).to_contain_text("No term is related")


def test_every_pair_of_a_term_can_be_reached_and_its_chart_has_dates_and_values(related):
    related.locator("#term").fill("storma")
    expect(related.locator("#related-note")).to_contain_text("13 pairs")
    for left in "7 pairs left", "1 pair left":
        related.get_by_text(left).click()
    expect(related.locator(".pair")).to_have_count(13)
    pair = related.locator(".pair").first
    expect(pair.locator(".ticks")).to_have_text("1 Apr 202415 Apr 202430 Apr 2024")
    expect(pair).to_contain_text("storma peaks at 64 (1.3%) on 5 Apr 2024")
    expect(pair.locator("rect title").nth(8)).to_have_text("9 Apr 2024: no data")
    assert pair.locator("path.first").get_attribute("d").count("M") == 2  # Broken at the missing day.
    related.get_by_text("How to read this").click()
    expect(related.get_by_text("days shuffled")).to_be_visible()
    assert serious_findings(related.page) == []
