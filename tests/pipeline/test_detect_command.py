import json
import signal
import subprocess

import pytest

from tests.support.commands import UPWELL, csv_rows, printed, unread, upwell
from tests.support.streams import Stream, all_keywords


@pytest.fixture(scope="module")
def stream():
    stream = Stream()
    stream.event(20, "\x1b[2J\u202e volcano")
    return stream


def test_the_table_shows_stories_and_keeps_text_inert(stream, tmp_path):
    run = upwell("detect", stream.write(tmp_path / "posts.jsonl"), UPWELL_WINDOW="1m")
    assert "2024-03-01 12:20:00 to 12:21:00 UTC  250 posts" in run.stdout
    assert "Story new, 50 authors" in run.stdout
    assert "\x1b" not in run.stdout
    assert "\u202e" not in run.stdout
    assert "Read 5,050 records, dropped 0, counted 5,050 posts in 25 windows." in run.stderr


def test_a_malformed_line_is_skipped_counted_and_named(stream, tmp_path):
    stream.write(tmp_path / "posts.jsonl")
    lines = (tmp_path / "posts.jsonl").read_text().splitlines()
    run = upwell("detect", "-", "--window", "1m", "--format", "jsonl", stdin="\n".join([*lines[:6], "{oops", *lines]))
    assert run.returncode == 0
    assert [json.loads(line) for line in run.stdout.splitlines()] == stream.detect()
    assert "line 7: malformed" in run.stderr
    assert "dropped 7 (6 repeat, 1 malformed)" in run.stderr


@pytest.mark.parametrize(
    ("posts", "window", "advice"),
    [
        (200, "1h", "too few for a baseline. Try --window 5m."),
        (12, "1m", "too thin, at 12.0 posts each. Try --window 5m."),
    ],
)
def test_a_run_with_no_bursts_suggests_a_window(posts, window, advice, tmp_path):
    path = Stream(minutes=50, posts=posts).write(tmp_path / "posts.jsonl")
    assert advice in upwell("detect", path, "--window", window).stderr


def test_the_demo_is_marked_and_shows_events_but_no_spam():
    run = upwell("detect", "--source", "demo", "--format", "jsonl")
    windows = [json.loads(line) for line in run.stdout.splitlines()]
    assert all(window["synthetic"] for window in windows)
    told = [story["headline"].lower() for window in windows for story in window["stories"] if story["state"] == "new"]
    for event in "granizo", "earthquake", "meteor", "power cut", "cup final":
        assert sum(event in headline for headline in told) == 1
    assert "gems" not in run.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jsonl"], "absent.jsonl"),
        (["-", "--window", "7m"], "does not divide a day"),
        (["-", "--languages", "english"], "two-letter"),
        (["-", "--top", "-1"], "0 or more"),
        (["-", "--blocklist", "absent.txt"], "absent.txt"),
        ([], "--source"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    run = upwell("detect", *arguments, stdin="")
    assert run.returncode != 0
    assert run.stdout == ""
    [line] = run.stderr.splitlines()
    assert cause in line


def test_the_report_is_whole_when_nobody_reads_the_output(stream, tmp_path):
    path = stream.write(tmp_path / "posts.jsonl")
    printed("detect", path, "--window=1m", "--report", tmp_path / "read.html")
    assert unread("detect", path, "--window=1m", "--report", tmp_path / "unread.html").returncode == 0
    assert (tmp_path / "unread.html").read_bytes() == (tmp_path / "read.html").read_bytes()


def test_csv_has_a_row_for_each_keyword_and_no_formula(tmp_path):
    stream = Stream()
    stream.event(20, "@harbourmaster")
    path = stream.write(tmp_path / "posts.jsonl")
    rows = csv_rows(upwell("detect", path, "--window=1m", "--format=csv").stdout)
    assert len(rows) == len(all_keywords(stream.detect()))
    assert {"window_start": "2024-03-01T12:20:00Z", "keyword": "'@harbourmaster", "count": "50"} in [
        {name: row[name] for name in ("window_start", "keyword", "count")} for row in rows
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_report_is_whole_while_the_board_stays_up_until_a_signal(stop, tmp_path):
    command = [*UPWELL, "detect", "--source=demo", "--board", "--report=run.html"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background job ignores it.
    ) as process:
        try:
            assert any("stays up" in line for line in process.stderr)
            assert "earthquake" in (tmp_path / "run.html").read_text()
            process.send_signal(stop)
            assert process.wait(10) == 0
        finally:
            process.kill()
