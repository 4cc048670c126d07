"""Runs a command in this process, which spares loading the compiled loops each time."""

from click.testing import CliRunner

from upwell_services.cli.main import upwell


def run(*arguments, given=None):
    """An `UpwellError` or a usage error is raised, not printed."""
    return CliRunner().invoke(upwell, list(map(str, arguments)), given, catch_exceptions=False, standalone_mode=False)
