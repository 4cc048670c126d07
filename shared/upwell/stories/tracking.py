"""Follows stories from window to window: new, ongoing, ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from upwell.model.messages import Story
from upwell.stories.telling import Topic
from upwell.text.markers import marker_words

# A story that dips for a window is the same story, and no second alert.
QUIET_WINDOWS_TO_END = 2
KEYWORDS_SHOWN, KEYWORDS_IN_TITLE, WORDS_REMEMBERED = 10, 3, 100
# A topic continues a story when this share of its score comes from the story's words.
CONTINUES = 0.4


@dataclass(frozen=True)
class OpenStory:
    id: str
    last_window: int
    keywords: list[str]
    words: list[int]  # The most recent first.


def follow(
    stories: Sequence[OpenStory], topics: Sequence[Topic], window: int, window_id: str
) -> tuple[list[OpenStory], list[Story]]:
    """The stories that are open after a window with these topics, and what to say of them."""
    earlier = {story.id: story for story in stories}
    continued: dict[str, list[Topic]] = {}
    for topic in topics:
        best = max(stories, key=lambda story: _overlap(topic, story), default=None)
        known = best and _overlap(topic, best) >= CONTINUES
        continued.setdefault(best.id if best and known else f"{window_id}/{len(continued) + 1}", []).append(topic)

    still_open, told = [], []
    for story_id, parts in continued.items():
        keywords = sorted((k for part in parts for k in part.keywords), key=lambda keyword: -keyword.score)
        words = [word for keyword in keywords for word in sorted(keyword.words - marker_words())]
        words = words or sorted(keywords[0].words)
        words += earlier[story_id].words if story_id in earlier else []
        telling_first = sorted(keywords, key=lambda keyword: keyword.words <= marker_words())
        shown = [keyword.spelling for keyword in telling_first[:KEYWORDS_SHOWN]]
        still_open.append(OpenStory(story_id, window, shown, list(dict.fromkeys(words))[:WORDS_REMEMBERED]))
        told.append(_told(still_open[-1], "ongoing" if story_id in earlier else "new", keywords[0].score, parts[0]))
    for quiet in (story for story in stories if story.id not in continued):
        if window - quiet.last_window >= QUIET_WINDOWS_TO_END:
            told.append(_told(quiet, "ended"))
        else:
            still_open.append(quiet)
    return still_open, told


def _overlap(topic: Topic, story: OpenStory) -> float:
    words = set(story.words)
    known = sum(keyword.score for keyword in topic.keywords if not words.isdisjoint(keyword.words))
    return known / sum(keyword.score for keyword in topic.keywords)


def _told(
    story: OpenStory, state: Literal["new", "ongoing", "ended"], score: float = 0.0, topic: Topic | None = None
) -> Story:
    return Story(
        id=story.id,
        state=state,
        title=", ".join(story.keywords[:KEYWORDS_IN_TITLE]),
        keywords=story.keywords,
        score=score,
        authors=topic.authors if topic else 0,
        examples=topic.examples if topic else [],
    )
