"""`upwell adjust`."""

from dataclasses import fields
from typing import Any

import click

from upwell.model.errors import UpwellError
from upwell.model.rules import Adjustments
from upwell.model.windows import iso
from upwell.settings.detection import Filtering, Ranking, language_codes, moment
from upwell_services.cli.options import Parsed, settings
from upwell_services.kafka.settings import Kafka

_DESCRIPTIONS = {field.name: field.metadata["description"] for field in (*fields(Ranking), *fields(Filtering))}


def _flag(name: str) -> Any:
    """The services' flag, but no variable: those that a shell holds for the services must not change a setting."""
    about = _DESCRIPTIONS[name]
    return click.option(f"--{name}", type=Parsed(about.parse), metavar=about.metavar, help=about.help)


def _languages(text: str) -> tuple[str, ...]:
    return () if text.lower() == "all" else language_codes(text)


@click.command()
@_flag("threshold")
@_flag("top")
@_flag("sensitivity")
@click.option("--languages", type=Parsed(_languages), metavar="CODES", help="Keep only these, such as en,es, or all.")
@click.option("--per-language/--no-per-language", default=None, help="Add a ranking for each language, or stop.")
@click.option("--from", "start", type=Parsed(moment), metavar="TIME", help="In stream time. [default: next window]")
@settings(Kafka)
def adjust(start: int | None, kafka: Kafka, **values: Any) -> None:
    """Change settings of a pipeline on Kafka while it runs, from the start of a window."""
    if (adjustments := Adjustments(**values)) == Adjustments():
        raise UpwellError("give a setting to change, such as --threshold 15")

    from upwell.live.commands import ADJUST, Command
    from upwell_services.listener.commanding import NOT_YET, Commander

    commander = Commander(kafka)
    outcome = commander.give(Command(ADJUST, adjustments=adjustments, start=start))
    if outcome.state is None:
        click.echo(NOT_YET)
        return
    window = next(change.window for change in outcome.state.decisions.changes if change.command == outcome.number)
    point = (
        "the first window"
        if window is None
        else f"the window that starts at {iso(window * commander.settings['window'])}"
    )
    click.echo(f"The change applies from {point}.")
