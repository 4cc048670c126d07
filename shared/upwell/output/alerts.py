"""Which stories to announce, and what a chat webhook is sent for each."""

import html
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from upwell.model.errors import UpwellError
from upwell.model.messages import Story, Window
from upwell.output.display import printable
from upwell.text.words import words

LONGEST_LINK = 500


def _spaced(text: str) -> str:
    """Words between spaces, so that `in` finds only whole ones."""
    return f" {' '.join(words(text))} "


class Alerts:
    """Picks each story once: when it is new or, with watched terms, in the first window in which it has one."""

    def __init__(self, watch: Sequence[str] = ()) -> None:
        self._watched = [_spaced(term) for term in watch]
        for term, spaced in zip(watch, self._watched, strict=True):
            if not spaced.strip():
                raise UpwellError(f"--watch: {term!r} has no word to look for")
        self._announced: set[str] = set()

    def due(self, window: Window) -> list[Story]:
        """Give it every window, in order."""
        stories = [story for story in window["stories"] if self._is_due(story)]
        self._announced.update(story["id"] for story in stories)
        self._announced.difference_update(story["id"] for story in window["stories"] if story["state"] == "ended")
        return stories

    def _is_due(self, story: Story) -> bool:
        if not self._watched:
            return story["state"] == "new"
        if story["state"] == "ended" or story["id"] in self._announced:
            return False
        texts = [story["title"], *story["keywords"], *(example["text"] for example in story["examples"])]
        return any(term in text for text in map(_spaced, texts) for term in self._watched)


def _inert(text: str, longest: int) -> str:
    """Slack reads mentions in angle brackets; its imitators also read a bare @.

    >>> _inert("<!channel> @here", 100)
    '&lt;!channel&gt; ＠here'
    """
    text = printable(text)
    short = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return html.escape(short, quote=False).replace("@", "＠")


def slack_message(story: Story, window: Window) -> dict[str, Any]:
    """Plain text: nothing that an author wrote can format the message or notify anyone."""
    kind = "Demo story" if window.get("synthetic") else "New story"
    lines = [
        f"{kind}: {_inert(story['title'], 150)}",
        f"Keywords: {_inert(', '.join(story['keywords']), 300)}",
        f"Voices: {story['authors']} in the window from {window['window_start']}",
    ]
    for example in story["examples"][:1]:
        author = f" — {_inert(example['author'], 80)}" if example["author"] else ""
        lines.append(f"“{_inert(example['text'], 500)}”{author}")
        url = example["url"] or ""
        if url.lower().startswith(("http://", "https://")) and len(url) <= LONGEST_LINK:
            lines.append(html.escape(quote(url, safe="%/:?=&#+,;"), quote=False))
    return {"text": "\n".join(lines), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
