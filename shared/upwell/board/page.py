"""The page, with its style and script inline, so that the server and the report share it whole."""

import base64
import functools
import hashlib
import zlib
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import msgspec

STYLES = ["board", "related"]
# They are joined into one module, so each can use what any other defines.
SCRIPTS = [
    *("elements", "patch", "format", "address", "report_search", "sources", "catalogue", "charts", "timeline", "feed"),
    *("cards", "front", "story_page", "search", "keywords"),
    *("related_search", "related_pair", "related_groups", "related", "main"),
]


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def inline(styles: Sequence[str], scripts: Sequence[str]) -> dict[str, str]:
    """The text of a page's one style and one script, from the assets with these names."""
    return {
        "style": "\n".join(_asset(f"{name}.css") for name in styles),
        "script": "\n".join(_asset(f"{name}.js") for name in scripts),
    }


@functools.cache
def _board_parts() -> dict[str, str]:
    return inline(STYLES, SCRIPTS)


def embedded(attribute: str, data: object) -> bytes:
    """Data as an element of a page. It has no literal "<", so no post can end the element."""
    inert = msgspec.json.encode(data).replace(b"<", rb"\u003c")
    return b'<script type="application/json" %b>%b</script>\n' % (attribute.encode(), inert)


def compressed(attribute: str, data: object) -> bytes:
    """The same in about a third of the size."""
    packed = base64.b64encode(zlib.compress(msgspec.json.encode(data)))
    return b'<script type="application/zlib" %b>%b</script>\n' % (attribute.encode(), packed)


def security_policy(live: bool, parts: dict[str, str] | None = None) -> str:
    """Only the page's own style and script run, no string can become markup, and nothing loads from elsewhere."""
    hashes = {
        kind: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        for kind, text in (parts or _board_parts()).items()
    }
    rules = [
        "default-src 'none'",
        *(f"{kind}-src 'sha256-{digest}'" for kind, digest in hashes.items()),
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join([*rules, "connect-src 'self'"] if live else rules)


def page(live: bool) -> bytes:
    """The page leaves its body open, as HTML allows: a report appends its data."""
    return Template(_asset("board.html")).substitute(_board_parts(), policy=security_policy(live)).encode()
