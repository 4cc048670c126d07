"""A window's message as a table for a terminal."""

from upwell.model.messages import Burst, Story, Window
from upwell.output.display import printable
from upwell.output.story_table import quoted


def window_table(window: Window) -> str:
    day, start, end = window["window_start"][:10], window["window_start"][11:19], window["window_end"][11:19]
    synthetic = "  (synthetic)" if window.get("synthetic") else ""
    heading = f"{day} {start} to {end} UTC  {window['posts']:,} posts{synthetic}"
    lines = _bursts(window["bursts"])
    lines += [line for story in window["stories"] for line in _story(story)]
    for language, ranking in window.get("languages", {}).items():
        if ranking["bursts"]:
            lines += [f"  In {language} ({ranking['posts']:,} posts)", *_bursts(ranking["bursts"])]
    if not lines:
        return f"{heading}  no bursts"
    return "\n".join(map(printable, [heading, *lines, ""]))


def _bursts(bursts: list[Burst]) -> list[str]:
    # The keyword comes last, so that wide and right-to-left scripts cannot disturb the columns.
    rows = [
        f"{b['rank']:>5} {b['score']:>10.4g} {b['count']:>8,} {b['expected']:>9,.1f}  {b['keyword']}" for b in bursts
    ]
    return [f"{'#':>5} {'score':>10} {'count':>8} {'expected':>9}  keyword", *rows] if rows else []


def _story(story: Story) -> list[str]:
    headline = story.get("headline") or story["title"]
    if story["state"] == "ended":
        return [f"  Story ended: {headline}"]
    examples = story["examples"] if story["state"] == "new" else []
    return [
        f"  Story {story['state']}, {story['authors']:,} authors: {headline}",
        *(f"      {quoted(e)}" for e in examples),
    ]
