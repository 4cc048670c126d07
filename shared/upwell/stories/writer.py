"""Writes a story's messages, and revises them when a post, an author or the story itself is withdrawn."""

from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np
import polars as pl

from upwell.model.messages import StoryMessage
from upwell.model.posts import APPROVE_STORY, WITHDRAW_AUTHOR, WITHDRAW_POST, WITHDRAW_STORY
from upwell.model.rules import Rules
from upwell.model.windows import iso, seconds_of
from upwell.output.revisions import number_of
from upwell.stories.archive import Archive, Told
from upwell.stories.centres import COMPARED_POSTS
from upwell.stories.recent_posts import RecentPosts
from upwell.stories.tag_twins import are_twins
from upwell.stories.tracker import Proposal, Tracker
from upwell.stories.wording import EXAMPLES, Quote, Wording
from upwell.text.blocking import blocked_or_hidden, has_blocked_term

KEYWORDS_IN_TITLE = 3
_EARLIEST_READ, _LATEST_READ = 8, 20
# An update is left out if its story was told under the same headline so many seconds before.
_SAME_HEADLINE_SECONDS = 300
_NO_TEXT: dict[str, Any] = {"title": "", "keywords": []}


@dataclass
class Thread:
    """An open story's messages so far. `first` is its `new` message without the text of posts."""

    first: StoryMessage
    messages: int = 0
    approved: bool = False


