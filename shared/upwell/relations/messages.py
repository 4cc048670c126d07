"""The message that subscribers to related terms read. Its published JSON Schema is generated from this type."""

from typing import Annotated, Literal, TypedDict

from msgspec import Meta

Date = Annotated[str, Meta(description="A UTC day, as YYYY-MM-DD")]
Timeline = Annotated[list[int | None], Meta(description="Posts on each day from first_day to day; null if no data")]


class Relation(TypedDict):
    """One message of the relations topic, and one line of `relate --format jsonl`."""

    schema: Literal[1]
    id: Annotated[str, Meta(description="The day and both terms. A repeated id has the same content")]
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
