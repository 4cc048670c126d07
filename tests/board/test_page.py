"""What the page shows, in real browsers, served live and as a report."""

import pytest
from playwright.sync_api import expect

from tests.support.browsers import serious_findings
from tests.support.outputs import feed, post, relation, start, story, told, window
from upwell.board.report import reporting
from upwell.model.windows import DAY, iso

MARKUP = '</script><!--<script><img src=x onerror="document.title=1"><b>bold</b> &amp; $style'
ARABIC = "RT @news_desk: زلزال قوي الآن #EarthquakeAlert #BreakingNews"
FLOOD = [
    told("strike", authors=8),
    window(0, story("strike", authors=8)),
    told("strike", 2, "ended", at=start(1) - 1, authors=9),
    window(1),
    told(
        "flood", at=start(2) + 20, examples=[post("Wet feet", start(2) + 10), post("The river is over", start(2) + 15)]
    ),
    window(2, story("flood", authors=10)),
    told(
        "flood",
        2,
        at=start(3) + 5,
        authors=30,
        headline="The bridge fell",
        examples=[post("No bridge", start(3))],
        began=iso(start(2) + 10),
    ),
    window(3, story("flood", "ongoing", 70)),
    window(4, story("flood", "ongoing", 20)),
    told("flood", 3, "ended", at=start(5) - 1, authors=95, began=iso(start(2) + 10)),
    window(5, story("flood", "ended")),
]


def headlines(page):
    return page.locator("#view article > h3")


def test_markup_is_shown_as_text_and_nothing_loads_from_elsewhere(page, show):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    hostile = told(MARKUP, at=start(0) + 20, keywords=[MARKUP], lang=MARKUP)
    hostile["examples"] = [post(MARKUP, author=MARKUP, url="javascript:document.title=1")]
    calm = told("calm", examples=[post("Calm", url="https://example.org/1")])
    url = show([calm, hostile, window(0, keywords=[MARKUP])])

    for place in ["#view h3", ".chips a", "blockquote p", "#keywords a"]:
        expect(page.locator(place).first).to_have_text(MARKUP)
    outward = page.locator("a:not([href^='#'])").evaluate_all("links => links.map(link => link.href)")
    assert outward == ["https://example.org/1"]
    page.locator("#view h3 a").first.click()
    expect(page.locator(".whole h2")).to_have_text(MARKUP)
    assert page.locator("img, b:text-is('bold')").count() == 0
    assert page.title() == "Upwell"
    assert all(address.startswith((url, "data:")) for address in requested)


def test_a_card_tells_how_a_story_stood_and_leads_to_its_page(page, show):
    url = show(FLOOD, at=5)
    expect(page.locator("#quiet")).to_have_text("No story was running in this window.")
    expect(headlines(page)).to_have_text(["The bridge fell", "strike"])

    lead = page.locator(".lead")
    page.click("#earlier-story")
    expect(lead.locator(".facts")).to_have_text("NewBegan 22:25 · 10+ voices")
    expect(lead.locator(".update")).to_have_count(0)
    page.click("#later")
    expect(lead.locator(".badge")).to_have_text("Growing")
    expect(lead.locator(".update")).to_have_text("Updated 22:30 · First told as: flood")
    expect(lead.locator("h3")).to_have_text("The bridge fell")
    expect(lead.locator("svg")).to_have_attribute("aria-label", "Voices in the last windows: 10, 70")

    lead.locator("h3 a").click()
    expect(page).to_have_url(f"{url}#story=id+of+flood")
    page.reload()
    expect(page.locator(".steps > li > small")).to_have_text(
        ["Told 22:25:20 · 5 voices", "Update 22:30:05 · 30 voices", "Ended 22:39:59 · 95 voices"]
    )
    expect(page.locator("blockquote p")).to_have_text(["Wet feet", "No bridge", "The river is over"])
    expect(page.locator("figcaption small")).to_have_text(["up to 70", "up to 95"])

    page.click(".chips a:text-is('flood')")
    expect(page.locator("figcaption small")).to_have_text(["up to 40"])
    expect(headlines(page)).to_have_text(["flood"])


@pytest.mark.parametrize("show", ["report"], indirect=True)
def test_the_loudest_news_leads_and_the_rest_come_latest_first(page, show):
    news = [told(name, at=start(0) + second) for name, second in [("kick-off", 10), ("red card", 20), ("corner", 30)]]
    show([*news, window(0, story("red card", authors=900), story("kick-off"), story("corner"))])
    expect(headlines(page)).to_have_text(["red card", "corner", "kick-off"])


