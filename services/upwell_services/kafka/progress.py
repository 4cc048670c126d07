"""How far the pipeline has published. Filters and packers start from it, and filters stay close to it."""

from dataclasses import dataclass, field

from upwell.model import wire
from upwell_services.kafka import snapshots
from upwell_services.kafka.dead import DeadLetters
from upwell_services.kafka.link import Link, Place
from upwell_services.kafka.records import Record, envelope_of

PLACE = "progress", 0


@wire.tagged("Progress")
@dataclass(frozen=True)
class Published:
    spans: int = 0  # Spans before this number are published.
    posts: list[int] = field(default_factory=list)  # For each partition, the offset at which later spans begin.
    clean: list[int] = field(default_factory=list)
    day: str = ""  # The last day published.
    day_posts: int = 0  # Its posts. A day is published again when a later file adds to it.

    def start(self, topic: str, partition: int) -> int:
        return getattr(self, topic)[partition] if self.spans else 0


class Follower:
    """The latest progress. A stale merge can write an older one, which is passed over."""

    def __init__(self, link: Link, dead: DeadLetters | None = None) -> None:
        found = snapshots.read(link, PLACE, Published, dead)
        self.latest = found.state or Published()
        self.starts: dict[Place, int] = {PLACE: found.position}

    def receive(self, record: Record) -> None:
        if envelope_of(record).span > self.latest.spans:
            self.latest = wire.decode(Published, record.value)