class MessageWriter:
    """Everything that it sends is added to `sent`, with the second at which it was."""

    def __init__(self, tracker: Tracker, recent: RecentPosts, archive: Archive, threads: dict[int, Thread]) -> None:
        self._tracker, self._recent, self._archive = tracker, recent, archive
        self._seats = tracker.stories.seats
        self.threads = threads  # By seat.
        self.rules, self.synthetic = Rules(), False
        self.sent: list[tuple[int, Told]] = []

    def wording(self, places: np.ndarray, weights: dict[int, float], least: int = EXAMPLES) -> Wording | None:
        """From the first and the latest of some posts, or None if too few of them may be shown."""
        places = self._recent.that_may_be_shown(places, self.rules)
        if len(places) > _EARLIEST_READ + _LATEST_READ:
            places = np.concatenate([places[:_EARLIEST_READ], places[-_LATEST_READ:]])
        return Wording(self._recent.excerpts(places, self.rules), weights) if len(places) >= least else None

    def begin(self, proposal: Proposal, seat: int, number: int, wording: Wording, keywords: list[str]) -> None:
        second, quotes = proposal.second, wording.quotes()
        began = min(second, *(seconds_of(quote.example["created_at"]) for quote in quotes))
        self._tracker.seat_new_story(proposal, seat, number, began)
        self._tracker.accept(proposal, seat)
        story = f"{iso(second).replace('-', '').replace(':', '')}-{number}"
        first = StoryMessage(
            schema=1, id="", story=story, state="new", at="", began=iso(began), headline="",
            title=_named(keywords)["title"], keywords=keywords, score=0.0, authors=0, examples=[],
        )  # fmt: skip
        if language := wording.language():
            first["lang"] = language
        if self.synthetic:
            first["synthetic"] = True
        self.threads[seat] = Thread(first)
        self._send_next(seat, "new", second, quotes, score=round(proposal.evidence, 1))

    def seat_of_twin(self, keywords: list[str]) -> int | None:
        """The open story that was told by the same words, but as a tag in place of plain ones or the reverse."""
        return next((seat for seat, own in self.threads.items() if are_twins(keywords, own.first["keywords"])), None)

    def update(self, proposal: Proposal, wording: Wording, keywords: list[str]) -> None:
        self._tracker.accept(proposal, proposal.seat)
        quotes = wording.quotes()
        for told in self._archive.of_story(self.threads[proposal.seat].first["story"])[-1:]:
            is_recent = proposal.second - seconds_of(told.bare["at"]) < _SAME_HEADLINE_SECONDS
            if is_recent and told.quotes and told.quotes[0].headline == quotes[0].headline:
                return
        news = {**_named(keywords), "score": round(proposal.evidence, 1)}
        if language := wording.language():
            news["lang"] = language
        self._send_next(proposal.seat, "update", proposal.second, quotes, **news)

    def end(self, seat: int, second: int) -> None:
        if not self._seats["withdrawn"][seat]:
            earlier = self._archive.of_story(self.threads[seat].first["story"])
            words = {name: earlier[0].bare[name] for name in ("title", "keywords")} if earlier else {}
            self._send_next(seat, "ended", second, earlier[0].quotes if earlier else [], **words)
        del self.threads[seat]
        self._tracker.vacate(seat)

    def act(self, action: str, name: str | None, author: str | None, second: int) -> None:
        """Carry out an event. It may come again, and may name what was never told."""
        if action == WITHDRAW_STORY and name:
            self._withdraw(name, second)
        elif action == APPROVE_STORY and name:
            self._approve(name, second)
        elif (action == WITHDRAW_POST and name) or (action == WITHDRAW_AUTHOR and author):
            post_id = name if action == WITHDRAW_POST else None
            self._recent.withdrawals.add(post_id, author)
            for told in self._archive.quoting(post_id, author):
                if (left := told.quotes_left(self._recent.withdrawals)) != told.quotes:
                    self._send(second, told.revised(self._refilled(told, left)))

    def apply_block_list(self, second: int) -> None:
        """Withdraw the stories that rested on what is now blocked, and take it out of the others' messages."""
        archive = list(self._archive)
        examples = [quote.example for told in archive for quote in told.quotes]
        posts = pl.DataFrame(examples, dict.fromkeys(["text", "author", "url"], pl.String))
        keywords = pl.Series([keyword for told in archive for keyword in told.bare["keywords"]], dtype=pl.String)
        barred, banned = iter(blocked_or_hidden(posts, self.rules)), iter(has_blocked_term(keywords, self.rules))
        withdrawn = set()
        for told in archive:
            story, had = told.bare["story"], told.bare["keywords"]
            quotes = [quote for quote in told.quotes if not next(barred)]
            kept = [keyword for keyword in had if not next(banned)]
            if story in withdrawn or (quotes, kept) == (told.quotes, had):
                continue
            if told.bare["state"] == "new" and (2 * len(quotes) < len(told.quotes) or kept[:1] != had[:1]):
                withdrawn.add(story)
                self._withdraw(story, second)
            else:
                self._send(second, told.revised(self._refilled(told, quotes), **_named(kept)))

    def _withdraw(self, story: str, second: int) -> None:
        """An open story keeps its seat, so that its posts do not come back as another."""
        earlier, seat = self._archive.of_story(story), self._seat_of(story)
        if earlier and earlier[-1].bare["state"] == "withdrawn":
            return
        for told in earlier:
            self._send(second, told.revised([], **_NO_TEXT))
        if seat is not None and not self._seats["withdrawn"][seat]:
            self._seats["withdrawn"][seat] = 1
            self.threads[seat].first.update({"title": "", "keywords": []})
            self._send_next(seat, "withdrawn", second, [])
        elif earlier:
            last = {name: value for name, value in earlier[-1].bare.items() if name != "revision"}
            last |= {
                "id": f"{story}/{number_of(earlier[-1].bare) + 1}",
                "state": "withdrawn",
                "at": iso(second),
                "score": 0.0,
            }
            self._send(second, Told(cast(StoryMessage, last | _NO_TEXT), []))

    def _approve(self, story: str, second: int) -> None:
        if (seat := self._seat_of(story)) is not None:
            self.threads[seat].approved = True
        for told in self._archive.of_story(story):
            if not told.bare.get("approved"):
                self._send(second, told.revised(told.quotes, approved=True))

    def _refilled(self, told: Told, quotes: list[Quote]) -> list[Quote]:
        """Other posts of a story that is still open take the place of those that were withdrawn."""
        seat = self._seat_of(told.bare["story"])
        if (
            seat is None
            or len(quotes) >= EXAMPLES
            or not (weights := self._tracker.weights(self._tracker.centre(seat)))
        ):
            return quotes
        held = self._tracker.held()
        own = held[(held["story"] == self._seats["story"][seat]) & (held["second"] >= self._seats["began"][seat])]
        wording = self.wording(own["place"][-16 * COMPARED_POSTS :], weights, least=1) if len(own) else None
        texts = {quote.example["text"] for quote in quotes}
        others = [quote for quote in wording.quotes() if quote.example["text"] not in texts] if wording else []
        return (quotes + others)[:EXAMPLES]

    def _seat_of(self, story: str) -> int | None:
        return next((seat for seat, thread in self.threads.items() if thread.first["story"] == story), None)

    def _send_next(
        self,
        seat: int,
        state: Literal["new", "update", "ended", "withdrawn"],
        second: int,
        quotes: list[Quote],
        **news: Any,
    ) -> None:
        thread = self.threads[seat]
        thread.messages += 1
        own = {"id": f"{thread.first['story']}/{thread.messages}", "state": state, "at": iso(second)}
        bare = cast(StoryMessage, {**thread.first, **own, "authors": int(self._seats["voices"][seat]), **news})
        if thread.approved:
            bare["approved"] = True
        self._send(second, Told(bare, quotes))

    def _send(self, second: int, told: Told) -> None:
        self._archive.put(told)
        self.sent.append((second, told))


def _named(keywords: list[str]) -> Any:
    return {"title": ", ".join(keywords[:KEYWORDS_IN_TITLE]), "keywords": keywords}
