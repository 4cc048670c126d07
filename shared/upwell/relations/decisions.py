"""A person's verdicts on pairs, which hold whatever a later run finds."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from upwell.relations.messages import Kind, Relation
from upwell.text.words import word_keys


class Decision(NamedTuple):
    a: str
    b: str
    accepted: bool
    kind: Kind | None = None  # None leaves the kind that the run finds.
    lang_a: str = "und"
    lang_b: str = "und"
    example: str = ""


Decisions = Sequence[Decision]


def decided(pairs: pl.DataFrame, spellings: Sequence[str], decisions: Decisions) -> pl.DataFrame:
    """Judged pairs without the rejected ones, with the kinds that were chosen and a column `accepted`."""
    if not decisions:
        return pairs.with_columns(accepted=False)
    found = _matching([(spellings[a], spellings[b]) for a, b in pairs.select("a", "b").iter_rows()], decisions)
    accepted = pl.Series([decision and decision.accepted for decision in found], dtype=pl.Boolean)
    kind = pl.Series([decision and decision.kind for decision in found], dtype=pl.String).fill_null(pairs["kind"])
    return (
        pairs.with_columns(kind=kind, accepted=accepted)
        .filter(pl.col("accepted").fill_null(True))
        .with_columns(pl.when(kind="same concept").then("form"), pl.col("accepted").fill_null(False))
    )


def unlisted(decisions: Decisions, relations: Sequence[Relation]) -> list[Decision]:
    """The decisions on pairs that this run does not list: the rejected ones, and those of other days."""
    listed = set(_matching([(pair["a"], pair["b"]) for pair in relations], decisions)) if decisions else set()
    return [decision for decision in decisions if decision not in listed]


def accepted_pairs(decisions: Decisions, relations: Sequence[Relation]) -> list[Decision]:
    """Every accepted pair, with a fresh example if this run lists it."""
    return [_as_decision(pair) for pair in relations if "decision" in pair] + [
        decision for decision in unlisted(decisions, relations) if decision.accepted
    ]


def _as_decision(pair: Relation) -> Decision:
    example = next((post["text"] for post in pair["examples"] if "text" in post), "")
    return Decision(pair["a"], pair["b"], True, pair["kind"], pair["lang_a"], pair["lang_b"], example)


def _matching(pairs: list[tuple[str, str]], decisions: Decisions) -> list[Decision | None]:
    """Each pair's decision. From one run to the next, the leading term and the commonest spellings may change."""
    terms = list({term for pair in [*pairs, *(decision[:2] for decision in decisions)] for term in pair})
    folded = {term: tuple(words) or term for term, words in zip(terms, word_keys(terms), strict=True)}
    exact = {frozenset(decision[:2]): decision for decision in decisions}
    loose = {frozenset((folded[decision.a], folded[decision.b])): decision for decision in decisions}
    return [exact.get(frozenset((a, b))) or loose.get(frozenset((folded[a], folded[b]))) for a, b in pairs]
