"""The page, with its style and script inline, so that the server and the report share it whole."""

import base64
import functools
import hashlib
from importlib.resources import files
from string import Template

STYLES = ["board", "related"]
# They are joined into one module, so each can use what any other defines.
SCRIPTS = [
    *("elements", "patch", "format", "address", "report_search", "sources", "catalogue", "charts", "timeline", "feed"),
    *("cards", "front", "story_page", "search", "keywords", "related", "main"),
]


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


@functools.cache
def _inline() -> dict[str, str]:
    return {
        "style": "\n".join(_asset(f"{name}.css") for name in STYLES),
        "script": "\n".join(_asset(f"{name}.js") for name in SCRIPTS),
    }


def security_policy(live: bool) -> str:
    """Only the page's own style and script run, no string can become markup, and nothing loads from elsewhere."""
    hashes = {
        kind: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for kind, text in _inline().items()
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
    return Template(_asset("board.html")).substitute(_inline(), policy=security_policy(live)).encode()
