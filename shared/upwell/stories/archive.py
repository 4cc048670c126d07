"""The messages that were sent, kept so that their text can be withdrawn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

from upwell.model.messages import StoryMessage
from upwell.output.revisions import number_of
from upwell.stories.recent_posts import Withdrawals, author_key
from upwell.stories.wording import Quote

MOST_MESSAGES = 10_000


@dataclass(frozen=True)
class Told:
    """A message without the text of posts, and the posts that it quotes. The first gives the headline."""

    bare: StoryMessage
    quotes: list[Quote]

    @property
    def message(self) -> StoryMessage:
        message = self.bare.copy()
        if self.quotes:
            message["headline"] = self.quotes[0].headline
            if author := self.quotes[0].example["author"]:
                message["headline_author"] = author
        if message["state"] != "ended":
            examples = (quote.example for quote in self.quotes)
            message["examples"] = sorted(examples, key=lambda example: example["created_at"])
        return message

    def quotes_left(self, withdrawals: Withdrawals) -> list[Quote]:
        return [each for each in self.quotes if not withdrawals.cover(each.example["id"], each.example["author"])]

    def revised(self, quotes: list[Quote], **changes: Any) -> Self:
        revision = self.bare.get("revision", 0) + 1
        return type(self)(cast(StoryMessage, {**self.bare, **changes, "revision": revision}), quotes)


class Archive:
    """The latest revision of each of the last `MOST_MESSAGES` messages."""

    def __init__(self, told: Iterable[Told] = ()) -> None:
        self._told: dict[str, Told] = {}
        self._index: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)  # The ids of messages, in order.
        for each in told:
            self.put(each)

    def __iter__(self) -> Iterator[Told]:
        return iter(list(self._told.values()))

    def put(self, told: Told) -> None:
        name = told.bare["id"]
        if name in self._told:
            self._unindex(self._told[name])
        self._told[name] = told
        for entry in _entries(told):
            self._index[entry][name] = None
        if len(self._told) > MOST_MESSAGES:
            self._unindex(self._told.pop(next(iter(self._told))))

    def of_story(self, story: str) -> list[Told]:
        return self._under(("story", story))

    def quoting(self, post_id: str | None, author: str | None) -> list[Told]:
        """The messages that may quote a post, or without an id an author."""
        return self._under(("author", author_key(author)) if post_id is None else ("post", post_id))

    def _under(self, entry: tuple[str, str]) -> list[Told]:
        return sorted(map(self._told.__getitem__, self._index.get(entry, ())), key=_order)

    def _unindex(self, told: Told) -> None:
        for entry in _entries(told):
            del self._index[entry][told.bare["id"]]
            if not self._index[entry]:
                del self._index[entry]


def _order(told: Told) -> tuple[str, int]:
    return told.bare["story"], number_of(told.bare)


def _entries(told: Told) -> set[tuple[str, str]]:
    examples: Sequence = [quote.example for quote in told.quotes]
    posts = {("post", example["id"]) for example in examples if example["id"] is not None}
    authors = {("author", author_key(example["author"])) for example in examples if example["author"]}
    return {("story", told.bare["story"]), *posts, *authors}
