"""`upwell convert`."""

import sys

import click

from upwell.settings.reading import Reading
from upwell_services.cli.options import settings


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@settings(Reading)
def convert(files: tuple[str, ...], reading: Reading) -> None:
    """Print the posts in files as JSON Lines.

    Posts keep their order, and repeats are kept. - is standard input.
    """
    from upwell.reading import as_json_lines, read_keyed
    from upwell_services.runtime.reading_meter import reported

    for batch in reported(read_keyed(files, reading)):
        sys.stdout.buffer.write(as_json_lines(batch.posts))
        sys.stdout.buffer.flush()
