"""The ranker's last step. It sees every post, tells the stories, and writes windows from the shards' candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.compiled import Array, values
from upwell.model.messages import Story, StoryMessage, Window
from upwell.model.spans import Piece, Span
from upwell.model.windows import iso
from upwell.scoring.burstiness import Noise
from upwell.scoring.lists import KeywordLists, ListsState, WindowLists
from upwell.scoring.scored import Candidates
from upwell.scoring.second_look import Part
from upwell.settings.detection import Ranking
from upwell.stages.held import HeldPosts
from upwell.stories.by_window import StoriesByWindow, WindowsState
from upwell.stories.engine import EngineState, StoryEngine
from upwell.stories.voices import Voices
from upwell.stories.words import Words, words_of
from upwell.text.tokenised_span import TokenisedPosts, tokenise_piece

MOST_EMPTY_WINDOWS = 60


@dataclass(frozen=True)
class FirstReleaseStory:
    id: str
    keywords: list[str]


@dataclass(frozen=True)
class MergeState:
    last_with_posts: int | None = None
    voices: Voices = field(default_factory=Voices)
    engine: EngineState = field(default_factory=EngineState)
    by_window: WindowsState = field(default_factory=WindowsState)
    lists: ListsState | None = None
    # What the first release stored. Its open stories end in the next window, and its noise begins the lists' state.
    stories: list[FirstReleaseStory] = field(default_factory=list)
    noise: Noise = field(default_factory=Noise)


class ReadPiece(NamedTuple):
    """A clean piece, its tokens, for each post whether it is no voice, and its words if stories are told."""

    piece: Piece
    tokenised: TokenisedPosts
    discounted: Array
    words: Words | None = None


class ListedSpan(NamedTuple):
    """A span's last piece, and by window its keyword lists and its number of posts."""

    closing: Piece
    lists: defaultdict[int, WindowLists]
    posts: Counter[int]


class Merge:
    """Each piece goes through `read`, `hold` and `tell`, in stream order. Each span then goes through
    `list_keywords` and `close`.

    `tell` and `close` share no state with the others, which may therefore run ahead in another thread.
    """

    def __init__(self, ranking: Ranking, state: MergeState | None = None) -> None:
        state = state or MergeState()
        self._ranking, self._last_with_posts, self._left_open = ranking, state.last_with_posts, state.stories
        self._voices, self._by_window = replace(state.voices), StoriesByWindow(ranking.window, state.by_window)
        self._held = HeldPosts()
        self._latest: Piece | None = None
        self.lists = KeywordLists(ranking, state.lists or ListsState(state.noise))
        self.engine = StoryEngine(ranking, state.engine)

    @property
    def state(self) -> MergeState:
        """All but the pieces that it holds."""
        stories = replace(self._voices), self.engine.state, self._by_window.state
        return MergeState(self._last_with_posts, *stories, self.lists.state, self._left_open)

    def read(self, piece: Piece) -> ReadPiece:
        if piece.posts["second"].has_nulls():  # The first release stored none.
            start = pl.col("window") * self._ranking.window
            piece = replace(piece, posts=piece.posts.with_columns(pl.col("second").fill_null(start)))
        tokenised = tokenise_piece(piece)
        if not self.lists.has_stories:
            return ReadPiece(piece, tokenised, np.zeros(len(piece.posts), np.bool_))
        words = words_of(tokenised.tokens, values(piece.posts["language"]))
        return ReadPiece(piece, tokenised, self._voices.discounted(piece.posts, tokenised.tokens), words)

    def tell(self, read: ReadPiece, for_windows: bool = True) -> list[StoryMessage]:
        if read.words is None:
            return []
        news = self.engine.take(read.piece, read.tokenised, read.discounted, read.words)
        if for_windows:
            self._by_window.add(news, read.piece.events)
        return [told.message for _, told in news.told]

    def hold(self, read: ReadPiece) -> None:
        """Keep a piece for the second look at its span's keywords."""
        self._held.add(read.tokenised, read.discounted)
        self._latest = read.piece

    def list_keywords(self, candidates: Sequence[Candidates]) -> ListedSpan:
        """For the span whose pieces it holds. Takes the candidates of every shard."""
        held, self._held, closing, self._latest = self._held.parts, HeldPosts(), self._latest, None
        assert closing
        return ListedSpan(closing, self.lists.rank_parts(candidates, held), _posts_by_window(held))

    def close(self, listed: ListedSpan) -> list[Window]:
        """The windows of a span whose stories have been told."""
        closing, lists, posts = listed
        assert closing.closes
        span, size, silent_until = closing.closes, self._ranking.window, closing.silent_until
        last_with_posts = span.first - 1 if self._last_with_posts is None else self._last_with_posts
        top = span.rules.adjustments.applied_to(self._ranking).top
        self._by_window.count_voices(span.last)
        messages = []
        for window in _published(span, last_with_posts, list(posts)):
            if silent_until is not None and (window + 1) * size <= silent_until:
                continue
            start, own = iso(window * size), lists[window]
            stories = self._by_window.stories_of(window, top, span.ends_day and window == span.last)
            message = Window(
                schema=1,
                id=f"{start}/{size}",
                window_start=start,
                window_end=iso((window + 1) * size),
                posts=posts[window],
                bursts=own["bursts"],
                stories=stories + list(map(_ended, self._left_open)),
            )
            if "languages" in own:
                message["languages"] = own["languages"]
            if span.synthetic:
                message["synthetic"] = True
            messages.append(message)
            self._left_open = []
        self._last_with_posts = max(posts, default=last_with_posts)
        return messages


def _posts_by_window(held: list[Part]) -> Counter[int]:
    posts = Counter[int]()
    for tokenised, _ in held:
        posts.update(dict(zip(tokenised.windows.tolist(), np.diff(tokenised.firsts).tolist(), strict=True)))
    return posts


def _published(span: Span, last_with_posts: int, with_posts: list[int]) -> Iterator[int]:
    """The windows with posts, and the first empty ones after each."""
    for window in [*with_posts, span.last + 1]:
        yield from range(max(last_with_posts + 1, span.first), min(window, last_with_posts + 1 + MOST_EMPTY_WINDOWS))
        if window <= span.last:
            yield window
        last_with_posts = window


def _ended(story: FirstReleaseStory) -> Story:
    title = ", ".join(story.keywords[:3])
    return Story(id=story.id, state="ended", title=title, keywords=story.keywords, score=0.0, authors=0, examples=[])
