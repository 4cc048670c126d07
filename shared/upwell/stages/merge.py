"""The ranker's last step: joins the shards' candidates, takes a second look at the posts, and writes the messages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from upwell.model.language_codes import ANY_LANGUAGE, CODES, LANGUAGE_COUNT, UNKNOWN
from upwell.model.messages import Burst, LanguageRanking, Window
from upwell.model.spans import Span
from upwell.model.windows import iso
from upwell.scoring.burstiness import Noise, allow_for_noise
from upwell.scoring.listing import Lists, list_keywords
from upwell.scoring.phrases import Keyword
from upwell.scoring.scored import among_the_best
from upwell.settings.detection import Ranking
from upwell.stages.shard import Candidates, candidates_needed
from upwell.stories.telling import Teller
from upwell.stories.tracking import OpenStory, follow
from upwell.text.keywords import LANGUAGE_BITS
from upwell.text.tokenised_span import TokenisedSpan

MOST_EMPTY_WINDOWS = 60


@dataclass(frozen=True)
class MergeState:
    last_with_posts: int | None = None
    stories: list[OpenStory] = field(default_factory=list)
    noise: Noise = field(default_factory=Noise)


class Merge:
    def __init__(self, ranking: Ranking, state: MergeState | None = None) -> None:
        self._ranking = ranking
        self.state = state or MergeState()

    def publish(self, candidates: Sequence[Candidates], tokenised: TokenisedSpan) -> list[Window]:
        """Takes the candidates of every shard, and the posts of every lane."""
        ranking, span = self._ranking, tokenised.span
        rows, noise = self._best(candidates)
        lists: Lists = {}
        if len(rows):
            lists, uses = list_keywords(rows, tokenised, ranking)
            teller = Teller(tokenised, uses)
        posts = dict(
            zip(tokenised.windows.tolist(), (tokenised.firsts[1:] - tokenised.firsts[:-1]).tolist(), strict=True)
        )
        posts_by_language = _posts_by_language(tokenised) if ranking.per_language else {}
        last_with_posts = span.first - 1 if self.state.last_with_posts is None else self.state.last_with_posts
        stories, messages = self.state.stories, []

        for window in _published(span, last_with_posts, list(posts)):
            own_lists = lists.get(window, {})
            keywords = own_lists.get(ANY_LANGUAGE, [])
            start = iso(window * ranking.window)
            message = Window(
                schema=1,
                id=f"{start}/{ranking.window}",
                window_start=start,
                window_end=iso((window + 1) * ranking.window),
                posts=posts.get(window, 0),
                bursts=self._bursts(keywords),
                stories=[],
            )
            if ranking.score == "surprise" and (keywords or stories):
                topics = teller.topics(window, keywords, ranking.top) if keywords else []
                stories, message["stories"] = follow(stories, topics, window, message["id"])
            if ranking.per_language:
                message["languages"] = {
                    CODES[language]: LanguageRanking(posts=count, bursts=self._bursts(own_lists.get(language, [])))
                    for language, count in sorted(posts_by_language.get(window, {}).items())
                }
            if span.synthetic:
                message["synthetic"] = True
            messages.append(message)
        self.state = MergeState(max(posts, default=last_with_posts), stories, noise)
        return messages

    def _best(self, candidates: Sequence[Candidates]) -> tuple[pl.DataFrame, Noise]:
        """The rows that one shard alone would have proposed, with their final scores."""
        rows = pl.concat([shard.rows for shard in candidates])
        rows = rows.with_columns(language=pl.col("entry") & int(LANGUAGE_BITS))
        lists = rows["window"].to_numpy() * LANGUAGE_COUNT + rows["language"].to_numpy().astype(np.int64)
        rows = rows.filter(among_the_best(lists, rows["score"].to_numpy(), candidates_needed(self._ranking)))
        if self._ranking.score == "paper":
            return rows, self.state.noise
        rows, noise = allow_for_noise(rows, pl.concat([shard.samples for shard in candidates]), self.state.noise)
        return rows.filter(pl.col("score") >= self._ranking.threshold), noise

    def _bursts(self, keywords: list[Keyword]) -> list[Burst]:
        bursts = []
        for rank, k in enumerate(keywords[: self._ranking.top or None], 1):
            bursts.append(Burst(rank=rank, keyword=k.spelling, score=k.score, count=k.voices, expected=k.expected))
            if self._ranking.score == "surprise":
                bursts[-1]["dispersion"] = k.dispersion
        return bursts


def _published(span: Span, last_with_posts: int, with_posts: list[int]) -> Iterator[int]:
    """The windows with posts, and the first empty ones after each."""
    for window in [*with_posts, span.last + 1]:
        yield from range(max(last_with_posts + 1, span.first), min(window, last_with_posts + 1 + MOST_EMPTY_WINDOWS))
        if window <= span.last:
            yield window
        last_with_posts = window


def _posts_by_language(tokenised: TokenisedSpan) -> dict[int, Counter[int]]:
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for window, language, posts in tokenised.posts.group_by("window", "language").len().iter_rows():
        if language != UNKNOWN:
            counts[window][language] = posts
    return counts
