"""Pairs as a CSV file for people who edit term bases."""

import csv
import io
from collections.abc import Iterable

from upwell.output.display import printable
from upwell.relations.messages import Relation

COLUMNS = ["day", "a", "b", "similarity", "lag_days", "chance", "posts_a", "posts_b"]
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def inert(term: str) -> str:
    """A cell that a spreadsheet takes as text.

    >>> inert("=1+1"), inert("@nasa"), inert("#artemis")
    ("'=1+1", "'@nasa", '#artemis')
    """
    term = printable(term).strip()
    return f"'{term}" if term.startswith(_FORMULA_STARTS) else term


def relations_csv(relations: Iterable[Relation]) -> bytes:
    """UTF-8 with a byte order mark, without which Excel garbles Arabic."""
    text = io.StringIO()
    csv.writer(text).writerow(COLUMNS)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [
            *(pair["day"], inert(pair["a"]), inert(pair["b"]), pair["similarity"], pair["lag_days"], pair["chance"]),
            *(sum(filter(None, timeline)) for timeline in (pair["timeline_a"], pair["timeline_b"])),
        ]
        for pair in relations
    )
    return text.getvalue().encode("utf-8-sig")
