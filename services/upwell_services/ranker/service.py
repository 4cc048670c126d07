"""Runs the shards on Faust's event loop and the merge in a thread beside it."""

import asyncio
import logging
import tempfile

from upwell.settings.detection import Ranking
from upwell_services.kafka.link import Link
from upwell_services.ranker.app import make_app
from upwell_services.ranker.merge import run_merge
from upwell_services.ranker.shards import Shards
from upwell_services.runtime import metrics
from upwell_services.runtime.lifecycle import Lifecycle, Stopped


def run(link: Link, lifecycle: Lifecycle, ranking: Ranking) -> None:
    # It logs an error for each retry while a broker is away; the link says that once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    metrics.WINDOW_SECONDS.set(ranking.window)
    logging.getLogger(make_app.__module__).setLevel(logging.ERROR)  # Faust's subclasses log under their own module.
    lifecycle.in_background(lambda: run_merge(link, lifecycle, ranking))
    with tempfile.TemporaryDirectory(prefix="upwell-ranker-") as folder:
        asyncio.run(_run_shards(link, lifecycle, ranking, folder))


async def _run_shards(link: Link, lifecycle: Lifecycle, ranking: Ranking, folder: str) -> None:
    app = make_app(link.kafka, lifecycle.serving.shards, folder)
    shards = Shards(app, link, lifecycle, ranking)
    starting = asyncio.ensure_future(app.start())
    try:
        while not lifecycle.stopping.is_set():
            await asyncio.sleep(0.25)
            if starting.done():
                starting.result()
            if app.crash_reason:
                raise app.crash_reason
            await shards.tend()
        await shards.finish()
    except Stopped:
        pass
    except Exception as error:
        lifecycle.fail(error)
    await app.stop()
