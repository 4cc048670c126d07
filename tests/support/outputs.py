"""Invented output messages, and ways to give them to a board or put them on the output topics."""

import json
import uuid
import zlib

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from upwell.model.windows import iso
from upwell_services.kafka.settings import Kafka

FIRST_START = 1_700_000_100


def post(text, at=FIRST_START, **more):
    return {
        "id": f"post {zlib.crc32(text.encode())}",
        "created_at": iso(at),
        "author": "ana",
        "url": None,
        "text": text,
        **more,
    }


def told(name, number=1, state=None, at=FIRST_START + 10, authors=5, texts=None, **more):
    """A story's message. The first is `new`, and later ones are updates unless `state` says otherwise."""
    state = state or ("new" if number == 1 else "update")
    has_text = state != "withdrawn"
    return {
        "schema": 1,
        "id": f"id of {name}/{number}",
        "story": f"id of {name}",
        "state": state,
        "at": iso(at),
        "began": iso(FIRST_START if number > 1 else at - 10),
        "headline": name * has_text,
        "title": name * has_text,
        "keywords": name.split() * has_text,
        "score": 20.0,
        "authors": authors,
        "examples": [
            post(text) for text in ([f"On {name}"] if texts is None else texts) * (state in ("new", "update"))
        ],
        **more,
    }


def story(name, state="new", authors=40, keywords=None, text=None, url=None, author="ana"):
    """A story as a window lists it."""
    example = post(text or f"On {name}", url=url, author=author)
    return {
        "id": f"id of {name}",
        "state": state,
        "headline": name,
        "title": name,
        "keywords": keywords or name.split(),
        "score": 2.0 * authors * (state != "ended"),
        "authors": authors * (state != "ended"),
        "examples": [] if state == "ended" else [example],
    }


def start(number):
    return FIRST_START + 300 * number


def window(number, *stories, keywords=None, **more):
    listed = keywords or [keyword for one in stories if one["state"] != "ended" for keyword in one["keywords"]]
    best = max((one["score"] for one in stories), default=50.0)
    return {
        "schema": 1,
        "id": f"{iso(start(number))}/300",
        "window_start": iso(start(number)),
        "window_end": iso(start(number + 1)),
        "posts": 1000 + number % 50,
        "bursts": [
            {"rank": rank, "keyword": keyword, "score": best / rank, "count": 40, "expected": 1.5}
            for rank, keyword in enumerate(listed, 1)
        ],
        "stories": list(stories),
        **more,
    }


def feed(output, messages):
    """Give windows and story messages to a board or a report."""
    for message in messages:
        (output.add_story if "story" in message else output.add_window)(message)
    return output


def relation(a, b, day="2023-11-14", rank=1):
    return {
        "schema": 1,
        "id": f"{day}/{a}/{b}",
        "day": day,
        "rank": rank,
        "a": a,
        "b": b,
        "similarity": 0.91,
        "lag_days": 1,
        "chance": 0.002,
        "first_day": "2023-11-07",
        "timeline_a": [3, 4, None, 5, 90, 20, 6, 4],
        "timeline_b": [5, 3, None, 4, 6, 70, 25, 3],
        "totals": [900, 950, None, 1000, 1100, 1000, 900, 950],
    }


def with_output_topics(brokers):
    kafka = Kafka(tuple(brokers.split(",")), f"test-{uuid.uuid4().hex[:8]}")
    admin = AdminClient({"bootstrap.servers": brokers})
    for answer in admin.create_topics([NewTopic(kafka.named(name), 1) for name in ("stories", "bursts")]).values():
        answer.result()
    return kafka


def publish(kafka, *messages):
    producer = Producer({"bootstrap.servers": ",".join(kafka.kafka_brokers), "enable.idempotence": True})
    for message in messages:
        producer.produce(kafka.named("stories" if "story" in message else "bursts"), json.dumps(message), message["id"])
    assert producer.flush(60) == 0


def kafka_flags(kafka):
    return ["--kafka-brokers", ",".join(kafka.kafka_brokers), "--topic-prefix", kafka.topic_prefix]
