"""A synthetic stream: everyday talk in an imaginary town, a few events, and some spam that should not be listed."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

import polars as pl

from upwell.model.posts import CONTENT, Batch, as_posts

START = datetime(2030, 5, 4, 9, tzinfo=UTC)
POSTS_A_MINUTE = 300
EVENT_EVERY, EVENT_LASTS = 20, 7  # Minutes.

# Each slot of a sentence is filled with one of its alternatives.
_EVERYDAY = {
    "en": [
        "Just|Finally|Today I|We|My sister|A friend|The kids|Our neighbour",
        "tried|found|missed|loved|shared|finished|bought|forgot|made|wanted",
        "the new|some|that old|another|a cheap|a huge|the best|a tiny",
        "coffee|book|playlist|recipe|jacket|film|puzzle|sandwich|podcast|bike|plant|game|cake|photo",
        "at work|after lunch|on the bus|in the park|before class|at home|by the station|this weekend",
    ],
    "es": [
        "Hoy|Por fin|Ayer|Esta tarde|Otra vez",
        "probé|encontré|perdí|compré|terminé|preparé",
        "un café|un libro|una receta|una película|un juego|una tarta|una canción",
        "con mi hermana|en el parque|después de clase|en el trabajo|en casa|con amigos",
    ],
    "ar": [
        "اليوم|أخيرا|أمس|هذا الصباح",
        "جربت|وجدت|اشتريت|أحببت|شاركت",
        "قهوة جديدة|كتابا قديما|وصفة سهلة|فيلما طويلا|لعبة ممتعة|صورة جميلة",
        "مع أختي|في الحديقة|بعد الغداء|في العمل|مع الأصدقاء",
    ],
}
# What a witness adds after the news. Without words of their own, the posts would be copies of one another.
_REMARKS = {
    "en": [
        "Heard it|Saw it|Got the news|Found out|Read it|Was told",
        "at work|after lunch|on the bus|in the park|before class|at home|by the station",
        "with my sister|from a friend|with the kids|from our neighbour|over coffee|during a podcast",
    ],
    "es": _EVERYDAY["es"],
    "ar": _EVERYDAY["ar"],
}
# Each event's language, the sentence that tells it, and what is said of it from its fifth minute.
_EVENTS = [
    ("en", "Power cut in {place}, trams stuck.|A power cut has hit {place}.|{place} power cut: no lights.",
     "Substation fire caused the {place} power cut."),
    ("en", "{place} win the cup final 2-1.|Cup final won by {place}!|{place} take the cup final on penalties.", None),
    ("ar", "عاصفة رملية تغطي الميناء.|عاصفة رملية تضرب الميناء.|عاصفة رملية فوق الميناء.", None),
    ("en", "A whale is in {place} harbour.|Humpback whale seen in {place} harbour!|Whale circling {place} harbour.",
     "Divers freed the {place} whale from nets."),
    ("es", "Granizo enorme cae sobre {place}.|Tormenta de granizo en {place}.|El granizo golpea {place}.", None),
    ("en", "Earthquake felt in {place}.|Strong earthquake shakes {place}.|Magnitude 5.1 earthquake near {place}.",
     "Bridge closed after the {place} earthquake."),
    ("en", "A green meteor over {place}!|Meteor explodes above {place}.|Bright meteor seen over {place}.", None),
]  # fmt: skip
_FOLLOW_UP_FROM = 4
_PLACES = [
    first + last for last in ("wick", "haven", "mere", "ford") for first in ("Ash", "Brin", "Cold", "Dun", "Elm")
]


def demo_posts(start: float, end: float, seed: int = 1) -> pl.DataFrame:
    """The posts from one Unix time up to another. The stream is endless: any minute's follow from the seed alone."""
    posts = pl.concat([_minute(seed, minute) for minute in range(int(start // 60), int(end // 60) + 1)])
    return posts.filter(pl.col("created_at").dt.epoch("us").is_between(int(start * 1e6), int(end * 1e6), "left"))


def demo_batches(start: datetime = START, minutes: int = 120, seed: int = 1) -> Iterator[Batch]:
    first = start.timestamp()
    for minute in range(0, minutes, 60):
        yield Batch(demo_posts(first + 60 * minute, first + 60 * min(minute + 60, minutes), seed))


@lru_cache(maxsize=4)
def _minute(seed: int, minute: int) -> pl.DataFrame:
    rng = random.Random(f"{seed}/{minute}")

    def post(language: str, *slots: str) -> tuple[str, str, str]:
        text = " ".join(rng.choice(slot.split("|")) for slot in slots)
        return text, f"demo_{rng.randrange(100_000)}", language

    languages = rng.choices(list(_EVERYDAY), [7, 2, 1], k=POSTS_A_MINUTE + rng.randrange(-30, 30))
    rows = [post(language, *_EVERYDAY[language]) for language in languages]
    event, age = divmod(minute, EVENT_EVERY)
    if age < EVENT_LASTS:
        language, news, follow_up = _EVENTS[event % len(_EVENTS)]
        news = (follow_up if follow_up and age >= _FOLLOW_UP_FROM else news).format(place=_PLACES[event % len(_PLACES)])
        rows += [post(language, news, *_REMARKS[language]) for _ in range(60 - 7 * age)]
    elif age > EVENT_EVERY - 5:
        rows += [(f"Win free gems now https://example.org/{rng.getrandbits(32)}", f"bot_{n}", "en") for n in range(40)]
    rng.shuffle(rows)

    ids = [f"demo-{minute}-{place:03}" for place in range(len(rows))]
    times = [60_000_000 * minute + 1000 * (60_000 * place // len(rows)) for place in range(len(rows))]
    texts, authors, tags = zip(*rows, strict=True)
    return as_posts(pl.DataFrame([ids, times, texts, authors, tags, [None] * len(rows)], CONTENT, orient="col"))
