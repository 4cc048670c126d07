"""`upwell detect --source`, as a user runs it."""

import json
import subprocess
import sys
import time

from tests.support.live_servers import STALL, Script, jetstream_frame, post, serving

DETECT = [sys.executable, "-m", "upwell_services", "detect", "--format", "jsonl", "--window", "1s"]


def test_windows_keep_closing_after_the_source_goes_quiet():
    script = Script([*(jetstream_frame(n % 5, time.time()) for n in range(10)), STALL], websocket=True)
    with serving({"/subscribe": script.handle}) as address:
        command = [*DETECT, "--source", "bluesky", "--bluesky-url", f"ws://{address}", "--bluesky-history", "0"]
        command += ["--bluesky-api-url", f"http://{address}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                counts = []
                while sum(counts) < 5 or counts[-1]:
                    counts.append(json.loads(process.stdout.readline())["posts"])
            finally:
                process.kill()
    assert sum(counts) == 5


def test_old_posts_on_a_live_stream_are_reported_and_not_counted():
    lines = [post("1", 1e9, "ancient news"), post("2", time.time(), "fresh news")]
    ran = subprocess.run([*DETECT, "--source", "stdin"], input=b"\n".join(lines), capture_output=True, check=True)
    assert sum(json.loads(line)["posts"] for line in ran.stdout.splitlines()) == 1
    assert b"too old" in ran.stderr
    assert b"as a file" in ran.stderr