@pytest.mark.parametrize("show", ["report"], indirect=True)
def test_a_big_story_outlasts_many_small_ones_and_quiet_ones_come_last(page, show):
    small = [told(f"small {n}", at=start(1) + n) for n in range(30)]
    big = story("big", "ongoing", 500)
    show([told("big"), *small, *(window(n, big) for n in range(5))], at=4)
    expect(headlines(page)).to_have_count(22)
    expect(page.locator("#view .badge")).to_have_text(["Steady"] + ["Quiet"] * 21)
    expect(page.locator(".lead h3")).to_have_text("big")
    expect(page.get_by_text("All 31 running stories")).to_be_visible()
    assert page.locator("path.told").get_attribute("d").count("M") == 2


@pytest.mark.parametrize("show", ["report"], indirect=True)
def test_a_long_story_goes_by_its_strongest_news_or_by_what_was_sought(page, show):
    news = [("The dam has burst", 90, "#Flood"), ("Thinking of you all", 30, "#FLOOD")]
    updates = [
        told("rain", number, at=start(1) + number, headline=headline, score=score, keywords=[tag])
        for number, (headline, score, tag) in enumerate(news, 2)
    ]
    show([told("rain"), window(0, story("rain", authors=5)), *updates, window(1, story("rain", "ongoing", 80))])
    expect(headlines(page)).to_have_text(["Thinking of you all"])
    expect(page.locator("#biggest li")).to_have_text("The dam has burst22:15 · 80+ voices")
    page.fill("#find", "thinking")
    expect(page.locator("#view .badge")).to_have_text("Still open")
    expect(headlines(page)).to_have_text(["Thinking of you all"])
    page.click("#view h3 a")
    expect(page.locator(".whole h2")).to_have_text("The dam has burst")
    expect(page.locator(".chips a")).to_have_text(["#Flood", "rain"])
    expect(page.locator("#window")).to_have_text("Times are UTC")
    expect(page.locator("#keywords")).to_have_count(0)


def test_back_retraces_steps_and_a_link_to_what_is_not_held_says_so(page, show):
    url = show(FLOOD, at=3)
    expect(page.locator("#clock")).to_have_text("22:30–22:35")
    page.locator("#slider").click(position={"x": 1, "y": 10})
    expect(page.locator("#clock")).to_have_text("22:15–22:20")
    page.click(".lead h3 a")
    expect(page.locator(".whole h2")).to_have_text("strike")
    page.evaluate("history.back()")
    expect(page.locator(".lead h3")).to_have_text("strike")
    page.evaluate("history.back()")
    expect(page.locator(".lead h3")).to_have_text("The bridge fell")

    for gone, name in [(start(-1), "14 Nov 2023 22:10"), (start(6), "14 Nov 2023 22:45")]:
        page.goto(f"{url}#{gone}")
        expect(page.locator("#view")).to_contain_text(f"does not hold the window of {name}")
        expect(page.locator("#view article, #clock")).to_have_count(0)
    page.goto(f"{url}#story=gone")
    expect(page.locator("#view")).to_contain_text("does not hold this story")


def test_search_folds_words_in_any_order_and_counts_all_that_it_finds(page, show):
    show(
        [
            told("attack in Kabul", texts=["RT @desk: A ceasefire ends, it is said"]),
            told("goal", texts=["Aguero's second"]),
            told("feast", keywords=["#Passover", "#9News"]),
            told("feast", 2, headline="Seder tonight", texts=["وقع الزلزال الآن", "東京で地震がありました"]),
            *(told(f"storm {n}", at=start(n) + 10, authors=n) for n in range(1, 31)),
            window(0),
        ]
    )
    for query, found in [
        ("Kabul ATTACK", ["attack in Kabul"]),
        ("Passover", ["feast"]),
        ("fire", []),
        ("#9News", ["feast"]),
        ("agüero", ["goal"]),
        ("9news", ["feast"]),
        ("RT @desk' ceasefire—it’s", ["attack in Kabul"]),
        ("Kabul goal", []),
        ("Passover seder", ["Seder tonight"]),
        ("gooooal", ["goal"]),
        ("زلزال", ["Seder tonight"]),
        ("ceasefire", ["attack in Kabul"]),
        ("地震", ["Seder tonight"]),
    ]:
        page.fill("#find", query)
        expect(headlines(page)).to_have_text(found)

    page.fill("#find", "storm")
    expect(page.locator("#count")).to_have_text("30 stories, biggest first")
    page.click("#more-results")
    expect(headlines(page)).to_have_count(30)
    page.fill("#to", iso(start(2))[:16])
    expect(headlines(page)).to_have_text(["storm 2", "storm 1"])


