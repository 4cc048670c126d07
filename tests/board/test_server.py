"""The documented endpoints, and the report's handling of files."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.support.outputs import relation, start, story, window
from upwell.board.model import Board
from upwell.board.report import reporting
from upwell.board.server import serving
from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings

WINDOWS = [window(0), window(1, story("fire", authors=5)), window(2, story("fire", "ongoing", 9)), window(3)]


@pytest.fixture
def board():
    board = Board(keep=3)
    for message in [*WINDOWS, WINDOWS[2], WINDOWS[3]]:
        board.add_window(message)
    return board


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
        report.add_window(WINDOWS[1])
        raise KeyboardInterrupt
    assert "On fire" in path.read_text()
    assert list(tmp_path.iterdir()) == [path]
