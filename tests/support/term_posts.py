"""A month of invented posts whose terms have known relations."""

import json
import random
from datetime import UTC, datetime, timedelta

START = datetime(2024, 4, 1, tzinfo=UTC)
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


def invented_words(rng, count):
    return ["".join(rng.choices(_SYLLABLES, k=3)) for _ in range(count)]


class Month:
    """Every post has its own author, and everyday words around whatever it is about."""

    def __init__(self, everyday_posts=60):
        self.rng, self.posts = random.Random(0), []
        self._everyday = invented_words(self.rng, 400)
        self.add(range(30), everyday_posts, lambda rng: [])

    def add(self, days, posts_a_day, phrases, **fields):
        """`phrases(rng)` gives what one post says, in any order."""
        for day in days:
            for _ in range(posts_a_day):
                said = phrases(self.rng)
                self.rng.shuffle(said)
                words = [word for phrase in [*said, ""] for word in (*self.rng.sample(self._everyday, 2), phrase)]
                self.post(day + self.rng.random(), " ".join(words).strip(), **fields)

    def post(self, day, text, **fields):
        number = len(self.posts)
        time = (START + timedelta(day)).isoformat()
        self.posts.append({"id": f"p{number}", "created_at": time, "text": text, "author": f"u{number}", "lang": "en"})
        self.posts[-1] |= fields

    def write(self, path):
        path.write_text("\n".join(map(json.dumps, sorted(self.posts, key=lambda post: post["created_at"]))))
        return path


def some(rng, *phrases, chance=0.6):
    return [phrase for phrase in phrases if rng.random() < chance]


def eventful_month():
    """A speech and a flood that share one day, a strike, and a quake that is told in two languages."""
    month = Month()
    speech = ["State of the Realm", "#SOTR", "#StateOfTheRealm"]
    month.add([9], 150, lambda rng: [rng.choice(speech), *some(rng, "applause", "podium")])
    month.add([9], 80, lambda rng: some(rng, "Elmwick River", "levee", "sandbags"))
    month.add([3, 15, 24], 40, lambda rng: some(rng, "picket", "overtime", "dockers"))
    month.add([3, 15, 24], 15, lambda rng: [f"wildcat {rng.choice(['port', 'rail', 'bus', 'tram', 'mine'])} strike"])
    month.add([6, 18, 27], 30, lambda rng: ["earthquake"])
    month.add([6, 18, 27], 30, lambda rng: ["terremoto"], lang="es")
    month.add(range(30), 60, lambda rng: [], lang="es")
    return month
