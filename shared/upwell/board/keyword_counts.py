"""A keyword's voices over time, as the page charts them."""

from collections.abc import Callable, Sequence

from upwell.board.outline import start_of
from upwell.model.messages import Window

Count = tuple[int, int, float | None]  # A window's start in Unix seconds, the voices, and the voices expected.
History = Callable[[str], list[Count]]  # From a term to its counts, oldest first.


def listed_counts(term: str, windows: Sequence[Window]) -> list[Count]:
    """The term's counts in the windows that list it, in any spelling."""
    from upwell.text.words import word_keys

    spellings = list({burst["keyword"] for window in windows for burst in window["bursts"]})
    sought, *keys = word_keys([term, *spellings])
    same = {spelling for spelling, words in zip(spellings, keys, strict=True) if words == sought}
    return [
        (start_of(window), burst["count"], burst["expected"])
        for window in windows
        for burst in window["bursts"]
        if burst["keyword"] in same
    ]