def test_a_phone_shows_search_first_and_any_script_whole(page, show):
    page.set_viewport_size({"width": 340, "height": 700})
    long = post("x" * 500 + " the end", author="y" * 99)
    quake = told("زلزال قوي", at=start(0) + 20, lang="ar", examples=[post(ARABIC, lang="ar")])
    languages = {"es": {"posts": 5, "bursts": window(0, keywords=["gol"])["bursts"]}, "fr": {"posts": 5, "bursts": []}}
    show([told("w" * 140, examples=[long], lang="en"), quake, window(0, synthetic=True, languages=languages)])

    arabic, english = page.locator("blockquote p").first, page.locator("blockquote p").last
    expect(arabic).to_have_css("direction", "rtl")
    expect(arabic).to_have_css("overflow-y", "visible")
    expect(arabic).to_have_attribute("lang", "ar")
    expect(english).to_have_css("direction", "ltr")
    expect(page.locator("#find")).to_be_in_viewport()
    expect(page.locator("#synthetic")).to_be_visible()

    expect(english).not_to_contain_text("the end")
    page.locator("blockquote .more").press("Enter")
    expect(english).to_contain_text("the end")
    expect(page.locator("blockquote .more")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    expect(page.locator("#language option")).to_have_text(["All languages", "Arabic", "English", "Spanish"])
    page.select_option("#language", "ar")
    expect(headlines(page)).to_have_text(["زلزال قوي"])
    page.select_option("#language", "es")
    expect(page.locator("#keywords a")).to_have_text(["gol"])


@pytest.mark.parametrize("show", ["report"], indirect=True)
def test_daily_windows_are_dates_and_keywords_fill_a_page_without_stories(page, show):
    show([window(0, keywords=["goal", "penalty"], window_start=iso(19_000 * DAY), window_end=iso(19_001 * DAY))])
    expect(page.locator("#clock")).to_have_text("8 Jan 2022")
    expect(page.locator("#keywords a")).to_have_text(["goal", "penalty"])
    expect(page.locator("#view")).to_be_hidden()
    expect(page.locator("#incomplete")).to_be_hidden()


@pytest.mark.parametrize("show", ["report"], indirect=True)
def test_a_daily_story_s_curve_runs_over_whole_days(page, show):
    days = [
        window(0, story("vote"), window_start=iso(day * DAY), window_end=iso((day + 1) * DAY))
        for day in (19_000, 19_001)
    ]
    end = told("vote", 2, "ended", at=19_002 * DAY + 7000, began=iso(19_000 * DAY + 5000))
    show([told("vote", at=19_000 * DAY + 5010), *days, end])
    page.click(".lead h3 a")
    expect(page.locator("figure").first.locator(".ticks span")).to_have_text(["8 Jan 2022", "10 Jan 2022"])


def test_no_data_is_said_in_words(page, show):
    url = show([])
    expect(page.locator("#quiet")).to_contain_text("first story" if url.startswith("http") else "no posts")


def test_a_report_that_was_cut_short_says_so_and_holds_no_withdrawn_text(page, tmp_path):
    path, secret = tmp_path / "run.html", {"headline": "Ring 5550100", "examples": [post("Ring 5550100")]}
    with pytest.raises(BrokenPipeError), reporting(path) as report:
        feed(
            report,
            [
                told("fire") | secret,
                told("rumour"),
                window(0, story("fire") | secret, story("rumour"), keywords=["fire"]),
            ],
        )
        feed(report, [told("fire", revision=1), told("rumour", 2, "withdrawn")])
        raise BrokenPipeError
    assert "5550100" not in path.read_text() and "On rumour" not in path.read_text()
    page.goto(path.as_uri())
    expect(page.locator("#status")).to_have_text("Incomplete report")
    expect(page.locator("#incomplete")).to_be_visible()
    expect(headlines(page)).to_have_text(["fire"])


@pytest.mark.parametrize("show", ["live"], indirect=True)
def test_axe_finds_nothing_serious(page, show):
    url = show(FLOOD, [relation("rain", "flood")], at=3)
    for address, sign in [
        (start(3), ".lead"),
        ("story=id+of+flood", ".steps"),
        ("q=", "#range"),
        ("keyword=flood", "figure"),
    ]:
        page.goto(f"{url}#{address}")
        expect(page.locator(sign)).to_be_visible()
        assert serious_findings(page) == []


@pytest.fixture(scope="module")
def long_report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "long.html"
    with reporting(path) as report:
        for n in range(50_000):
            name, authors = f"event e{n}", 999 if n == 31_230 else 20
            feed(report, [told(name, at=start(n) + 10), window(n, story(name, authors=authors))])
    return path


def test_a_report_of_50_000_stories_draws_only_what_it_shows(page, long_report):
    page.goto(long_report.as_uri())
    expect(page.locator(".lead h3")).to_have_text("event e31230")
    page.fill("#find", "event")
    expect(page.locator("#count")).to_have_text("50,000 stories, biggest first")
    page.fill("#find", "e49876 event")
    expect(headlines(page)).to_have_text(["event e49876"])
    assert page.locator("main *, nav *").count() < 500
