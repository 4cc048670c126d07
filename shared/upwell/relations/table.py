"""One day's pairs as a terminal table."""

from collections import defaultdict
from collections.abc import Sequence

from upwell.output.display import printable, shortened
from upwell.relations.heights import heights
from upwell.relations.messages import Relation

BARS = "▁▂▃▄▅▆▇█"
MISSING = "·"
WIDEST = 60
SHORT_LIST, BEST_PAIRS, LONGEST_LINE = 60, 2, 160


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


def relation_table(relations: Sequence[Relation], whole: bool = False) -> str:
    """Group by group. Unless the list is short or wanted `whole`, each group shows only its best pairs."""
    if not relations:
        return "No related terms."
    first, groups = relations[0], defaultdict[int | None, list[Relation]](list)
    for pair in sorted(relations, key=lambda pair: pair.get("group") or len(relations) + 1):
        groups[pair.get("group")].append(pair)
    whole = whole or len(relations) <= SHORT_LIST or list(groups) == [None]
    leads = max(len(lead_in_words(max(pair["lag_days"] for pair in relations))), len("first term"))
    width = len(sparkline(heights(first["totals"], first["totals"])))
    lines = [
        f"Related terms, {first['first_day']} to {first['day']}",
        f"{'rank':>5}  {'kind':12}  similarity  chance  {'first term':{leads}}  {'timeline':{width}}  terms",
    ]
    shown = {number: pairs if whole else pairs[:BEST_PAIRS] for number, pairs in groups.items() if whole or number}
    for number, pairs in shown.items():
        lines += ["", _heading(groups[number])]
        for pair in pairs:
            lines += _pair_lines(pair, leads)
        quoted = [post["text"] for post in pairs[0].get("examples", []) if number and "text" in post]
        lines += [f"{'':7}“{shortened(text, LONGEST_LINE)}”" for text in quoted]
    if left := len(relations) - sum(map(len, shown.values())):
        lines += ["", f"{left:,} weaker pairs are left out here. The formats csv and jsonl list them all."]
    return "\n".join(map(printable, lines))


def _heading(pairs: Sequence[Relation]) -> str:
    if not pairs[0].get("group"):
        return "In no group"
    subject = pairs[0]["subject"]
    others = dict.fromkeys(term for pair in pairs for term in (pair["a"], pair["b"]) if term != subject)
    return shortened(f"{pairs[0]['group']}. {subject}: {', '.join(others)}", LONGEST_LINE)


def _pair_lines(pair: Relation, leads: int) -> list[str]:
    """Each term ends its line, where neither its width nor its direction can move the rest."""
    kind, lead = pair.get("kind") or "", lead_in_words(pair["lag_days"])
    figures = f"{pair['rank']:5}  {kind:12}  {pair['similarity']:10.3f}  {pair['chance']:6.3f}  {lead:{leads}}  "
    sides = (figures, pair["timeline_a"], pair["a"]), (" " * len(figures), pair["timeline_b"], pair["b"])
    return [f"{start}{sparkline(heights(counts, pair['totals'])):8}  {term}" for start, counts, term in sides]
