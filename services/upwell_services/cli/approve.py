"""`upwell approve`."""

import click

from upwell_services.cli.options import settings
from upwell_services.kafka.settings import Kafka


@click.command()
@click.argument("stories", nargs=-1, required=True, metavar="STORY...")
@settings(Kafka)
def approve(stories: tuple[str, ...], kafka: Kafka) -> None:
    """Approve stories, by id, for the boards and webhooks that run with --reviewed."""
    from upwell.model.posts import APPROVE_STORY
    from upwell_services.listener.moderating import moderate

    click.echo(moderate(kafka, APPROVE_STORY, stories))
