"""The messages that subscribers read. The published JSON Schemas are generated from these types."""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

Time = Annotated[str, Meta(description="ISO 8601, UTC")]


class Burst(TypedDict):
    """A keyword that is used more than expected."""

    rank: int
    keyword: Annotated[str, Meta(description="The commonest spelling in the window")]
    score: float
    count: Annotated[int, Meta(description="Voices under the surprise score, occurrences under the paper's")]
    expected: Annotated[float, Meta(description="The count that the keyword's past predicts")]
    dispersion: NotRequired[Annotated[float, Meta(description="Variance is expected + dispersion * expected^2")]]


class Example(TypedDict):
    """A post that a reader can check. Its text is as the author wrote it: escape it before showing it."""

    id: str | None
    created_at: Time
    author: str | None
    url: str | None
    text: str
    lang: NotRequired[Annotated[str, Meta(description="A two-letter code, where known")]]


class StoryMessage(TypedDict):
    """One message of the stories topic, and one line of `stories --format jsonl`."""

    schema: Literal[1]
    id: Annotated[str, Meta(description="The story's id, a slash, and the message's number in the story, from 1")]
    story: Annotated[str, Meta(description="The same in every message of the story")]
    state: Literal["new", "update", "ended", "withdrawn"]
    at: Annotated[str, Meta(description="The second of stream time at which this was decided; ISO 8601, UTC")]
    began: Annotated[str, Meta(description="The time of the story's first post; ISO 8601, UTC")]
    headline: Annotated[str, Meta(description="A sentence from a central post. Empty if none may be shown")]
    title: str
    keywords: Annotated[list[str], Meta(description="In an update, those that are new come first")]
    score: Annotated[float, Meta(description="The evidence for this message; 0 once ended or withdrawn")]
    authors: Annotated[int, Meta(description="The story's voices so far")]
    examples: Annotated[list[Example], Meta(description="Earliest first. In an update, posts about what is new")]
    headline_author: NotRequired[Annotated[str, Meta(description="Who wrote the post that the headline is from")]]
    lang: NotRequired[Annotated[str, Meta(description="The commonest language of its posts, where known")]]
    synthetic: NotRequired[Annotated[bool, Meta(description="True on the generated demo stream")]]
    approved: NotRequired[Annotated[bool, Meta(description="True once a moderator has approved the story")]]
    revision: NotRequired[
        Annotated[
            int, Meta(description="From 1. This replaces the message with the same id and a lower or no revision")
        ]
    ]


class Story(TypedDict):
    """A story as of a window's end."""

    id: Annotated[str, Meta(description="The same in every window of the story")]
    state: Literal["new", "ongoing", "ended"]
    headline: NotRequired[Annotated[str, Meta(description="A sentence from a central post")]]
    headline_author: NotRequired[Annotated[str, Meta(description="Who wrote that post")]]
    title: str
    keywords: list[str]
    score: Annotated[float, Meta(description="The evidence for its latest message; 0 once ended")]
    authors: Annotated[int, Meta(description="Independent voices in this window; 0 once ended")]
    examples: Annotated[list[Example], Meta(description="Up to three, earliest first")]
    approved: NotRequired[Annotated[bool, Meta(description="True once a moderator has approved the story")]]


class LanguageRanking(TypedDict):
    """The bursts among one language's posts."""

    posts: int
    bursts: list[Burst]


class Window(TypedDict):
    """One message of the bursts topic, and one line of `detect --format jsonl`."""

    schema: Literal[1]
    id: Annotated[str, Meta(description="Start and size in seconds. A repeated id has the same content")]
    window_start: Time
    window_end: Time
    posts: Annotated[int, Meta(description="Posts counted, copies included")]
    synthetic: NotRequired[Annotated[bool, Meta(description="True on the generated demo stream")]]
    bursts: list[Burst]
    stories: list[Story]
    languages: NotRequired[Annotated[dict[str, LanguageRanking], Meta(description="With --per-language")]]
