"""Pairs as a CSV file for people who edit term bases, and their decisions read back from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from upwell.model.errors import UpwellError
from upwell.model.language_codes import CODES, number_of
from upwell.output.spreadsheet import csv_header, csv_rows, without_guard
from upwell.reading import read_columns
from upwell.relations.decisions import Decision, Decisions, unlisted
from upwell.relations.messages import Kind, Relation
from upwell.settings.reading import Reading

COLUMNS = [
    *("day", "a", "b", "similarity", "lag_days", "chance", "posts_a", "posts_b"),
    *("decision", "kind", "group", "subject", "score", "form", "shared", "expected", "adjacent", "contexts"),
    *("example", "other_example", "lang_a", "lang_b", "listed_kind"),
]
_ACCEPTED = {"accept": True, "accepted": True, "yes": True, "reject": False, "rejected": False, "no": False}
_NO_KIND = "none"


def relations_csv(relations: Sequence[Relation], decisions: Decisions = ()) -> bytes:
    """Group by group, and then the decisions on other pairs, so that the file can always replace the last one."""
    rows = [_row(pair) for pair in sorted(relations, key=lambda pair: pair["group"] or len(relations) + 1)]
    for decision in unlisted(decisions, relations):
        rows.append(decision._asdict() | {"decision": "accept" if decision.accepted else "reject"})
    for row in rows:
        row["listed_kind"] = row["kind"] or _NO_KIND  # Shows later whether `kind` was edited.
    return csv_header(COLUMNS) + csv_rows(COLUMNS, rows)


def _row(pair: Relation) -> dict[str, Any]:
    posts = {"posts_a": sum(filter(None, pair["timeline_a"])), "posts_b": sum(filter(None, pair["timeline_b"]))}
    texts = dict(zip(["example", "other_example"], [post.get("text") for post in pair["examples"]], strict=False))
    return {**pair, **(pair["evidence"] or {}), **posts, **texts}


def read_decisions(path: str | Path) -> list[Decision]:
    """The rows whose `decision` is filled in, or whose `kind` was changed, which accepts them."""
    tables = read_columns(
        str(path), ["a", "b", "decision"], Reading(), optional=["kind", "listed_kind", "lang_a", "lang_b"]
    )
    if tables is None:
        raise UpwellError(f"{path} needs the columns a, b and decision, as relate --format csv writes them")
    decisions: dict[frozenset[str], Decision] = {}
    for row in (row for table in tables for row in table.iter_rows(named=True)):
        try:
            if decision := _decision(row):
                first = decisions.setdefault(frozenset((decision.a, decision.b)), decision)
                if (first.accepted, first.kind) != (decision.accepted, decision.kind):
                    raise ValueError("an earlier row decides this pair otherwise")
        except ValueError as fault:
            raise UpwellError(f"{path}, line {row['line']}: {fault}") from None
    return list(decisions.values())


def _decision(row: dict[str, Any]) -> Decision | None:
    verdict, kind, listed = (_plain(row[name]) for name in ("decision", "kind", "listed_kind"))
    kinds = get_args(Kind)
    if verdict in kinds:
        verdict, kind = "accept", verdict
    if kind not in ("", _NO_KIND, *kinds):
        raise ValueError(f"the kind {row['kind']!r:.40} is none of: {', '.join(kinds)}")
    if not verdict and (kind in ("", listed) or not listed):
        return None
    if verdict and verdict not in _ACCEPTED:
        raise ValueError(f"the decision {row['decision']!r:.40} is neither accept nor reject")
    if not (row["a"] and row["b"]):
        raise ValueError("a decision needs both terms")
    a, b = without_guard(row["a"]), without_guard(row["b"])
    languages = (CODES[number_of(row[name] or "")] for name in ("lang_a", "lang_b"))
    return Decision(
        a, b, _ACCEPTED.get(verdict, True), next((known for known in kinds if known == kind), None), *languages
    )


def _plain(cell: str | None) -> str:
    return " ".join((cell or "").lower().replace("-", " ").replace("_", " ").split())
