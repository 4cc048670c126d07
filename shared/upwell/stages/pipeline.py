"""The whole pipeline in one process: the stages that the services run, with threads in place of the broker."""

from collections.abc import Iterable, Iterator

from upwell.model.days import Day
from upwell.model.messages import Window
from upwell.model.posts import Batch
from upwell.model.spans import Piece
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages.background import in_background
from upwell.stages.daily import DayCounter
from upwell.stages.filter import Filter
from upwell.stages.merge import Merge
from upwell.stages.pack import pack
from upwell.stages.sequence import Sequencer
from upwell.stages.shard import Shard
from upwell.text.rule_files import RuleFiles
from upwell.text.tokenised_span import TokenisedSpan, tokenise_span

# How far one stage may run ahead of the next. A larger span is ranked before the next is read, which saves memory.
POSTS_AHEAD, ITEMS_AHEAD = 100_000, 8


def sequenced(batches: Iterable[Batch], sequencer: Sequencer, rule_files: RuleFiles) -> Iterator[Piece]:
    """The pieces of an input that is in order and has an end."""
    for batch in batches:
        yield from sequencer.add(batch.posts, rule_files.current())
    yield from sequencer.finish(rule_files.current())


def closed_spans(pieces: Iterable[Piece], post_filter: Filter) -> Iterator[TokenisedSpan]:
    return in_background(map(tokenise_span, _by_span(in_background(map(post_filter.clean, pieces), _share))), _share)


def _share(item: Piece | TokenisedSpan) -> float:
    return max(len(item.posts) / POSTS_AHEAD, 1 / ITEMS_AHEAD)


def _by_span(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    span: list[list[Piece]] = [[]]
    for piece in pieces:
        span[0].append(piece)
        if piece.closes:
            span.append([])
            yield span.pop(0)  # Keeps no reference, so that the posts are freed when the next stage is done.


def ranked(closed: Iterable[TokenisedSpan], ranking: Ranking) -> Iterator[list[Window]]:
    """The messages of each span."""
    shard, merge = Shard(ranking), Merge(ranking)
    return map(lambda tokenised: merge.publish([shard.rank([pack(tokenised, ranking)])], tokenised), closed)  # noqa: C417 (frees each span)


def tokenised_spans(
    batches: Iterable[Batch], filtering: Filtering, word_lists: WordLists, window_seconds: int
) -> Iterator[TokenisedSpan]:
    return closed_spans(sequenced(batches, Sequencer(window_seconds), RuleFiles(word_lists)), Filter(filtering))


def detect(batches: Iterable[Batch], ranking: Ranking, filtering: Filtering, word_lists: WordLists) -> Iterator[Window]:
    """The windows of posts that are in time order."""
    for windows in ranked(tokenised_spans(batches, filtering, word_lists, ranking.window), ranking):
        yield from windows


def count_days(batches: Iterable[Batch], filtering: Filtering, word_lists: WordLists) -> Iterator[Day]:
    """The days that the ranker would publish. They do not depend on the window size, and small windows save memory."""
    counter = DayCounter(60)
    for tokenised in tokenised_spans(batches, filtering, word_lists, 60):
        yield from counter.add(tokenised)
