"""The page in a real browser, served live and as a report."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.outputs import relation, start, story, window
from tests.support.programs import program
from upwell.board.model import Board
from upwell.board.report import reporting
from upwell.board.server import serving
from upwell.settings.board import BoardSettings

MARKUP = '</script><!--<script><img src=x onerror="document.title=1"><b>bold</b> &amp; $style'
ARABIC = "RT @news_desk: زلزال قوي يضرب المدينة الآن"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    executable = os.environ.get("CHROMIUM") or program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """Every test also shows that the page raised no error and broke no rule of its security policy."""
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        page.on(
            "console",
            lambda line: line.type == "warning" and "Failed to fetch" not in line.text and problems.append(line.text),
        )
        yield page
    assert problems == []


def feed(board, windows, relations=()):
    for message in windows:
        board.add_window(message)
    board.add_relations(relations)
    return board


@pytest.fixture(params=["live", "report"])
def show(request, page, tmp_path):
    with ExitStack() as stack:

        def show(windows, relations=(), at=None):
            if request.param == "live":
                url = stack.enter_context(serving(feed(Board(1000), windows, relations), BoardSettings()))
            else:
                with reporting(tmp_path / "run.html") as report:
                    for message in windows:
                        report.add_window(message)
                url = (tmp_path / "run.html").as_uri()
            page.goto(url if at is None else f"{url}#{start(at)}")
            return url

        yield show


def test_markup_is_shown_as_text_and_nothing_loads_from_elsewhere(page, show):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    hostile = story(MARKUP, keywords=[MARKUP], text=MARKUP, author=MARKUP, url="javascript:document.title=1")
    url = show([window(0, hostile, story("calm", authors=9, url="https://example.org/1"))], [relation(MARKUP, "calm")])

    for place in ["#stories h3", "#stories .chips button", "blockquote p", "#keywords button"]:
        expect(page.locator(place).first).to_have_text(MARKUP)
    if url.startswith("http"):  # A report has no related terms.
        expect(page.locator("#pairs button").first).to_have_text(MARKUP)
    assert page.locator("img, b").count() == 0
    assert page.title() == "Upwell"
    assert page.locator("a").evaluate_all("links => links.map(link => link.href)") == ["https://example.org/1"]
    assert all(address.startswith(url) for address in requested)


def test_arabic_runs_right_to_left_and_a_phone_needs_no_sideways_scroll(page, show):
    page.set_viewport_size({"width": 340, "height": 700})
    stories = [story("زلزال قوي", text=ARABIC), story("w" * 200, authors=9, text="x" * 500, author="y" * 99)]
    url = show([window(0, *stories, synthetic=True)], [relation("z" * 80, "زلزال")])

    expect(page.locator("blockquote p").first).to_have_css("direction", "rtl")
    expect(page.locator("h3").first).to_have_css("direction", "rtl")
    expect(page.locator("blockquote p").last).to_have_css("direction", "ltr")
    expect(page.locator("#synthetic")).to_be_visible()
    expect(page.locator("#pairs li")).to_have_count(1 if url.startswith("http") else 0)
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_quiet_window_keeps_recent_stories_and_the_timeline_leads_back(page, show):
    told = [story("flood", authors=10), story("flood", "ongoing", 70, text="The peak"), story("flood", "ended")]
    show([window(0, story("strike")), window(1), *(window(2 + n, s) for n, s in enumerate(told)), window(5)], at=5)

    expect(page.locator("#quiet")).to_have_text("No story is breaking in this window.")
    expect(page.locator("#recent h3")).to_have_text(["flood", "strike"])
    expect(page.locator("#recent blockquote p").first).to_have_text("The peak")
    expect(page.locator("#synthetic")).to_be_hidden()

    page.click("#earlier-story")
    expect(page.locator("#stories article.new h3")).to_have_text("flood")
    expect(page.locator("#recent h3")).to_have_text(["strike"])
    page.click("#later")
    expect(page.locator("#stories svg")).to_have_attribute("aria-label", "Voices in each window: 10, 70")
    page.locator("#slider").click(position={"x": 1, "y": 10})
    expect(page.locator("#stories h3")).to_have_text("strike")
    page.fill("#find", "FLO")
    page.click("#found button")
    expect(page.locator("#stories article.ongoing h3")).to_have_text("flood")


@pytest.mark.parametrize("show", ["live"], indirect=True)
def test_a_keyword_opens_its_related_terms_with_both_timelines(page, show):
    show([window(0, story("flood"))], [relation("tax", "budget"), relation("rain", "Flood", rank=2)])
    expect(page.locator("#pairs li")).to_have_count(2)

    page.click("#keywords button")

    expect(page.locator("#pairs button")).to_have_text(["Flood", "rain"])
    expect(page.locator("#pairs li")).to_contain_text("rain leads by 1 day")
    lines = page.locator("#pairs path").evaluate_all("paths => paths.map(path => path.getAttribute('d'))")
    assert [line.count("M") for line in lines] == [2, 2], "the missing day is a gap in each"


def test_keywords_fill_the_page_when_there_are_no_stories(page, show):
    spanish = {"es": {"posts": 5, "bursts": window(0, keywords=["gol"])["bursts"]}}
    show([window(0, keywords=["goal", "penalty"], languages=spanish)])

    expect(page.locator("#keywords button")).to_have_text(["goal", "penalty"])
    expect(page.locator("#news")).to_be_hidden()
    page.select_option("#language", "es")
    expect(page.locator("#keywords button")).to_have_text(["gol"])


def test_no_windows_is_said_in_words(page, show):
    show([])
    expect(page.locator("#quiet")).to_contain_text("first window" if page.url.startswith("http") else "no posts")


def test_the_page_follows_new_windows_unless_looking_back_and_outlives_its_server(page):
    board = feed(Board(10), [window(0, story("first"))])
    with serving(board, BoardSettings()) as url:
        page.goto(url)
        expect(page.locator("#stories h3")).to_have_text("first")
        expect(page.locator("#status")).to_have_text("Not current")
        feed(board, [window(1, story("second"))], [relation("a", "b")])
        expect(page.locator("#stories h3")).to_have_text("second")
        expect(page.locator("#pairs li")).to_have_count(1)

        page.click("#earlier")
        board.add_window(window(2, story("third")))
        expect(page.locator("#found li")).to_have_count(3)
        expect(page.locator("#stories h3")).to_have_text("first")
        page.click("#latest")
        expect(page.locator("#stories h3")).to_have_text("third")

    expect(page.locator("#status")).to_have_text("Reconnecting")
    with serving(feed(Board(10), [window(3, story("fourth"))]), BoardSettings(board_port=int(url.split(":")[2][:-1]))):
        expect(page.locator("#stories h3")).to_have_text("fourth")


def test_a_report_of_100_000_windows_draws_only_what_it_shows(page, tmp_path):
    with reporting(tmp_path / "long.html") as report:
        for n in range(100_000):
            report.add_window(
                window(n, story(f"event {n}", authors=999 if n == 61_230 else 20)) if n % 5 == 0 else window(n)
            )
    page.goto((tmp_path / "long.html").as_uri())

    expect(page.locator("#stories h3")).to_have_text("event 61230")
    page.click("#latest")
    expect(page.locator("#recent h3").first).to_have_text("event 99995")
    assert page.locator("main *, nav *").count() < 500
