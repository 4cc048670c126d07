"""`upwell stories`."""

from collections import Counter
from typing import Any

import click

from upwell.model.errors import UpwellError
from upwell.settings.board import BoardSettings
from upwell.settings.detection import Filtering, Period, Ranking, StorySettings, WordLists
from upwell.settings.live import Live
from upwell.settings.reading import Reading
from upwell_services.cli.options import option, settings
from upwell_services.cli.running import Given, Run, run_options
from upwell_services.runtime.reading_meter import say


@click.command()
@run_options
@option("summary", is_flag=True, help="Print one row a story at the end, the biggest first.")
@settings(Period, StorySettings, Filtering, WordLists, Reading, Live, BoardSettings)
def stories(format: str, summary: bool, period: Period, story_settings: StorySettings, **given: Any) -> None:
    """Tell the stories in FILES (- is standard input) or a --source as they happen, with no broker."""
    if period.until is not None and given["state"]:
        raise UpwellError("--until cannot be used with --state, which must take all of its input")
    with Run(Given(**given), Ranking(**vars(story_settings)), windows=False) as run:
        from upwell.output.printing import STORIES, SUMMARY
        from upwell.stories.summary import Summary

        states, summed, printer = Counter[str](), Summary(period.first), STORIES.printer(format)
        for results in run.results(
            lambda: f"told {states['new']:,} stories and {states['update']:,} updates", period.until
        ):
            wanted = [message for message in results.stories if message["at"] >= period.first]
            states.update(message["state"] for message in wanted if "revision" not in message)
            if summary:
                for message in results.stories:
                    summed.add(message)
            else:
                run.write(printer(wanted))
        if summary:
            run.write(SUMMARY.printer(format)(summed.rows(run.pipeline.merge.engine.voices_so_far())))
        else:
            run.write(printer([]))  # A CSV file has its header even if the input was empty.
        if not (states or run.stopped or run.resumed):
            learning = "No story: nothing rose far enough above its past, which takes some hundreds of posts to learn."
            say(
                learning
                if period == Period()
                else "No story in that period. Its times are UTC unless they name a zone."
            )
