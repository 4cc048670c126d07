"""Fixtures for every test: a clean environment, and a real Kafka broker."""

import contextlib
import os

import pytest

from tests.support.broker import QUICK_TO_JOIN, SINGLE_NODE, Cluster, KafkaUnavailable, kafka_jars

GIVEN_BROKERS = os.environ.get("UPWELL_KAFKA_BROKERS")


@pytest.fixture(scope="session", autouse=True)
def _without_upwell_variables():
    """Every variable is a setting, so a developer's own would change what the tests see."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("UPWELL_")]:
            patch.delenv(name)
        yield


def pytest_itemcollected(item):
    if {"brokers", "kafka_cluster"} & set(getattr(item, "fixturenames", ())):
        item.add_marker("broker")


@pytest.fixture(scope="session")
def brokers():
    """The bootstrap address of a broker that all tests share. Give each test a topic prefix of its own."""
    if GIVEN_BROKERS:
        yield GIVEN_BROKERS
    elif _docker_answers():
        with _kafka_container() as container:
            yield container.get_bootstrap_server()
    else:
        _require_jars("UPWELL_KAFKA_BROKERS is not set, no Docker engine answers, and ")
        with Cluster() as cluster:
            yield cluster.bootstrap


@pytest.fixture(scope="session")
def kafka_cluster():
    """The `Cluster` class, for tests that kill or configure brokers of their own."""
    _require_jars("")
    return Cluster


def _require_jars(context):
    try:
        kafka_jars()
    except KafkaUnavailable as error:
        give_up = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        give_up(f"No Kafka broker: {context}{error}")


def _docker_answers():
    import docker

    try:
        with contextlib.closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


def _kafka_container():
    from testcontainers.community.kafka import KafkaContainer

    container = KafkaContainer().with_kraft()
    for name, value in (SINGLE_NODE | QUICK_TO_JOIN).items():
        container.with_env(f"KAFKA_{name.upper().replace('.', '_')}", str(value))
    return container
