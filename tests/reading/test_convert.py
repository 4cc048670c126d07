import gzip
import json
import subprocess
import sys

from tests.support.post_files import json_lines, plain_post


def convert(*arguments, given=b""):
    command = [sys.executable, "-m", "upwell_services", "convert", *arguments]
    return subprocess.run(command, input=given, capture_output=True, check=False)


def test_posts_go_to_standard_output_and_faults_to_standard_error():
    posts = [plain_post(2, text="é \x1b[2J \x9b \u2028"), plain_post(1)]
    done = convert("-", given=gzip.compress((json_lines(*posts) + "{oops\n").encode()))
    assert done.returncode == 0
    lines = done.stdout.decode().splitlines()
    assert [json.loads(line) for line in lines] == [post | dict.fromkeys(["author", "lang", "url"]) for post in posts]
    assert all(line.isprintable() for line in lines)
    assert b"standard input, line 3" in done.stderr
    assert b"Fields used: text from text, time from created_at, id from id." in done.stderr
    assert b"No author in standard input" in done.stderr


def test_a_bad_setting_is_one_line():
    done = convert("-", "--timezone", "Mars/Olympus")
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1
    assert b"not a time zone" in done.stderr
