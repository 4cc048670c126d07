"""Real browsers, and the page served live or written as a report."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browsers import launch
from tests.support.outputs import feed, start
from upwell.board.model import Board
from upwell.board.report import reporting
from upwell.board.server import serving
from upwell.settings.board import BoardSettings

expect.set_options(timeout=8_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module", params=os.environ.get("BROWSERS", "chromium firefox").split())
def browser(request, playwright):
    with launch(playwright, request.param) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Every test also shows that the page raised no error and broke no rule of its security policy."""

    def check(line):
        lost_server = "Failed to fetch" in line.text or "NetworkError" in line.text
        if "Content Security" in line.text or (line.type == "warning" and not lost_server):
            problems.append(line.text)

    with browser.new_context(timezone_id="UTC") as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", check)
        yield page
    assert problems == []


@pytest.fixture
def serve():
    """Serves a board of the messages until the test ends, and gives the board and its URL."""
    with ExitStack() as stack:

        def serve(messages, **settings):
            board = feed(Board(BoardSettings(**settings)), messages)
            return board, stack.enter_context(serving(board, BoardSettings()))

        yield serve


@pytest.fixture(params=["live", "report"])
def show(request, page, serve, tmp_path):
    """Opens the page on windows and story messages, at the window numbered `at`. Only a live page has relations."""

    def show(messages, relations=(), at=None):
        if request.param == "live":
            board, url = serve(messages)
            board.add_relations(relations)
        else:
            with reporting(tmp_path / "run.html") as report:
                feed(report, messages)
            url = (tmp_path / "run.html").as_uri()
        page.goto(url if at is None else f"{url}#{start(at)}")
        return url

    return show
