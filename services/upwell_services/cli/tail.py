"""`upwell tail`: prints an output topic."""

import sys
import threading
from collections.abc import Iterator
from typing import Any

import click

from upwell.model.errors import UpwellError
from upwell.settings.board import Alerting
from upwell_services.cli.options import option, settings
from upwell_services.kafka.settings import Kafka


@click.command()
@click.argument("topic", type=click.Choice(["bursts", "relations"]), default="bursts")
@option("format", type=click.Choice(["table", "jsonl"]), help="[default: table on a terminal, else jsonl]")
@option("no_follow", is_flag=True, help="Stop at the end of the topic.")
@settings(Kafka, Alerting)
def tail(topic: str, format: str | None, no_follow: bool, kafka: Kafka, alerting: Alerting) -> None:
    """Print an output topic from its start, each message once, and follow it."""
    from upwell_services.runtime.lifecycle import limit_draining, start_log, stop_on_signals

    if alerting.watch and not alerting.webhook:
        raise UpwellError("--watch chooses the stories for --webhook; give that too")
    if alerting.webhook and topic != "bursts":
        raise UpwellError("--webhook posts stories, which are in the bursts topic")
    start_log("upwell")
    stop_on_signals(stopping := threading.Event())
    limit_draining(stopping)
    if alerting.webhook:
        from upwell_services import webhook

        return webhook.run(kafka, alerting, stopping, not no_follow)
    messages = _messages(kafka, topic, stopping, not no_follow)
    as_table = (format or ("table" if sys.stdout.isatty() else "jsonl")) == "table"
    for text in _tables(topic, messages) if as_table else _lines(messages):
        click.echo(text)
    return None


def _messages(kafka: Kafka, topic: str, stopping: threading.Event, follow: bool) -> Iterator[Any]:
    """Yields None whenever no more are waiting."""
    from upwell_services.kafka.outputs import OutputReader

    with OutputReader(kafka, topic) as reader:
        if not reader.exists:
            if not follow:
                raise UpwellError(f"there is no topic {kafka.named(topic)}; check --topic-prefix")
            click.echo(f"Waiting for the topic {kafka.named(topic)}.", err=True)
        while not stopping.is_set():
            yield (message := reader.next())
            if message is None and reader.caught_up and not follow:
                return


def _lines(messages: Iterator[Any]) -> Iterator[bytes]:
    import orjson

    return map(orjson.dumps, filter(None, messages))


def _tables(topic: str, messages: Iterator[Any]) -> Iterator[str]:
    from itertools import groupby

    from upwell.output.window_table import window_table
    from upwell.relations.table import relation_table

    if topic == "bursts":
        return map(window_table, filter(None, messages))
    return (relation_table(list(pairs)) for day, pairs in groupby(messages, lambda pair: pair and pair["day"]) if day)
