"""`upwell calibrate`."""

from pathlib import Path

import click

from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell_services.cli.options import option, output_file, settings
from upwell_services.runtime.reading_meter import reported, say


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@option("plot", type=output_file(".svg"), metavar="FILE.svg", help="Also draw both analyses.")
@settings(Filtering, WordLists, Reading)
def calibrate(
    files: tuple[str, ...], plot: Path | None, filtering: Filtering, word_lists: WordLists, reading: Reading
) -> None:
    """Learn stopwords and advise a window size.

    Prints a list for --stopwords; the advice goes to standard error. FILE holds posts, and - is standard input.
    """
    from upwell.calibration import findings, stopwords
    from upwell.calibration.plot import plot_of
    from upwell.reading import read_in_order

    found = findings.calibrate(reported(read_in_order(files, reading)), filtering, word_lists)
    click.echo(stopwords.stopword_list(found.words).encode(), nl=False)
    for line in findings.advice(found):
        say(line)
    if plot:
        plot.write_text(plot_of(found), encoding="utf-8")
