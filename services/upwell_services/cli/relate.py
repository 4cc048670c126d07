"""`upwell relate`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell_services.cli.options import option, output_file, settings
from upwell_services.runtime.reading_meter import reported, say

if TYPE_CHECKING:
    from upwell.relations.messages import Relation


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@option(
    "until", type=click.DateTime(["%Y-%m-%d"]), metavar="DAY", help="Last day, such as 2024-05-31.  [default: the last]"
)
@option("term", metavar="WORD", help="List only this term's neighbours.")
@option(
    "format", type=click.Choice(["table", "jsonl", "csv"]), default="table", show_default=True, help="Output format."
)
@option("report", type=output_file(".html", ".htm"), metavar="FILE.html", help="Also draw each pair's timelines.")
@settings(Relating, Filtering, WordLists, Reading)
def relate(
    files: tuple[str, ...],
    until: datetime | None,
    term: str | None,
    format: str,
    report: Path | None,
    relating: Relating,
    filtering: Filtering,
    word_lists: WordLists,
    reading: Reading,
) -> None:
    """List terms that rise and fall together.

    FILE holds posts, or daily counts in the columns day, term and count. - is standard input.
    """
    from upwell.relations.files import read_days
    from upwell.relations.pairs import listed_pairs

    last_day = until.date() if until else None
    recent = read_days(files, relating.days, last_day, reading, filtering, word_lists, reported)
    relations, days = listed_pairs(recent, relating, last_day, term), recent.days
    advice = "" if relations else f" None reaches --min-similarity {relating.min_similarity:g}."
    if advice and relating.scale == "none":
        advice += " With --scale none, similarities are far below 0: add --min-similarity=-inf."
    say(f"Pairs: {len(relations):,}, from {len(days)} days, {days[0].day} to {days[-1].day}.{advice}")
    if report:
        from upwell.relations.report import write_report

        write_report(report, relations, relating)
    _print(relations, format)


def _print(relations: "list[Relation]", format: str) -> None:
    import orjson

    from upwell.relations.spreadsheet import relations_csv
    from upwell.relations.table import relation_table

    if format == "table":
        click.echo(relation_table(relations).encode())
    elif format == "csv":
        click.echo(relations_csv(relations), nl=False)
    else:
        lines = (orjson.dumps(relation, option=orjson.OPT_APPEND_NEWLINE) for relation in relations)
        click.get_binary_stream("stdout").writelines(lines)
