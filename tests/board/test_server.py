"""The documented endpoints, and the report's handling of files."""

import json
from itertools import permutations
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.support.commands import upwell
from tests.support.outputs import feed, relation, start, story, told, window
from tests.support.programs import ROOT
from upwell.board.model import Board
from upwell.board.report import reporting
from upwell.board.server import serving
from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings

WINDOWS = [window(0), window(1, story("fire", authors=5)), window(2, story("fire", "ongoing", 9)), window(3)]


@pytest.fixture
def board():
    return feed(Board(BoardSettings(board_windows=3)), [*WINDOWS, told("fire"), WINDOWS[2], WINDOWS[3]])


@pytest.fixture
def url(board):
    with serving(board, BoardSettings()) as url:
        yield url


def get(url):
    with urlopen(url) as response:
        return json.load(response)


def status(url, **details):
    try:
        with urlopen(Request(url, **details)) as response:
            return response.status
    except HTTPError as error:
        return error.code


def events(stream):
    for line in stream:
        if line.startswith(b"data: "):
            yield json.loads(line[6:])


def test_the_board_keeps_the_newest_windows_once_each(url):
    assert get(f"{url}api/outline") == {
        "starts": [start(1), start(2), start(3)],
        "posts": [1001, 1002, 1003],
        "scores": [10, 18, 0],
        "window_seconds": 300,
        "stories": {
            "id of fire": {"title": "fire", "keywords": ["fire"], "starts": [start(1), start(2)], "authors": [5, 9]}
        },
    }
    assert get(f"{url}api/windows/{start(2)}") == WINDOWS[2]
    assert get(f"{url}api/windows/latest") == WINDOWS[3]
    assert status(f"{url}api/windows/{start(0)}") == status(f"{url}api/windows/soon") == 404


def test_a_full_ranking_is_cut_short(board):
    board.add_window(window(4, keywords=[f"word{n}" for n in range(500)]))
    assert [burst["rank"] for burst in board.window(start(4))["bursts"]] == list(range(1, 51))


def test_only_the_newest_day_of_pairs_is_kept(board, url):
    new, old = relation("a", "b", "2023-11-15"), relation("c", "d", "2023-11-14")
    board.add_relations([old, new, new, old])
    assert get(f"{url}api/relations") == [new]


def test_events_start_at_the_newest_window_or_resume_after_the_last_seen(board, url):
    resuming = Request(f"{url}api/events", headers={"Last-Event-ID": str(start(1))})
    with urlopen(f"{url}api/events") as fresh, urlopen(resuming) as resumed:
        assert [next(events(fresh)), next(events(resumed)), next(events(resumed))] == [WINDOWS[3], *WINDOWS[2:]]
        board.add_window(window(4))
        assert next(events(fresh)) == window(4)
        board.add_relations([relation("a", "b")])
        assert next(events(fresh)) == {"day": "2023-11-14", "pairs": 1}


def test_the_default_is_private_and_read_only(url):
    assert url.startswith("http://127.0.0.1:")
    assert status(url, headers={"Host": "localhost:8080"}) == status(url, headers={"Host": "[::1]:80"}) == 200
    assert status(f"{url}api/outline", headers={"Host": "rebound.example"}) == 403
    assert status(f"{url}api/outline", method="POST") == 405


def test_a_board_on_every_address_answers_only_under_its_own_names(board):
    with serving(board, BoardSettings(board_host="0.0.0.0", board_names=("News.example",))) as url:
        hosts = ["localhost:8080", "127.0.0.1", "news.example:443", "rebound.example", "localhost.rebound.example"]
        assert [status(url, headers={"Host": host}) for host in hosts] == [200, 200, 200, 403, 403]


def test_a_withdrawn_post_leaves_every_endpoint_whichever_message_comes_first():
    original = told("fire", headline="Ring 555", texts=["Ring 555", "On fire"])
    listed = story("fire") | {"headline": "Ring 555", "examples": original["examples"]}
    messages = [original, window(0, listed), told("fire", revision=1)]
    for order in permutations(messages):
        with serving(feed(Board(BoardSettings()), order), BoardSettings()) as url:
            assert get(f"{url}api/windows/latest")["stories"] == [story("fire")]
            assert get(f"{url}api/stories?id=id+of+fire")[0]["messages"] == [messages[2]]
            assert get(f"{url}api/search?q=555") == []


