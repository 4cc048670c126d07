"""What an operator can change while a pipeline runs. It travels in the stream, so a replay sees the same."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

Settings = TypeVar("Settings", bound=Any)


@dataclass(frozen=True)
class Adjustments:
    """Settings that need no new state. None leaves one as the pipeline was started."""

    threshold: float | None = None
    top: int | None = None
    languages: tuple[str, ...] | None = None
    per_language: bool | None = None
    sensitivity: float | None = None

    def applied_to(self, settings: Settings) -> Settings:
        """A group of settings, with those of its fields that are adjusted."""
        own = {name: value for name, value in vars(self).items() if value is not None and hasattr(settings, name)}
        return replace(settings, **own) if own else settings


@dataclass(frozen=True)
class Rules:
    stopwords: tuple[str, ...] = ()
    blocked_terms: tuple[str, ...] = ()
    blocked_authors: tuple[str, ...] = ()  # In lower case, without the @.
    adjustments: Adjustments = Adjustments()
    blocked_sites: tuple[str, ...] = ()  # Each a host, and perhaps the start of a path.
