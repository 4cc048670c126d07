"""The days of some posts, counted in one process as the services count them."""

from collections.abc import Iterable, Iterator

from upwell.model.days import Day
from upwell.model.posts import Batch
from upwell.settings.detection import Filtering, WordLists
from upwell.stages.daily import DayCounter
from upwell.stages.pipeline import tokenised_spans


def count_days(batches: Iterable[Batch], filtering: Filtering, word_lists: WordLists) -> Iterator[Day]:
    """The days that the ranker would publish. They do not depend on the window size, and small windows save memory."""
    counter = DayCounter(60)
    for tokenised in tokenised_spans(batches, filtering, word_lists, 60):
        yield from counter.add(tokenised)
