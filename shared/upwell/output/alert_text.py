"""The words of an alert. Nothing that an author wrote can format it, hide a link in it or notify anyone."""

import html
import re
from typing import Any
from urllib.parse import quote

from upwell.output.alerts import Alert
from upwell.output.display import printable, shortened

LONGEST_LINK = 500

# Chat services disagree on escapes, and some render Markdown whatever they are told. Look-alikes are inert in all.
_LOOK_ALIKES = str.maketrans("@*`~[]|\\<>", "＠∗ˋ∼［］∣＼‹›")
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")  # An underscore inside a word is only an underscore.
_BLOCK_OPENING = re.compile(r"^(?=[#+=-]|\d+[.)]\s)")
_WORD_JOINER = "\u2060"  # Invisible.


def _inert(text: str, longest: int) -> str:
    """
    >>> _inert("<!channel> @here **now** [safe](https://example.org) a_b _c_", 100)
    '‹!channel› ＠here ∗∗now∗∗ ［safe］(https:∕∕example.org) a_b ＿c＿'
    """
    short = shortened(printable(text).strip(), longest)
    return _EMPHASIS.sub("＿", short.translate(_LOOK_ALIKES).replace("://", ":∕∕"))


def alert_lines(alert: Alert) -> list[str]:
    """The headline, and then the facts and one post."""
    message = alert.message
    kind = "New story" if alert.is_first else "Update"
    demo = " · Demo: invented posts" if message.get("synthetic") else ""
    lines = [
        _BLOCK_OPENING.sub(_WORD_JOINER, _inert(message["headline"] or message["title"], 150)),
        f"{kind} · {alert.voices:,} voices · began {message['began'][:10]} {message['began'][11:16]} UTC{demo}",
        f"Keywords: {_inert(', '.join(message['keywords']), 300)}",
    ]
    for example in sorted(message["examples"], key=lambda example: example["text"] == message["headline"])[:1]:
        author = f" — {_inert(example['author'], 80)}" if example["author"] else ""
        lines.append(f"“{_inert(example['text'], 500)}”{author}")
        url = example["url"] or ""
        if url.lower().startswith(("http://", "https://")) and len(url) <= LONGEST_LINK:
            lines.append(quote(url, safe="%/:?=&#+,;"))
    return lines


def slack_payload(lines: list[str]) -> dict[str, Any]:
    text = html.escape("\n".join(lines), quote=False)
    return {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
