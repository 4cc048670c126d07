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
    """A post that a reader can check. Its text is as the author wrote it: escape it before board_settings it."""

    id: str | None
    created_at: Time
    author: str | None
    url: str | None
    text: str


class Story(TypedDict):
    """Bursting keywords that are used in the same posts."""

    id: Annotated[str, Meta(description="The same in every window of the story")]
    state: Literal["new", "ongoing", "ended"]
    title: str
    keywords: list[str]
    score: Annotated[float, Meta(description="The best score among its keywords; 0 once ended")]
    authors: Annotated[int, Meta(description="Independent voices in this window; 0 once ended")]
    examples: Annotated[list[Example], Meta(description="Up to three, earliest first")]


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
