"""Generated streams for the pipeline's tests."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl

from upwell.model.posts import CONTENT, Batch, as_posts
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages import pipeline

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def vocabulary(size, seed):
    rng = random.Random(seed)
    return ["".join(rng.choice("bdgklmnprstv") + rng.choice("aiou") for _ in range(4)) for _ in range(size)]


class Stream:
    """Posts by minute, over everyday talk with Zipf's frequencies."""

    def __init__(self, minutes=25, posts=200, seed=1, start=NOON):
        self.rng, self.start, self.rows = random.Random(seed), start, []
        self._vocabularies = {}
        for minute in range(minutes):
            self.chatter(minute, posts)

    def words(self, count, lang="en"):
        if lang not in self._vocabularies:
            self._vocabularies[lang] = vocabulary(500, lang)
        return " ".join(self.rng.choices(self._vocabularies[lang], [1 / rank for rank in range(5, 505)], k=count))

    def post(self, minute, text, author="", lang="en"):
        at = self.start + timedelta(minutes=minute, milliseconds=self.rng.randrange(60_000))
        number = len(self.rows)
        author = f"user{number}" if author == "" else author
        self.rows.append((str(number), at, text, author, lang, f"https://example.org/{number}"))

    def chatter(self, minute, posts, lang="en"):
        for _ in range(posts):
            self.post(minute, self.words(7, lang), lang=lang)

    def event(self, minute, *phrases, posts=50, author="", lang="en"):
        """Independent posts that each use all the phrases, among everyday words."""
        for _ in range(posts):
            text = " ".join(f"{self.words(2, lang)} {phrase}" for phrase in phrases)
            self.post(minute, f"{text} {self.words(2, lang)}", author, lang)

    def frame(self):
        return as_posts(pl.DataFrame(self.rows, CONTENT, orient="row")).sort("created_at", "id")

    def detect(self, word_lists=None, **ranking):
        return detect(self.frame(), word_lists, **ranking)

    def write(self, path):
        self.frame().with_columns(pl.col("created_at").dt.strftime("%+")).write_ndjson(path)
        return str(path)


def detect(posts, word_lists=None, **ranking):
    settings = Ranking(**{"window": 60} | ranking), Filtering(), word_lists or WordLists()
    return list(pipeline.detect([Batch(posts)], *settings))


def keywords(window):
    return [burst["keyword"] for burst in window["bursts"]]


def all_keywords(windows):
    return [keyword for window in windows for keyword in keywords(window)]