def test_a_reviewed_board_serves_nothing_that_was_not_approved():
    messages = [
        told("fire"),
        told("slur"),
        window(0, story("fire"), story("slur")),
        told("fire", revision=1, approved=True),
    ]
    board = feed(Board(BoardSettings(reviewed=True)), messages)
    board.add_relations([relation("slur", "insult")])
    with serving(board, BoardSettings()) as url:
        for path in ["overview", "outline", "windows/latest"]:
            answer = json.dumps(get(f"{url}api/{path}"))
            assert "fire" in answer and "slur" not in answer
        assert get(f"{url}api/search?q=slur") == get(f"{url}api/relations") == []
        assert get(f"{url}api/stories?id=id+of+slur") == []


def test_a_run_without_kafka_refuses_to_pass_for_reviewed(tmp_path):
    run = upwell("stories", "--source=demo", "--reviewed", "--report", tmp_path / "run.html")
    assert run.returncode != 0 and "--reviewed needs a pipeline on Kafka" in run.stderr
    assert not list(tmp_path.iterdir())


def test_the_oldest_stories_are_forgotten_for_good():
    board = feed(Board(BoardSettings(board_stories=2)), [told("one fire"), told("two fire", at=start(1))])
    assert sorted(board.search("fire")) == ["id of one fire", "id of two fire"]
    feed(board, [told("three fire", at=start(2)), told("one fire", revision=1)])
    assert sorted(board.search("fire")) == ["id of three fire", "id of two fire"]
    assert [entry.id for entry in board.overview()["entries"]] == ["id of two fire", "id of three fire"]


def test_stories_of_windows_that_were_stored_without_messages_are_shown():
    stored = json.loads((ROOT / "tests/kafka/stored/schema-1/bursts.json").read_text())
    board = feed(Board(BoardSettings()), [stored])
    listed = next(one for one in stored["stories"] if one["state"] != "ended")
    assert board.story(listed["id"])["messages"][0]["examples"] == listed["examples"]
    assert listed["id"] in board.search(listed["keywords"][0])


def test_a_keyword_is_charted_from_the_history_and_from_older_windows_that_list_it():
    board = Board(BoardSettings(), history=lambda term: [(start(1), 44, 2.0), (start(2), 3, None)])
    feed(board, [window(0, keywords=["Agüero"]), window(1, keywords=["aguero"]), window(2)])
    assert board.keyword_counts("AGUERO")["counts"] == [(start(0), 40, 1.5), (start(1), 44, 2.0), (start(2), 3, None)]


def test_a_revised_day_of_pairs_replaces_the_earlier_one(board):
    first, revised = relation("a", "b"), relation("c", "d") | {"revision": 1}
    board.add_relations([first, revised, first])
    assert board.relations() == [revised]


def test_a_taken_port_names_the_flag(board, url):
    taken = BoardSettings(board_port=int(url.split(":")[2][:-1]))
    with pytest.raises(UpwellError, match="--board-port"), serving(board, taken):
        pass


@pytest.mark.parametrize("name", ["posts.csv", "no/such/folder.html"])
def test_a_report_refuses_a_bad_path_before_the_run(tmp_path, name):
    (tmp_path / "posts.csv").write_text("precious")
    with pytest.raises(UpwellError, match="report"), reporting(tmp_path / name):
        pytest.fail("the run began")
    assert (tmp_path / "posts.csv").read_text() == "precious"


def test_a_failed_run_keeps_the_old_report_and_an_interrupted_one_keeps_its_windows(tmp_path):
    path = tmp_path / "run.html"
    path.write_text("old")
    with pytest.raises(UpwellError), reporting(path):
        raise UpwellError("unreadable input")
    assert path.read_text() == "old"

    with pytest.raises(KeyboardInterrupt), reporting(path) as report:
        feed(report, [told("fire"), WINDOWS[1]])
        raise KeyboardInterrupt
    assert "On fire" in path.read_text()
    assert list(tmp_path.iterdir()) == [path]
