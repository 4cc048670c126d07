"""Times the page in a browser with 50,000 stories made of real posts: `python -m benchmarks.board_page POSTS`."""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.browsers import launch
from tests.support.outputs import feed, start, story, told, window
from upwell.board.model import Board
from upwell.board.report import reporting
from upwell.board.server import serving
from upwell.reading import read_in_order
from upwell.settings.board import BoardSettings
from upwell.settings.reading import Reading

STORIES_A_WINDOW = 25
# Seconds from typing a query to the first frame that shows its answer.
SEARCH = """query => new Promise((done) => {
  const [field, began] = [document.getElementById("find"), performance.now()];
  const observer = new MutationObserver(() => {
    observer.disconnect();
    requestAnimationFrame(() => done((performance.now() - began) / 1000));
  });
  observer.observe(document.getElementById("view"), { childList: true, subtree: true, characterData: true });
  field.value = query;
  field.dispatchEvent(new Event("input"));
})"""


def messages(texts, stories):
    """Each story has three posts and an end, and every fifth has an update with three more."""
    chance = random.Random(1)
    for number in range(stories // STORIES_A_WINDOW):
        listed = []
        for place in range(STORIES_A_WINDOW):
            name, voices = f"{number} {place}", chance.randint(5, 500)
            news = 1 + (place % 5 == 0)
            for message in range(1, news + 1):
                posts = chance.sample(texts, 3)
                words = {"headline": posts[0][:140], "keywords": posts[1].split()[:6]}
                yield told(name, message, at=start(number) + 10 * message, texts=posts, **words)
            yield told(name, news + 1, "ended", at=start(number) + 200, authors=voices, **words)
            listed.append(story(name, authors=voices))
        yield window(number, *listed)


def measure(browser, url, queries):
    with browser.new_context() as context:
        page = context.new_page()
        began = time.perf_counter()
        page.goto(url)
        page.locator("#view article").first.wait_for()
        opened = time.perf_counter() - began
        first, *later = [page.evaluate(SEARCH, query) for query in queries]
    return f"{opened:.2f} | {first:.2f} | {statistics.median(later):.3f} | {max(later):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts")
    parser.add_argument("--stories", type=int, default=50_000)
    parser.add_argument("--browsers", nargs="+", default=["chromium", "firefox"])
    given = parser.parse_args()
    texts = [text for batch in read_in_order([given.posts], Reading()) for text in batch.posts["text"]]
    told_messages = list(messages(texts, given.stories))
    # Two words of a post that is shown, and between them a word that most stories have.
    posts = [message["examples"][0]["text"] for message in told_messages[:200] if message.get("examples")]
    queries = [query for post in posts[:10] for query in (" ".join(post.split()[1:3]), "the")]

    board = feed(Board(BoardSettings()), told_messages)
    with tempfile.TemporaryDirectory() as folder, serving(board, BoardSettings()) as url, sync_playwright() as driver:
        path = Path(folder, "run.html")
        with reporting(path) as report:
            feed(report, told_messages)
        print(f"{given.stories:,} stories; the report has {path.stat().st_size / 1e6:.0f} MB. Times are in seconds.\n")
        print("| Page | Opens | First search | Later searches, median | Slowest |\n|---|---:|---:|---:|---:|")
        for name in given.browsers:
            with launch(driver, name) as browser:
                for kind, address in ("live", url), ("report", path.as_uri()):
                    print(f"| {name}, {kind} | {measure(browser, address, queries)} |", flush=True)


if __name__ == "__main__":
    main()
