"""Finds what is suddenly being talked about in a stream of short posts, and which terms rise and fall together.

Each name is imported when it is first used, so importing this package is quick, starts no thread and needs no Kafka.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from upwell.api.detector import Detector
    from upwell.api.functions import demo_posts, find_bursts, find_related, find_stories, read_posts
    from upwell.explaining.from_posts import explain
    from upwell.model.errors import UpwellError

__all__ = [
    "Detector",
    "UpwellError",
    "demo_posts",
    "explain",
    "find_bursts",
    "find_related",
    "find_stories",
    "read_posts",
]
_MODULES = {"Detector": "api.detector", "explain": "explaining.from_posts", "UpwellError": "model.errors"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'upwell' has no attribute {name!r}")
    return getattr(import_module(f"upwell.{_MODULES.get(name, 'api.functions')}"), name)


def __dir__() -> list[str]:
    return __all__
