"""Turns ranked pairs into messages."""

from collections.abc import Iterable
from datetime import date

import numpy as np
import polars as pl

from upwell.model.language_codes import CODES, UNKNOWN
from upwell.relations.evidence import Evidence
from upwell.relations.messages import PostReference, Relation
from upwell.relations.timelines import Timelines

_FIGURES = ["similarity", "lag_days", "chance", "score", "kind", "form", "group"]


def messages_of(pairs: pl.DataFrame, timelines: Timelines, evidence: Evidence | None) -> list[Relation]:
    """`pairs` are judged and grouped, and their `a`, `b` and `subject` are places in `timelines.terms`."""
    first_day, day = (date.fromordinal(timelines.dates[end]).isoformat() for end in (0, -1))
    totals, *counts = _on_calendar(np.vstack([timelines.totals, timelines.counts]), timelines.dates)
    terms = [term.spelling for term in timelines.terms]
    in_id = [term.replace("%", "%25").replace("/", "%2F") for term in terms]
    languages = [CODES[number] for number in (evidence.languages if evidence else [UNKNOWN] * len(terms))]
    relations: list[Relation] = [
        {
            "schema": 1,
            "id": f"{day}/{in_id[a]}/{in_id[b]}",
            "day": day,
            "rank": rank,
            "a": terms[a],
            "b": terms[b],
            "similarity": similarity,
            "lag_days": lag,
            "chance": chance,
            "first_day": first_day,
            "timeline_a": counts[a],
            "timeline_b": counts[b],
            "totals": totals,
            "score": score,
            "kind": kind,
            "form": form,
            "group": group,
            "subject": None if subject is None else terms[subject],
            "lang_a": languages[a],
            "lang_b": languages[b],
            "evidence": None,
            "examples": [],
        }
        for rank, (a, b, subject, similarity, lag, chance, score, kind, form, group) in enumerate(
            pairs.select("a", "b", "subject", *_FIGURES).iter_rows(), 1
        )
    ]
    for row in pairs["accepted"].arg_true():
        relations[row]["decision"] = "accept"
    if evidence:
        figures = pairs.select(pl.struct("shared", "expected", "adjacent", "contexts")).to_series()
        for relation, found, examples in zip(relations, figures, _examples(pairs, evidence), strict=True):
            relation["evidence"], relation["examples"] = found, examples
    return relations


def revised(relations: Iterable[Relation], revision: int) -> list[Relation]:
    """The messages of a day that was published before it had all its posts. An id never changes its content."""
    return [{**pair, "id": f"{pair['id']}/{revision}", "revision": revision} for pair in relations]


def without_text(relation: Relation) -> Relation:
    """A message as the topic has it."""
    examples = [
        PostReference(id=post["id"], created_at=post["created_at"], url=post["url"]) for post in relation["examples"]
    ]
    return {**relation, "examples": examples} if examples else relation


def _examples(pairs: pl.DataFrame, evidence: Evidence) -> list[list[PostReference]]:
    own = evidence.example_of_term.tolist()
    chosen = [
        [shared] if shared >= 0 and kind else sorted({own[a], own[b]} - {-1})
        for a, b, shared, kind in pairs.select("a", "b", "example", "kind").iter_rows()
    ]
    references = evidence.references(sorted({post for posts in chosen for post in posts}))
    return [[references[post] for post in posts] for posts in chosen]


def _on_calendar(counts: np.ndarray, dates: np.ndarray) -> list[list[int | None]]:
    calendar = np.full((len(counts), dates[-1] - dates[0] + 1), None)
    calendar[:, dates - dates[0]] = counts
    return calendar.tolist()
