"""Story messages and summaries as text for a terminal."""

from collections.abc import Sequence

from upwell.model.messages import Example, StoryMessage
from upwell.output.display import printable
from upwell.stories.summary import StorySummary

_LONGEST_QUOTE = 110


def story_table(message: StoryMessage) -> str:
    """The headline comes last in its line, so that wide and right-to-left scripts cannot disturb the columns."""
    state = "revised" if "revision" in message else message["state"]
    headline = message["headline"] or message["title"] or "(no text may be shown)"
    lines = [f"{_time(message['at'])}  {state.upper():<9} {message['authors']:>6,} voices  {headline}"]
    notes = ["synthetic"] * bool(message.get("synthetic")) + ["approved"] * bool(message.get("approved"))
    if state in ("new", "update"):
        lines.append(f"    Keywords: {', '.join(message['keywords'])}")
        lines += [f"    {quoted(example)}" for example in message["examples"]]
        notes.insert(0, f"began {_time(message['began'])} UTC")
    lines.append("    " + ", ".join([f"Story {message['story']}", *notes]))
    return "\n".join(map(printable, [*lines, ""]))


def summary_table(rows: Sequence[StorySummary]) -> str:
    lines = [f"{'#':>4} {'voices':>8} {'updates':>8}  {'began (UTC)':<19}  headline"]
    for row in rows:
        figures = f"{row['rank']:>4} {row['authors']:>8,} {row['updates']:>8}  {_time(row['began'])}"
        lines.append(f"{figures}  {row['headline'] or row['title']}")
    return "\n".join(map(printable, lines))


def quoted(example: Example) -> str:
    text = example["text"][:_LONGEST_QUOTE] + "…" * (len(example["text"]) > _LONGEST_QUOTE)
    return "  ".join(filter(None, [example["created_at"][11:19], example["author"], text, example["url"]]))


def _time(iso: str) -> str:
    return iso[:19].replace("T", " ")
