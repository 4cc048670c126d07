"""A long stream whose vocabulary keeps growing: `python -m tests.kafka.soak FOLDER_OF_REAL_POSTS`."""

import contextlib
import tempfile
import time
from collections import defaultdict

import click
import psutil
from confluent_kafka import Consumer, TopicPartition

from benchmarks.data import WINDOW, Corpus
from tests.kafka.pipeline import Pipeline
from tests.kafka.reference import each_revision_once
from tests.support.broker import Cluster
from upwell_services.kafka.topics import CHANGELOG

PARTS = 5
GROWTH_ALLOWED = 1.25


def measure(pipeline, services, consumer):
    sizes = {}
    for name, service in services.items():
        with contextlib.suppress(psutil.NoSuchProcess):
            sizes[f"{name} MB"] = psutil.Process(service.process.pid).memory_info().rss / 1e6
    sizes["table MB"] = services["ranker"].metric("upwell_table_bytes") / 1e6
    sizes["table keys"] = services["ranker"].metric("upwell_table_keys")
    for topic in (CHANGELOG, "shard-state", "merge-state", "bags", "clean"):
        first, end = consumer.get_watermark_offsets(TopicPartition(f"{pipeline.prefix}.{topic}", 0), 30)
        sizes[f"{topic}/0 records"] = end - first
    return sizes


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--posts", default=20_000_000, show_default=True)
@click.option("--per-window", default=20_000, show_default=True)
def main(data, posts, per_window):
    """Prints each size's peak in each fifth of the run. Fails if one process's output differs, or memory grows."""
    file = Corpus(data).scaled(posts, per_window)
    windows = -(-posts // per_window)
    peaks = defaultdict(lambda: [0] * PARTS)
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        pipeline = Pipeline(cluster.bootstrap, folder, window=f"{WINDOW}s")
        consumer = Consumer({"bootstrap.servers": cluster.bootstrap, "group.id": "soak"})
        with pipeline, contextlib.closing(consumer):
            services = {name: service.await_ready() for name, service in pipeline.start_workers().items()}
            services["listener"] = pipeline.start("listener", file).await_ready()
            started, published = time.monotonic(), 0
            while published < windows:
                pipeline.check_exits()
                for name, size in measure(pipeline, services, consumer).items():
                    part = PARTS * published // windows
                    peaks[name][part] = max(peaks[name][part], size)
                time.sleep(0.25)
                published = consumer.get_watermark_offsets(TopicPartition(f"{pipeline.prefix}.bursts", 0), 30)[1]
            print(f"{posts:,} posts in {time.monotonic() - started:.1f} s")
            for name, service in services.items():
                if service.running:
                    print(f"{name}: {service.metric('process_cpu_seconds_total'):.1f} s of CPU")
            found = pipeline.await_messages("bursts", windows)
            stories = each_revision_once(pipeline.values("stories"))
        for name, sizes in peaks.items():
            print(f"{name:34}" + "".join(f"{size:8.0f}" for size in sizes), flush=True)
        assert found == pipeline.printed("detect", file), "the windows are not those of detect"
        assert stories == pipeline.printed("stories", file), "the story messages are not those of `stories`"
    if windows >= 500:  # The baselines and the history take some hundreds of windows to fill.
        for name, sizes in peaks.items():
            assert not name.endswith("MB") or sizes[-1] <= GROWTH_ALLOWED * max(sizes[:3]), f"{name} grows"
    print(f"the {len(found):,} windows and {len(stories):,} story messages are those of one process")


if __name__ == "__main__":
    main()
