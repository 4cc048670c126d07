"""`upwell stories`: its summary, periods and CSV, and the --state that it shares with `detect`."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.commands import UPWELL, csv_rows, printed, unread, upwell
from tests.support.live_servers import post
from tests.support.streams import Stream
from upwell import Detector


@pytest.fixture(scope="module")
def stream():
    stream = Stream(minutes=25, posts=100)
    stream.event(12, "volcano erupts", "ash cloud")
    for number in range(80):
        text = f"=SUM({stream.words(2)}) bridge collapse {stream.words(2)} rescue boats {stream.words(2)}"
        stream.post(20, text, f"+44{number}")
    stream.chatter(20, 30, lang="es")
    stream.chatter(22, 30, lang="es")
    return stream


@pytest.fixture(scope="module")
def path(stream, tmp_path_factory):
    return stream.write(tmp_path_factory.mktemp("stories") / "posts.jsonl")


@pytest.fixture(scope="module")
def messages(path):
    return printed("stories", path)


@pytest.fixture
def halves(path, tmp_path):
    """The file, cut inside the second event and so inside a window."""
    lines = Path(path).read_text().splitlines(keepends=True)
    cut = [number for number, line in enumerate(lines) if "bridge" in line][2]
    (tmp_path / "a.jsonl").write_text("".join(lines[:cut]))
    (tmp_path / "b.jsonl").write_text("".join(lines[cut:]))
    return tmp_path / "a.jsonl", tmp_path / "b.jsonl"


def test_the_summary_has_one_row_a_story_with_most_voices_first(path, messages):
    rows = printed("stories", path, "--summary")
    assert sorted(row["story"] for row in rows) == sorted({message["story"] for message in messages})
    assert [row["authors"] for row in rows] == sorted((row["authors"] for row in rows), reverse=True)
    assert "bridge" in rows[0]["headline"]
    assert "volcano" in rows[1]["headline"]


def test_a_period_has_the_messages_of_the_whole_run_that_fall_in_it(path, messages):
    told = next(message for message in messages if "bridge" in message["headline"])
    assert messages[0]["at"] < told["at"]
    within = printed("stories", path, "--since", told["at"], "--until", told["at"])
    assert within == [message for message in messages if message["at"] == told["at"]]
    assert "No story in that period" in upwell("stories", path, "--until=2024-03-01T13:05+01:00").stderr


def test_csv_has_a_row_for_each_message_and_no_formula(path, messages):
    rows = csv_rows(upwell("stories", path, "--format=csv").stdout)
    assert [row["id"] for row in rows] == [message["id"] for message in messages]
    cells = [cell for row in rows for cell in row.values()]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert {"'=SU", "'+44"} <= {cell[:4] for cell in cells}


def test_runs_that_share_a_state_tell_what_one_run_tells(halves, messages, tmp_path):
    first, again, second = (printed("stories", halves[n], "--state", tmp_path / "state") for n in (0, 0, 1))
    assert first
    assert second
    assert not again
    assert first + second + Detector.load(tmp_path / "state").finish().stories == messages


def test_changed_settings_apply_from_the_next_window(halves, path, tmp_path):
    flags = ["--window=1m", "--state", tmp_path / "state"]
    windows = printed("detect", halves[0], *flags) + printed("detect", halves[1], *flags, "--languages=en")
    assert windows[:21] == printed("detect", path, "--window=1m")[:21]
    assert [window["posts"] for window in windows[20:]] == [210, 100, 100, 100]
    assert "saved with --window 1m" in upwell("detect", halves[1], "--state", tmp_path / "state").stderr
    assert upwell("stories", halves[1], "--state", tmp_path / "state").returncode == 0
    upwell("detect", halves[0], "--score=paper", "--state", tmp_path / "paper")
    assert "which has no stories" in upwell("stories", halves[1], "--state", tmp_path / "paper").stderr


def test_stories_that_nobody_read_are_not_saved_as_told(path, tmp_path):
    assert unread("stories", path, "--state", tmp_path / "state").returncode != 0
    assert not (tmp_path / "state").exists()


def stopped_by_sigterm(*arguments, posts):
    """Gives the posts to a live run, and stops it once it has refused an old one that follows them."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*UPWELL, *map(str, arguments), "--source=stdin", "--format=jsonl"], **pipes) as process:
        try:
            process.stdin.write(b"\n".join([*posts, post("old", 1e9, "ancient news"), b""]))
            process.stdin.flush()
            assert any(b"too old" in line for line in process.stderr)
            process.send_signal(signal.SIGTERM)
            return [json.loads(line) for line in process.stdout], process.wait(30)
        finally:
            process.kill()


def test_a_live_run_saves_at_sigterm_and_the_next_counts_each_post_once(tmp_path):
    posts, windows = [post(str(number), time.time(), f"fresh news {number}") for number in range(8)], []
    for sent in posts[:5], posts:
        output, status = stopped_by_sigterm("detect", "--state", tmp_path / "state", posts=sent)
        assert status == 0
        windows += output
    windows += Detector.load(tmp_path / "state").finish().windows
    assert sum(window["posts"] for window in windows) == 8


def test_a_live_run_prints_its_summary_when_it_is_stopped(path):
    rows, status = stopped_by_sigterm("stories", "--summary", path, posts=[])
    assert "volcano" in str(rows)
    assert status == 130


@pytest.mark.parametrize(("cause", "status"), [("KeyboardInterrupt()", 130), ("None", 1)])
def test_ctrl_c_inside_compiled_code_is_a_stop_and_no_crash(cause, status, path):
    program = f"""
from upwell.stages.merge import Merge
from upwell_services.cli.main import main

def tell(*_):
    raise SystemError("returned a result with an exception set") from {cause}

Merge.tell = tell
main()
"""
    run = subprocess.run([sys.executable, "-c", program, "stories", path], capture_output=True, check=False)
    assert (run.returncode, b"Traceback" in run.stderr) == (status, status == 1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--since=yesterday"], "not a date or a time"),
        (["--since=2024-03-02", "--until=2024-03-01"], "--since is after --until"),
        (["--state=absent/state"], "folder absent"),
        (["--state", __file__], "is not a state"),
        (["--state=state", "--until=2024-03-01"], "--until cannot be used with --state"),
    ],
)
def test_a_mistake_gets_one_line(flags, cause):
    run = upwell("stories", "-", *flags, stdin="")
    assert run.returncode != 0
    [line] = run.stderr.splitlines()
    assert cause in line
