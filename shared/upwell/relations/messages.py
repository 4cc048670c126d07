"""The message that subscribers to related terms read. Its published JSON Schema is generated from this type."""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

Date = Annotated[str, Meta(description="A UTC day, as YYYY-MM-DD")]
Timeline = Annotated[list[int | None], Meta(description="One number a day from first_day to day; null if no data")]
Kind = Literal["same concept", "collocation", "same event"]
Form = Literal["tag", "account", "acronym", "abbreviation", "spelling", "inflection", "translation"]


class PostReference(TypedDict):
    """A post that shows a pair. Messages name it and leave its text out, since they outlive it."""

    id: str | None
    created_at: Annotated[str, Meta(description="ISO 8601, UTC")]
    url: str | None
    text: NotRequired[Annotated[str, Meta(description="Never on the topic; see relate --quote")]]


class PairEvidence(TypedDict):
    """What a sample of each day's posts says about a pair."""

    shared: Annotated[int, Meta(description="Sampled posts with both terms")]
    expected: Annotated[float, Meta(description="How many would have both by chance, given the terms' days")]
    adjacent: Annotated[int, Meta(description="Those with at most one word between the terms")]
    contexts: Annotated[float, Meta(description="From 0 to 1: how alike the other words of their posts are")]


class Relation(TypedDict):
    """One message of the relations topic, and one line of `relate --format jsonl`."""

    schema: Literal[1]
    id: Annotated[str, Meta(description="The day, both terms and any revision. A repeated id has the same content")]
    day: Date
    rank: Annotated[int, Meta(description="From 1, among the day's pairs")]
    a: Annotated[str, Meta(description="The term that leads, if either does")]
    b: str
    similarity: Annotated[float, Meta(description="1 - warping cost / days with data; 1 for the same shape")]
    lag_days: Annotated[int, Meta(description="Days by which a leads b; 0 if they move together")]
    chance: Annotated[float, Meta(description="How often timelines with their days shuffled come within 0.1")]
    first_day: Date
    timeline_a: Timeline
    timeline_b: Timeline
    totals: Timeline
    # The first release's messages end here.
    score: NotRequired[Annotated[float, Meta(description="Similarity, weighed by the evidence. It decides the rank")]]
    kind: NotRequired[Annotated[Kind | None, Meta(description="Null if only their timelines join the terms")]]
    form: NotRequired[Annotated[Form | None, Meta(description="How two terms for the same concept differ")]]
    group: NotRequired[Annotated[int | None, Meta(description="From 1, best first; null if the pair is in none")]]
    subject: NotRequired[Annotated[str | None, Meta(description="The group's name: its most central term")]]
    lang_a: NotRequired[Annotated[str, Meta(description="The commonest language of a's posts, or und")]]
    lang_b: NotRequired[str]
    evidence: NotRequired[Annotated[PairEvidence | None, Meta(description="Null without posts")]]
    examples: NotRequired[Annotated[list[PostReference], Meta(description="A post with both terms, or one of each")]]
    decision: NotRequired[Annotated[Literal["accept"], Meta(description="From relate --decisions")]]
    revision: NotRequired[
        Annotated[int, Meta(description="Replaces all the day's pairs with a lower or no revision: it has more posts")]
    ]
