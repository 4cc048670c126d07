"""The related terms that the page shows."""

from collections.abc import Iterable

from upwell.relations.messages import Relation

MOST_PAIRS = 10_000


class NewestPairs:
    """The best pairs of the newest day, each once."""

    def __init__(self) -> None:
        self.day = ""
        self._by_id: dict[str, Relation] = {}

    def add(self, relations: Iterable[Relation]) -> None:
        for relation in relations:
            if relation["day"] > self.day:
                self.day, self._by_id = relation["day"], {}
            if relation["day"] == self.day and len(self._by_id) < MOST_PAIRS:
                self._by_id.setdefault(relation["id"], relation)

    def __len__(self) -> int:
        return len(self._by_id)

    def listed(self) -> list[Relation]:
        return list(self._by_id.values())
