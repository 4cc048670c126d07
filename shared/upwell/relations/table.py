"""One day's pairs as a terminal table."""

from collections.abc import Sequence

from upwell.output.display import printable
from upwell.relations.heights import heights
from upwell.relations.messages import Relation

BARS = "▁▂▃▄▅▆▇█"
MISSING = "·"
WIDEST = 60


def sparkline(levels: Sequence[float | None]) -> str:
    """Levels from 0 to 1. In a long timeline, a bar stands for the highest of several days.

    >>> sparkline([0, 0.6, None, 1])
    '▁▅·█'
    """
    step = -(-len(levels) // WIDEST)
    groups = ([level for level in levels[at : at + step] if level is not None] for at in range(0, len(levels), step))
    return "".join(BARS[round(max(group) * (len(BARS) - 1))] if group else MISSING for group in groups)


def lead_in_words(lag_days: int) -> str:
    """
    >>> [lead_in_words(days) for days in range(3)]
    ['together', 'leads by 1 day', 'leads by 2 days']
    """
    return f"leads by {lag_days} day{'s' * (lag_days > 1)}" if lag_days else "together"


def relation_table(relations: Sequence[Relation]) -> str:
    """Two lines a pair. Each term ends its line, where neither its width nor its direction can move the rest."""
    if not relations:
        return "No related terms."
    first = relations[0]
    width = len(sparkline(heights(first["totals"], first["totals"])))
    leads = max(len(lead_in_words(max(pair["lag_days"] for pair in relations))), len("first term"))
    lines = [
        printable(f"Related terms, {first['first_day']} to {first['day']}"),
        f"{'rank':>5}  similarity  chance  {'first term':{leads}}  {'timeline':{width}}  terms",
    ]
    timelines = {pair["a"]: pair["timeline_a"] for pair in relations} | {
        pair["b"]: pair["timeline_b"] for pair in relations
    }
    shown = {
        term: f"{sparkline(heights(timeline, first['totals'])):8}  {printable(term)}"
        for term, timeline in timelines.items()
    }
    for pair in relations:
        lead = lead_in_words(pair["lag_days"])
        figures = f"{pair['rank']:5}  {pair['similarity']:10.3f}  {pair['chance']:6.3f}  {lead:{leads}}  "
        lines += [figures + shown[pair["a"]], " " * len(figures) + shown[pair["b"]]]
    return "\n".join(lines)
