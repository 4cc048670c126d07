"""The guide to running on Kafka, command by command."""

import json
import uuid

from tests.kafka import streams
from tests.support.guides import Guide


def test_the_guide_works_as_written(brokers, tmp_path):
    own = uuid.uuid4().hex[:8]
    swaps = {f"--topic-prefix {name}": f"--topic-prefix {name}-{own}" for name in ("trial", "export")}
    streams.write(tmp_path / "posts.jsonl", streams.posts(5, 1000, days=1))
    with Guide("kafka.md", tmp_path, swaps, UPWELL_KAFKA_BROKERS=brokers) as guide:
        guide.skip("make kafka")
        pipeline = guide.start("--source demo")
        pipeline.await_output("the board is at http://")
        reader = guide.start("tail stories")
        reader.await_output("voices")
        packer = guide.start("serve packer")
        packer.await_output("packer: ready")
        assert [started.interrupt() for started in (reader, packer, pipeline)] == [0, 0, 0]
        assert "Traceback" not in pipeline.output

        windows = [json.loads(line) for line in guide.run("posts.jsonl").stdout.splitlines()]
        assert sum(window["posts"] for window in windows) > 900

        listed = guide.run("upwell topics").stdout
        assert f"export-{own}.bursts: kept for 7 days" in listed and "should change" not in listed
