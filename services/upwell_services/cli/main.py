"""The `upwell` command."""

import gc
import importlib
import os
import sys
from contextlib import suppress

import click

from upwell.model.errors import UpwellError
from upwell_services.runtime.tuning import tune

COMMANDS = [
    *("stories", "detect", "explain", "relate", "calibrate", "convert"),
    *("serve", "tail", "withdraw", "approve", "adjust", "topics"),
]


class Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(importlib.import_module(f"{__package__}.{name}"), name) if name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="upwell")
def upwell() -> None:
    """Find what is suddenly being talked about in a stream of short posts.

    Try `upwell stories --source demo`. Every flag is also a variable: --window is UPWELL_WINDOW.
    """


def main() -> None:
    tune()
    try:
        status = upwell(prog_name="upwell", standalone_mode=False)
        gc.freeze()  # Spares the exit a last collection.
        sys.exit(status)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (UpwellError, OSError) as error:
        _fail(str(error), 1)
    except click.Abort:
        _abandon(130)


def _fail(message: str, status: int) -> None:
    from upwell.output.display import printable

    click.echo(f"upwell: {printable(message)}", err=True)
    _abandon(status)


def _abandon(status: int) -> None:
    """Exit at once. A thread that is still reading standard input would crash the interpreter's own shutdown."""
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
