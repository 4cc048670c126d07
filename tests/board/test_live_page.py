"""The page while data arrives, stops, or cannot be reached."""

import time

from playwright.sync_api import expect

from tests.support.outputs import FIRST_START, feed, start, story, told, window
from upwell.board import routes
from upwell.board.model import Board
from upwell.board.server import serving
from upwell.settings.board import BoardSettings


def headlines(page):
    return page.locator("#view article > h3")


def test_stories_appear_as_they_are_told_and_a_copied_link_keeps_its_moment(page, serve):
    board, url = serve([window(0), told("first", at=start(1) + 10)])
    page.goto(url)
    expect(headlines(page)).to_have_text(["first"])
    expect(page).to_have_url(f"{url}#{start(0)}&until={start(1) + 11}")
    copied = page.url

    feed(board, [told("second", at=start(1) + 20)])
    expect(headlines(page)).to_have_text(["second", "first"])
    feed(board, [window(1)])
    expect(page).to_have_url(f"{url}#{start(1)}")
    page.reload()
    expect(headlines(page)).to_have_text(["second", "first"])
    expect(page.locator("#looking-back")).to_be_hidden()

    page.goto(copied)
    feed(board, [told("third", at=start(2) + 10)])
    expect(page.locator("#biggest li")).to_have_count(3)
    expect(headlines(page)).to_have_text(["first"])
    expect(page.locator("#looking-back")).to_be_visible()
    page.click("#latest")
    expect(headlines(page)).to_have_text(["third", "second", "first"])


def test_new_data_keeps_focus_and_selection_but_a_withdrawal_takes_the_text(page, serve):
    board, url = serve([told("fire", texts=["Ring 555"]), told("flood", at=start(0) + 20), window(0)])
    page.goto(url)
    chip = page.locator(".chips a", has_text="flood")
    chip.focus()
    page.get_by_text("Ring 555").evaluate("post => getSelection().selectAllChildren(post)")
    chip.evaluate("chip => chip.focus()")
    page.get_by_text("Ring 555").evaluate(
        "post => { if (getSelection().isCollapsed) getSelection().selectAllChildren(post) }"
    )
    focused = page.evaluate_handle("document.activeElement")

    feed(board, [told("fire", 2, at=start(1) + 5, texts=["Smoke"]), told("vote", at=start(1) + 10), window(1)])
    expect(headlines(page)).to_have_count(3)
    expect(page.get_by_text("Smoke")).to_be_visible()
    assert page.evaluate("getSelection().toString()") == "Ring 555"
    assert focused.evaluate("node => node === document.activeElement")

    feed(board, [told("fire", texts=[], revision=1), told("flood", 2, "withdrawn", at=start(2))])
    expect(page.locator("main")).not_to_contain_text("Ring 555")
    expect(page.locator("main")).not_to_contain_text("flood")


def test_a_silence_is_named_at_once_also_while_looking_back(page, serve):
    now = (int(time.time()) - FIRST_START) // 300 - 1
    board, url = serve([window(now - 1), told("fire", at=start(now) + 10), window(now, story("fire"))])
    page.goto(url)
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator(".lead .badge")).to_have_text("New")

    feed(board, [window(now + 1, posts=0)])
    expect(page.locator("#status")).to_contain_text(time.strftime("%H:%M", time.gmtime(start(now + 1))))
    expect(page.locator(".lead .badge")).to_have_text("Last seen")
    page.click("#earlier")
    expect(page.locator("#looking-back")).to_be_visible()
    expect(page.locator("#status")).to_contain_text("No posts since")

    # On a stream of a post every other window, three empty windows are nothing unusual.
    _, url = serve([window(now - n, posts=int(n > 2 and n % 2)) for n in range(40, -1, -1)])
    page.goto(url)
    expect(page.locator("#status")).to_have_text("Live")


def test_the_page_outlives_its_server_and_does_not_show_old_stories_as_live(page):
    with serving(feed(Board(BoardSettings()), [told("first"), window(0)]), BoardSettings()) as url:
        page.goto(url)
        expect(headlines(page)).to_have_text(["first"])
    expect(page.locator("#status")).to_have_text("Reconnecting")

    same_port = BoardSettings(board_port=int(url.split(":")[2][:-1]))
    with serving(feed(Board(same_port), [told("second"), window(0)]), same_port):
        expect(headlines(page)).to_have_text(["second"])
        expect(page.locator("#status")).to_have_text("No data since 14 Nov 2023 22:20")
        expect(page.locator(".lead .badge")).to_have_text("Last seen")


def test_a_stalled_stream_is_reconnected(page, serve, monkeypatch):
    # The page's timers run ten times too fast, and the server falls silent after its first event.
    page.add_init_script("const later = setTimeout; setTimeout = (task, ms, ...rest) => later(task, ms / 10, ...rest)")
    monkeypatch.setattr(routes, "KEEP_ALIVE_SECONDS", 3600)
    board, url = serve([told("first"), window(0)])
    monkeypatch.setattr(board, "version", lambda: "stalled")
    page.goto(url)
    expect(headlines(page)).to_have_text(["first"])
    feed(board, [told("second", at=start(1))])
    expect(headlines(page)).to_have_text(["second", "first"])
