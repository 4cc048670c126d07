"""`upwell detect`."""

from typing import Any

import click

from upwell.settings.board import BoardSettings
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.cli.options import settings
from upwell_services.cli.running import Given, Run, run_options
from upwell_services.runtime.reading_meter import say


@click.command()
@run_options
@settings(Ranking, Filtering, WordLists, Reading, Live, BoardSettings)
def detect(format: str, ranking: Ranking, **given: Any) -> None:
    """List each window's bursting keywords in FILES (- is standard input) or a --source, with no broker."""
    with Run(Given(**given), ranking, windows=True) as run:
        from upwell.output.advice import Outcome
        from upwell.output.printing import WINDOWS

        outcome, printer = Outcome(ranking.window), WINDOWS.printer(format)
        for results in run.results(lambda: f"counted {outcome.posts:,} posts in {outcome.windows:,} windows"):
            for window in results.windows:
                outcome.add(window)
            run.write(printer(results.windows))
        run.write(printer([]))
        if not (run.stopped or run.resumed) and (advice := outcome.advice()):
            say(advice)
