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
_OPENING = "Wow,|Just now:|So,|Hearing of it:|Right now:|Well,|Oh,|Again?|Seriously,|Update:"
_EVENTS = [
    (
        "en",
        _OPENING,
        "power cut|power cut, a total blackout,",
        "in {place}.|across {place}.",
        "No lights|Candles out|Trams stuck",
    ),
    (
        "en",
        _OPENING,
        "{place} win|{place} take",
        "the cup final|the cup final 2-1",
        "with a penalty|in extra time|at last",
    ),
    (
        "ar",
        "عاجل:|الآن:|يا ساتر،|انتبهوا،",
        "عاصفة رملية",
        "تغطي الميناء|تضرب الميناء|فوق الميناء",
        "والرؤية معدومة|والطرق مغلقة|منذ دقائق",
    ),
    (
        "en",
        _OPENING,
        "a whale|a humpback whale",
        "in {place} harbour|off {place} harbour",
        "#whalewatch|by the ferry|and crowds",
    ),
    (
        "es",
        "Ojo,|Ahora mismo:|Madre mía,|Vaya,",
        "granizo enorme|tormenta de granizo",
        "en {place}|sobre {place}",
        "y calles blancas|y coches rotos",
    ),
    (
        "en",
        _OPENING,
        "earthquake|magnitude 5.1 earthquake",
        "near {place}.|felt in {place}.",
        "Shaking windows|Everyone outside|Sirens",
    ),
    ("en", _OPENING, "a meteor|a green meteor", "over {place}|above {place}", "with a loud boom|in daylight|#fireball"),
]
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
        language, *slots = _EVENTS[event % len(_EVENTS)]
        slots = [slot.format(place=_PLACES[event % len(_PLACES)]) for slot in slots]
        rows += [post(language, *slots) for _ in range(60 - 7 * age)]
    elif age > EVENT_EVERY - 5:
        rows += [(f"Win free gems now https://example.org/{rng.getrandbits(32)}", f"bot_{n}", "en") for n in range(40)]
    rng.shuffle(rows)

    ids = [f"demo-{minute}-{place:03}" for place in range(len(rows))]
    times = [60_000_000 * minute + 1000 * (60_000 * place // len(rows)) for place in range(len(rows))]
    texts, authors, tags = zip(*rows, strict=True)
    return as_posts(pl.DataFrame([ids, times, texts, authors, tags, [None] * len(rows)], CONTENT, orient="col"))
