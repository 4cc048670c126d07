"""Puts hand-made messages on an output topic."""

import json
import uuid

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from upwell_services.kafka.settings import Kafka


def with_bursts_topic(brokers):
    kafka = Kafka(tuple(brokers.split(",")), f"test-{uuid.uuid4().hex[:8]}")
    admin = AdminClient({"bootstrap.servers": brokers})
    admin.create_topics([NewTopic(kafka.named("bursts"), 1)])[kafka.named("bursts")].result()
    return kafka


def publish(kafka, *windows):
    producer = Producer({"bootstrap.servers": ",".join(kafka.kafka_brokers), "enable.idempotence": True})
    for window in windows:
        producer.produce(kafka.named("bursts"), json.dumps(window))
    assert producer.flush(60) == 0
