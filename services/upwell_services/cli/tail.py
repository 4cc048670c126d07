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
@click.argument("topic", type=click.Choice(["stories", "bursts", "relations"]), default="bursts")
@option("format", type=click.Choice(["table", "jsonl"]), help="[default: table on a terminal, else jsonl]")
@option("no_follow", is_flag=True, help="Stop at the end of the topic.")
@settings(Kafka, Alerting)
def tail(topic: str, format: str | None, no_follow: bool, kafka: Kafka, alerting: Alerting) -> None:
    """Print an output topic from its start, each message once, and follow it. Or send its stories as alerts."""
    from upwell_services.runtime.lifecycle import limit_draining, start_log, stop_on_signals

    sends_alerts = _sends_alerts(topic, alerting)
    start_log("upwell")
    stop_on_signals(stopping := threading.Event())
    limit_draining(stopping)
    if sends_alerts:
        from upwell_services import webhook

        return webhook.run(kafka, alerting, stopping, not no_follow)
    messages = _messages(kafka, topic, stopping, not no_follow)
    if topic != "relations":
        messages = _as_they_stand(kafka, topic, messages)
    as_table = (format or ("table" if sys.stdout.isatty() else "jsonl")) == "table"
    for text in _tables(topic, messages) if as_table else _lines(messages):
        click.echo(text)
    return None


def _sends_alerts(topic: str, alerting: Alerting) -> bool:
    if alerting.webhook and alerting.apprise:
        raise UpwellError("give either --webhook or --apprise; run one process for each")
    if not (alerting.webhook or alerting.apprise):
        for name in ("watch", "min_voices", "reviewed"):
            if getattr(alerting, name):
                raise UpwellError(
                    f"--{name.replace('_', '-')} chooses the stories for --webhook or --apprise; give one"
                )
        return False
    if topic == "relations":
        raise UpwellError("alerts are made from stories, not relations; use `upwell tail stories`")
    return True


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


def _as_they_stand(kafka: Kafka, topic: str, messages: Iterator[Any]) -> Iterator[Any]:
    """Without the text that has been withdrawn, or that its author does not let be shown."""
    from upwell_services.kafka.outputs import OutputReader
    from upwell_services.kafka.revised import ReadAhead
    from upwell_services.listener.showing import showing

    with OutputReader(kafka, "stories") as reader:
        read_ahead = ReadAhead(reader)
        current = read_ahead.messages(messages) if topic == "stories" else read_ahead.windows(messages)
        yield from map(showing(kafka), current)


def _lines(messages: Iterator[Any]) -> Iterator[bytes]:
    import orjson

    return map(orjson.dumps, filter(None, messages))


def _tables(topic: str, messages: Iterator[Any]) -> Iterator[str]:
    from itertools import groupby

    from upwell.output.revisions import edition_of
    from upwell.output.window_table import window_table
    from upwell.relations.table import relation_table

    if topic == "stories":
        from upwell.output.story_table import story_table

        return map(story_table, messages)
    if topic == "bursts":
        return map(window_table, messages)
    days = groupby(messages, lambda pair: pair and edition_of(pair))
    return (relation_table(list(pairs)) for day, pairs in days if day)
