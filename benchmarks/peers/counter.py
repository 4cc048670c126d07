"""Plain Python: `python -m benchmarks.peers.counter POSTS STOPWORDS SECONDS [--detect] [--count-only]`."""

import sys
from collections import Counter
from datetime import datetime
from itertools import groupby
from pathlib import Path

import eldc
import orjson

from benchmarks.peers.paper import LINK, Ranker, keywords


def main(path: str, stopwords_path: str, seconds: int, detect: bool, count_only: bool) -> None:
    lists = {code: frozenset(words) for code, words in orjson.loads(Path(stopwords_path).read_bytes()).items()}
    english, ranker = lists["en"], Ranker()
    if detect:
        eldc.init()
    with Path(path).open("rb") as lines:
        posts = map(orjson.loads, lines)
        for window, group in groupby(
            posts, lambda post: datetime.fromisoformat(post["created_at"]).timestamp() // seconds
        ):
            counts: Counter[str] = Counter()
            for post in group:
                text = LINK.sub(" ", post["text"])
                counts.update(keywords(text, lists.get(eldc.detect(text), english) if detect else english))
            top = [] if count_only else ranker.rank(counts)
            print(orjson.dumps({"start": int(window * seconds), "top": top}).decode())


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), "--detect" in sys.argv, "--count-only" in sys.argv)
