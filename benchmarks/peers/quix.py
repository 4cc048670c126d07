"""Quix Streams, in one process: `python -m benchmarks.peers.quix BROKERS IN OUT STOPWORDS SECONDS`."""

import json
import sys
from datetime import datetime
from pathlib import Path

from quixstreams import Application

from benchmarks.peers.paper import LINK, Ranker, keywords


def main(brokers: str, source: str, sink: str, stopwords_path: str, seconds: int) -> None:
    stopwords = frozenset(json.loads(Path(stopwords_path).read_bytes())["en"])
    app = Application(
        brokers,
        consumer_group=sink,
        auto_offset_reset="earliest",
        use_changelog_topics=False,
        state_dir=Path(stopwords_path).with_name(sink),
    )
    posts = app.topic(
        source, timestamp_extractor=lambda post, *_: int(datetime.fromisoformat(post["created_at"]).timestamp() * 1000)
    )
    ranker, counts, start = Ranker(), {}, None

    def rank(closed: dict) -> list[dict]:
        """A window is whole when a count from the next one comes."""
        nonlocal counts, start
        whole = []
        if closed["start"] != start and counts:
            whole, counts = [{"start": start // 1000, "top": ranker.rank(counts)}], {}
        start, counts[closed["keyword"]] = closed["start"], closed["value"]
        return whole

    (
        app.dataframe(posts)
        .apply(lambda post: keywords(LINK.sub(" ", post["text"]), stopwords), expand=True)
        .group_by(lambda keyword: keyword, name="keyword")
        .tumbling_window(seconds * 1000)
        .count()
        .final(closing_strategy="partition")
        .apply(lambda closed, key, *_: closed | {"keyword": key}, metadata=True)
        .apply(rank, expand=True)
        .to_topic(app.topic(sink))
    )
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:5], int(sys.argv[5]))
