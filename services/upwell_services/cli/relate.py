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
    from upwell.relations.decisions import Decisions
    from upwell.relations.messages import Relation


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@option(
    "until", type=click.DateTime(["%Y-%m-%d"]), metavar="DAY", help="Last day, such as 2024-05-31.  [default: the last]"
)
@option("term", metavar="TERM", help="List only the pairs of this term, of up to five words.")
@option(
    "format",
    type=click.Choice(["table", "jsonl", "csv", "tbx"]),
    default="table",
    show_default=True,
    help="Output format.",
)
@option(
    "report", type=output_file(".html", ".htm"), metavar="FILE.html", help="Also write a page to browse and search."
)
@option(
    "decisions",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE.csv",
    help="The csv output, with pairs accepted, rejected or retyped.",
)
@option("quote", is_flag=True, help="In jsonl, include the example posts' text.")
@settings(Relating, Filtering, WordLists, Reading)
def relate(
    files: tuple[str, ...],
    until: datetime | None,
    term: str | None,
    format: str,
    report: Path | None,
    decisions: str | None,
    quote: bool,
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
    from upwell.relations.spreadsheet import read_decisions

    if format == "tbx" and not decisions:
        raise click.UsageError("--format tbx exports accepted pairs: mark them in the csv output and give --decisions")
    decided = read_decisions(decisions) if decisions else []
    last_day = until.date() if until else None
    recent = read_days(files, relating.days, last_day, reading, filtering, word_lists, reported)
    relations, days = listed_pairs(recent, relating, last_day, term, decided), recent.days
    advice = "" if relations else f" None reaches --min-similarity {relating.min_similarity:g}."
    if advice and relating.scale == "none":
        advice += " With --scale none, similarities are far below 0: add --min-similarity=-inf."
    groups = len({pair["group"] for pair in relations} - {None})
    period = f"{len(days)} days, {days[0].day} to {days[-1].day}"
    say(f"Pairs: {len(relations):,}, from {period}. Groups: {groups:,}.{advice}")
    if report:
        from upwell.relations.report import write_report

        write_report(report, relations, relating)
    click.echo(_formatted(relations, decided, format, term is not None, quote), nl=False)


def _formatted(relations: "list[Relation]", decisions: "Decisions", format: str, whole: bool, quote: bool) -> bytes:
    import orjson

    from upwell.relations import composing, spreadsheet, table, tbx
    from upwell.relations.decisions import accepted_pairs

    if format == "table":
        return f"{table.relation_table(relations, whole)}\n".encode()
    if format == "csv":
        return spreadsheet.relations_csv(relations, decisions)
    if format == "tbx":
        return tbx.term_base(accepted_pairs(decisions, relations))
    messages = relations if quote else map(composing.without_text, relations)
    return b"".join(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE) for message in messages)
