"""`upwell explain`."""

from typing import TYPE_CHECKING

import click

from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.reading import Reading
from upwell_services.cli.options import option, settings
from upwell_services.kafka.settings import Kafka

if TYPE_CHECKING:
    import polars as pl

FORMATS = ["chart", "table", "jsonl"]


@click.command()
@click.argument("term")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@option("format", type=click.Choice(FORMATS), default="chart", show_default=True, help="How to print.")
@settings(Ranking, Filtering, WordLists, Reading, Kafka)
def explain(
    term: str,
    files: tuple[str, ...],
    format: str,
    ranking: Ranking,
    filtering: Filtering,
    word_lists: WordLists,
    reading: Reading,
    kafka: Kafka,
) -> None:
    """Show TERM's voices over time, and why it was or was not reported.

    It reads each FILE (- is standard input) as `detect` would. With no FILE, it asks the running pipeline about its
    last 288 windows.
    """
    from upwell.explaining import chart

    if files:
        from upwell.explaining.from_posts import explain_batches
        from upwell.reading import read_in_order
        from upwell_services.runtime.reading_meter import reported

        explanation = explain_batches(term, reported(read_in_order(files, reading)), ranking, filtering, word_lists)
    else:
        from upwell_services.ranker.explaining import explain_running

        explanation = explain_running(term, kafka, word_lists)
    if format == "jsonl":
        click.echo(_lines(explanation), nl=False)
    else:
        click.echo((chart.chart if format == "chart" else chart.table)(term, explanation).encode())


def _lines(explanation: "pl.DataFrame") -> bytes:
    starts = explanation["window_start"].dt.to_string("%Y-%m-%dT%H:%M:%SZ")
    return explanation.with_columns(starts).write_ndjson().encode()
