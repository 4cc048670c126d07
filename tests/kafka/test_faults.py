"""The short fault run: every service is killed, and every kind of fault happens once."""

import pytest

from tests.kafka.faults import Trial

FAULTS = [
    ("kill_mid_write", "listener"),
    ("add_replica", "ranker"),
    ("kill_mid_write", "filter"),
    ("adjust", "listener"),
    ("add_replica", "packer"),
    ("kill", "packer"),
    ("kill_mid_write", "ranker"),
    ("kill", "dtw"),
    ("restart_broker", "kafka"),
    ("remove_replica", "ranker"),
    ("pause", "ranker"),
    ("kill_mid_recovery", "filter"),
]


@pytest.mark.timeout(600)
def test_output_is_exact_through_faults(kafka_cluster, tmp_path):
    with kafka_cluster() as cluster:
        assert Trial(cluster, tmp_path, seed=0, posts=80_000).run(FAULTS) >= 7
