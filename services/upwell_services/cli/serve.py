"""`upwell serve`: the services on Kafka. All take the same flags, so one set of variables configures them."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell_services.cli.options import option, settings
from upwell_services.kafka.settings import Kafka, Serving

SERVICES = {
    "listener": "Read files, or a live source, and give each post its window.",
    "filter": "Drop unwanted languages and blocked authors, and find copies.",
    "packer": "Count each window's keywords.",
    "ranker": "Score the keywords and publish the bursts.",
    "dtw": "Publish each day's related terms.",
    "board": "Serve the live page.",
}


@dataclass(frozen=True)
class Given:
    kafka: Kafka
    serving: Serving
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
    if files and (given.live.source or given.serving.to_inbox):
        raise UpwellError("files cannot be read together with --source or --to-inbox")
    for file in files:
        if file != "-" and not Path(file).exists():
            raise UpwellError(f"cannot read {file}: no such file")


def _run(service: str, given: Given, files: tuple[str, ...] = ()) -> None:
    from upwell_services.runtime.lifecycle import Lifecycle

    if service == "listener":
        _check_input(files, given)
    elif service != "dtw":
        # These scale by replicas, and their frames are too small to be worth handing to other threads.
        os.environ.setdefault("POLARS_MAX_THREADS", "1")
    with Lifecycle(service, given.serving, ["shards", "merge"] if service == "ranker" else []) as lifecycle:
        from upwell_services.kafka.agreement import join
        from upwell_services.kafka.link import Link

        link = Link(given.kafka, lifecycle.stopping)
        if service != "board":  # It only reads, and needs no right to write.
            join(link, service, given.serving, given.filtering, given.ranking)
        if service not in ("dtw", "board"):
            from upwell_services.runtime.warm_up import warm_up

            warm_up(service, given.filtering, given.ranking)
        match service:
            case "listener":
                from upwell_services.listener import service as listener

                listener.run(link, lifecycle, files, given.ranking, given.word_lists, given.reading, given.live)
            case "filter":
                from upwell_services import filter

                filter.run(link, lifecycle, given.filtering, given.ranking)
            case "packer":
                from upwell_services import packer

                packer.run(link, lifecycle, given.ranking)
            case "ranker":
                from upwell_services.ranker import service as ranker

                ranker.run(link, lifecycle, given.ranking)
            case "dtw":
                from upwell_services import dtw

                dtw.run(link, lifecycle, given.relating)
            case "board":
                from upwell_services import board

                board.run(given.kafka, given.board_settings, lifecycle)


def _command(service: str) -> Callable[..., None]:
    @every_setting
    def run(files: tuple[str, ...] = (), **groups: Any) -> None:
        _run(service, Given(**groups), files)

    return file_arguments(run) if service == "listener" else run


for _service, _summary in SERVICES.items():
    serve.command(_service, help=_summary)(_command(_service))


class PassingOn(click.Command):
    """Keeps its flags as variables, for the processes that it starts."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed, _, flags = self.make_parser(ctx).parse_args(list(args))
        ctx.obj = {flag.envvar: str(typed[flag.name or ""]) for flag in flags if flag.envvar}
        return super().parse_args(ctx, args)


@serve.command("all", cls=PassingOn)
@file_arguments
@option("exit_when_done", is_flag=True, help="Stop once the files are read and all is published.")
@every_setting
def serve_all(files: tuple[str, ...], exit_when_done: bool, **groups: Any) -> None:
    """Run every service, each as its own process."""
    given = Given(**groups)
    _check_input(files, given)

    from upwell_services.kafka.agreement import join
    from upwell_services.kafka.link import Link
    from upwell_services.runtime.lifecycle import Stopped, start_log, stop_on_signals
    from upwell_services.runtime.supervisor import Supervisor

    start_log("upwell")
    stop_on_signals(stopping := threading.Event())
    link = Link(given.kafka, stopping)
    try:
        join(link, "all", given.serving, given.filtering, given.ranking)
    except Stopped:
        return
    flags = click.get_current_context().obj
    Supervisor(list(SERVICES), files, flags, given.serving.metrics_port).run(link, exit_when_done)
