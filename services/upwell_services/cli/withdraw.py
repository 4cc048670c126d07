"""`upwell withdraw`."""

import click

from upwell.model.errors import UpwellError
from upwell_services.cli.options import settings
from upwell_services.kafka.settings import Kafka


@click.command()
@click.argument("kind", type=click.Choice(["story", "post", "author"]))
@click.argument("names", nargs=-1, required=True, metavar="ID...")
@click.option("--undo", is_flag=True, help="Count an author's new posts again.")
@settings(Kafka)
def withdraw(kind: str, names: tuple[str, ...], undo: bool, kafka: Kafka) -> None:
    """Withdraw stories or posts, by id, or authors, by name, from a pipeline on Kafka."""
    if undo and kind != "author":
        raise UpwellError(f"a withdrawn {kind} cannot be brought back, since its text is gone")

    from upwell.live.commands import RESTORE_AUTHOR
    from upwell_services.listener.moderating import moderate

    click.echo(moderate(kafka, RESTORE_AUTHOR if undo else f"withdraw {kind}", names))
