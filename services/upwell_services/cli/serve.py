"""`upwell serve`: the services on Kafka. All take the same flags, so one set of variables configures them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell_services.cli.options import option, settings
from upwell_services.kafka.settings import Kafka, Serving, Storage
from upwell_services.runtime.tuning import give_way, use_one_polars_thread

if TYPE_CHECKING:
    from upwell_services.kafka.link import Link
    from upwell_services.runtime.lifecycle import Lifecycle

SERVICES = {
    "listener": "Read files, or a live source, and give each post its window.",
    "filter": "Drop unwanted languages and blocked authors, and find copies.",
    "packer": "Count each window's keywords.",
    "ranker": "Score the keywords, and publish the stories and the bursts.",
    "dtw": "Publish each day's related terms.",
    "board": "Serve the live page.",
}


@dataclass(frozen=True)
class Given:
    kafka: Kafka
    serving: Serving
    storage: Storage
    ranking: Ranking
    filtering: Filtering
    word_lists: WordLists
    reading: Reading
    live: Live
    relating: Relating
    board_settings: BoardSettings


every_setting = settings(*Given.__annotations__.values())
file_arguments = click.argument("files", nargs=-1, metavar="[FILE]...")


@click.group()
def serve() -> None:
    """Run services on Kafka."""


def _check_input(files: tuple[str, ...], given: Given) -> None:
    if files and given.serving.to_inbox:
        raise UpwellError("files cannot be read together with --to-inbox")
    for file in files:
        if file != "-" and not Path(file).exists():
            raise UpwellError(f"cannot read {file}: no such file")


def _run(service: str, given: Given, files: tuple[str, ...] = ()) -> bool:
    """Returns whether the service came to the end of its work, as only the listener can."""
    from upwell_services.runtime.lifecycle import Lifecycle

    if service == "listener":
        _check_input(files, given)
        if files and not given.live.source:
            give_way()
    elif service != "dtw":
        # These scale by replicas, and their frames are too small to be worth handing to other threads.
        use_one_polars_thread()
    finished = False
    with Lifecycle(service, given.serving, ["shards", "merge"] if service == "ranker" else []) as lifecycle:
        from upwell_services.kafka.deletion import topic_ids, watched
        from upwell_services.kafka.link import Link

        link = Link(given.kafka, lifecycle.stopping)
        if service == "board":  # It only reads, and needs no right to write.
            own_topics = link.patiently(lambda: topic_ids(link, ["stories", "bursts", "relations"]))
        else:
            given, own_topics = _join(link, service, given)
        with watched(link, lifecycle, own_topics):
            finished = _work(service, link, lifecycle, given, files)
    return finished


def _join(link: "Link", service: str, given: Given) -> tuple[Given, dict[str, str]]:
    """The settings to run on, and the ids of the service's topics."""
    from upwell_services.kafka.agreement import as_started, join
    from upwell_services.listener.commands import adjusted_values

    filtering, ranking = (
        as_started(link, given.filtering, adjusted_values),
        as_started(link, given.ranking, adjusted_values),
    )
    storage = given.storage.for_sources(given.live.source)
    own_topics = join(link, service, given.serving, storage, filtering, ranking)
    return replace(given, filtering=filtering, ranking=ranking), own_topics


def _work(service: str, link: "Link", lifecycle: "Lifecycle", given: Given, files: tuple[str, ...]) -> bool:
    if service not in ("dtw", "board"):
        from upwell_services.runtime.warm_up import warm_up

        warm_up(service, given.filtering, given.ranking)
    match service:
        case "listener":
            from upwell_services.listener import service as listener

            return listener.run(link, lifecycle, files, given.ranking, given.word_lists, given.reading, given.live)
        case "filter":
            from upwell_services import filter

            filter.run(link, lifecycle, given.filtering, given.ranking)
        case "packer":
            from upwell_services import packer

            packer.run(link, lifecycle, given.ranking)
        case "ranker":
            from upwell_services.kafka.compaction import Compaction
            from upwell_services.ranker import service as ranker

            lifecycle.in_background(Compaction(link).run)
            ranker.run(link, lifecycle, given.ranking)
        case "dtw":
            from upwell_services import dtw

            dtw.run(link, lifecycle, given.relating)
        case "board":
            from upwell_services import board

            board.run(given.kafka, given.board_settings, lifecycle)
    return False


def _command(service: str) -> Callable[..., None]:
    @every_setting
    def run(files: tuple[str, ...] = (), **groups: Any) -> None:
        _run(service, Given(**groups), files)

    return file_arguments(run) if service == "listener" else run


for _service, _summary in SERVICES.items():
    serve.command(_service, help=_summary)(_command(_service))


@serve.command("all")
@file_arguments
@option("exit_when_done", is_flag=True, help="Stop once the files are read and all is published.")
@every_setting
def serve_all(files: tuple[str, ...], exit_when_done: bool, **groups: Any) -> None:
    """Run every service, each as its own process."""
    given = Given(**groups)
    _check_input(files, given)

    from upwell_services.runtime.lifecycle import start_log, stop_on_signals
    from upwell_services.runtime.processes import FINISHED, Processes
    from upwell_services.runtime.supervisor import Supervisor

    start_log("upwell")
    stop_on_signals(stopping := threading.Event())
    services = {name: partial(_run, name, _with_port(given, step), files) for step, name in enumerate(SERVICES)}
    with Processes() as processes:
        status = processes.prepare(partial(_prepare, given), stopping)
        if status == 1:
            raise click.exceptions.Exit(1)  # It has said why.
        if status not in (FINISHED, None):
            raise UpwellError("the process that prepares the services was killed; is memory short?")
        supervisor = Supervisor(processes, stopping, reads_stdin="-" in files or "stdin" in given.live.source)
        supervisor.run(services, partial(_await_publication, given.kafka), exit_when_done)


def _with_port(given: Given, step: int) -> Given:
    port = given.serving.metrics_port
    return replace(given, serving=replace(given.serving, metrics_port=port and port + step))


def _prepare(given: Given) -> bool:
    """Joins once for all, so that a refusal is one line and not one from each service."""
    from upwell_services.kafka.link import Link
    from upwell_services.runtime.lifecycle import start_log

    start_log("upwell")
    _join(Link(given.kafka), "all", given)
    return True


def _await_publication(kafka: Kafka) -> bool:
    from upwell_services.kafka.link import Link
    from upwell_services.runtime.publication import await_publication

    await_publication(Link(kafka))
    return True
