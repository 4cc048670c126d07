"""The whole pipeline in one process: the stages that the services run, with threads in place of the broker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from upwell.model.messages import StoryMessage, Window
from upwell.model.posts import Batch
from upwell.model.spans import Piece
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.stages.background import in_background
from upwell.stages.filter import Filter
from upwell.stages.merge import ListedSpan, Merge, MergeState, ReadPiece
from upwell.stages.pack import Packer
from upwell.stages.sequence import Sequencer, SequenceState
from upwell.stages.shard import Shard, ShardState
from upwell.stages.streaming import cleaned, queue_share, sequenced
from upwell.text.rule_files import RuleFiles
from upwell.text.tokenised_span import tokenise_piece


class Results(NamedTuple):
    """The windows that closed and the story messages that were sent, each in order."""

    windows: list[Window]
    stories: list[StoryMessage]


@dataclass(frozen=True)
class OpenPiece:
    """A piece of the span that is not closed yet, as the filter got it, and which of its clean posts are no voices."""

    piece: Piece
    discounted: np.ndarray


@dataclass(frozen=True)
class PipelineState:
    sequence: SequenceState = field(default_factory=SequenceState)
    shard: ShardState | None = None
    merge: MergeState | None = None
    open_span: list[OpenPiece] = field(default_factory=list)


class _Counted(NamedTuple):
    sent: Piece
    read: ReadPiece
    listed: ListedSpan | None  # If the piece closes its span.


class Pipeline:
    """All of one pipeline's state. Its `sequencer` makes pieces of posts, and `take` or `run` does the rest.

    Without `windows` it only tells stories, which is quicker.
    """

    def __init__(
        self,
        ranking: Ranking,
        filtering: Filtering,
        state: PipelineState | None = None,
        synthetic: bool = False,
        windows: bool = True,
    ) -> None:
        state = state or PipelineState()
        self._ranking, self._windows = ranking, windows
        self.sequencer, self.filter = Sequencer(ranking.window, state.sequence, synthetic), Filter(filtering)
        self.shard, self.merge = Shard(ranking, state.shard), Merge(ranking, state.merge)
        self._packer: Packer | None = None
        self._open_span = list(state.open_span)
        for each in self._open_span:  # The filter and the packer keep no more than a span, and count it again.
            clean = self.filter.clean(each.piece)
            self._list_keywords(ReadPiece(clean, tokenise_piece(clean), each.discounted))
        self.filter.dropped.clear()

    @property
    def state(self) -> PipelineState:
        """Not to be read while `run` has pieces left."""
        return PipelineState(self.sequencer.state, self.shard.state, self.merge.state, list(self._open_span))

    def take(self, pieces: Iterable[Piece]) -> Results:
        """The results of some pieces, made in the caller's thread."""
        return gathered(self._publish(self._count((piece, self.filter.clean(piece)))) for piece in pieces)

    def run(self, pieces: Iterable[Piece]) -> Iterator[Results]:
        """The results of each piece in turn, with the earlier stages working ahead in other threads."""
        counted = map(self._count, cleaned(pieces, self.filter))
        return map(self._publish, in_background(counted, lambda each: queue_share(each.sent)))

    def _count(self, sent_and_clean: tuple[Piece, Piece]) -> _Counted:
        read = self.merge.read(sent_and_clean[1])
        return _Counted(sent_and_clean[0], read, self._list_keywords(read) if self._windows else None)

    def _list_keywords(self, read: ReadPiece) -> ListedSpan | None:
        packer, span = self._packer or Packer(self._ranking, read.piece.rules), read.piece.closes
        packer.add(read.tokenised)
        self.merge.hold(read)
        self._packer = None if span else packer
        return self.merge.list_keywords([self.shard.rank([packer.close(span)])]) if span else None

    def _publish(self, counted: _Counted) -> Results:
        stories = self.merge.tell(counted.read, self._windows)
        if not self._windows:
            return Results([], stories)
        if counted.listed is None:
            self._open_span.append(OpenPiece(counted.sent, counted.read.discounted))
            return Results([], stories)
        self._open_span = []
        return Results(self.merge.close(counted.listed), stories)


def gathered(parts: Iterable[Results]) -> Results:
    whole = Results([], [])
    for part in parts:
        whole.windows.extend(part.windows)
        whole.stories.extend(part.stories)
    return whole


def detect(batches: Iterable[Batch], ranking: Ranking, filtering: Filtering, word_lists: WordLists) -> Iterator[Window]:
    """The windows of posts that are in time order."""
    pipeline = Pipeline(ranking, filtering)
    for results in pipeline.run(sequenced(batches, pipeline.sequencer, RuleFiles(word_lists))):
        yield from results.windows
