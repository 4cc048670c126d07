"""What an operator can change while a pipeline runs. It travels in the stream, so a replay sees the same."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    stopwords: tuple[str, ...] = ()
    blocked_terms: tuple[str, ...] = ()
    blocked_authors: tuple[str, ...] = ()  # In lower case, without the @.
