"""A seeded stream with days, bursts, copies, a gap and a vocabulary that keeps growing."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product

import orjson

START = datetime(2024, 3, 1, tzinfo=UTC)
SYLLABLES = ["ba", "do", "fi", "gu", "ka", "lo", "mi", "nu", "po", "ra", "tu", "vo", "zi"]
WORDS = ["".join(parts) + "x" for parts in product(SYLLABLES, repeat=3)]
WEIGHTS = list(accumulate(1 / rank for rank in range(5, len(WORDS) + 5)))


def posts(seed, count, days, start=START):
    chance = random.Random(seed)
    event, event_until, text = "", 0, ""
    for number in range(count):
        if number >= event_until + count // 100:
            event, event_until = " ".join(chance.sample(WORDS[50:400], 2)), number + count // 150
        seconds = int(number / count * (days - 0.25) * 86_400)
        # Six hours in the middle have no posts.
        time = start + timedelta(seconds=seconds, hours=6 * (number > count // 2))
        if chance.random() > 0.03 or not text:
            text = " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=chance.randint(3, 8)))
            text += f" {event}" * (number < event_until and chance.random() < 0.4)
            text += f" #new{number // 7}" * (chance.random() < 0.3)
        yield {
            "id": f"{seed}-{number:09}",
            "created_at": time.isoformat(),
            "text": text,
            "author": f"user{chance.randrange(3000)}",
            "lang": chance.choice(["en", "en", "es", None]),
        }


def write(path, records):
    path.write_bytes(b"".join(orjson.dumps(record) + b"\n" for record in records))
    return path
