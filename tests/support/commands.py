"""Runs the `upwell` command as a user does."""

import csv
import io
import json
import os
import subprocess
import sys

UPWELL = [sys.executable, "-m", "upwell_services"]


def upwell(*arguments, stdin=None, **variables):
    details = {"input": stdin, "env": os.environ | variables, "capture_output": True, "encoding": "utf-8"}
    return subprocess.run([*UPWELL, *map(str, arguments)], check=False, **details)


def printed(*arguments):
    """The JSON Lines of a run that must succeed."""
    run = upwell(*arguments, "--format=jsonl")
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def unread(*arguments):
    """A run whose output goes to a pipe that has lost its reader, as after `| head`."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as output:
        return subprocess.run([*UPWELL, *map(str, arguments)], stdout=output, stderr=subprocess.PIPE, check=False)


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
