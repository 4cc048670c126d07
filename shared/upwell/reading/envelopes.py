"""Takes posts out of the pages, frames and exports that they are wrapped in.

This runs once a record, so it adds fields to the decoded records rather than copying them.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from upwell.model.posts import ACTIONS, WITHDRAW_POST
from upwell.reading.layouts import Chooser, Layout, NoLayout, Record, locate
from upwell.reading.names import is_aside, may_list_posts

Shape = tuple[str, ...]  # The keys of a record.

DEPTH = 6  # How many keys down a list of posts is looked for.
# A list under these keys is one of posts, even if none can be read. Under other keys, it has to show that it is.
_LISTS = frozenset({"data", "messages", "chats", "left_chats", "list", "statuses", "tweets", "posts", "items"})
_LISTS |= {"results", "records", "children", "orderedItems", "feed"}
_NOTICES = frozenset({"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "errors"})
_NOTICES |= {"error", "meta", "info", "includes", "__twarc"}
_TWEET_MARKS = frozenset({"author_id", "edit_history_tweet_ids", "edit_history_post_ids"})


class Place(NamedTuple):
    """Where a value lies: the keys that lead to it or to its list, and the Telegram chat that has that list."""

    keys: tuple[str, ...] = ()
    chat: Record | None = None

    @property
    def lists_posts(self) -> bool:
        return _LISTS.issuperset(self.keys)

    def under(self, key: str, owner: Record) -> "Place":
        in_account = self.keys[-2:] in (("chats", "list"), ("left_chats", "list"))
        if key != "messages" or not (in_account or "type" in owner):
            return Place((*self.keys, key))
        chat = {name: owner.get(name) for name in ("id", "name", "type")}
        return Place((*self.keys, key), chat | {"in_account": in_account})


class Envelopes:
    """Finds the records in JSON values. None stands for a record that is sound but no post, such as a notice."""

    def __init__(self, choose: Chooser, text_field: str | None) -> None:
        self.choose, self._text_field = choose, text_field
        self.layout_of = lru_cache(4096)(lambda shape: self.layout(dict.fromkeys(shape)))
        self.opener_of = lru_cache(4096)(self._opener)

    def posts_in(self, value: Any, place: Place, alone: bool = True, in_post: bool = False) -> list[Any]:
        """Nothing, if no post is found. Unless `alone`, the value is no post itself, though it may list some.

        It is `in_post` if an object around it could be read as a post.
        """
        if type(value) is not dict:
            return self._listed(value, place) if type(value) is list else []
        if place.chat and ("date" in value or "date_unixtime" in value):
            return [_telegram_message(value, place.chat)]
        if alone and (opener := self.opener_of(tuple(value))) and (found := opener(value)):
            return found
        layout = self.layout(value) if alone else None
        if layout and self._text_field:
            return [value]
        if alone and (wrapped := self._wrapped(value, DEPTH)):
            return wrapped + self._replies(value)
        found, in_post = [], in_post or bool(layout and layout.format.sure)
        for key, inner in value.items() if len(place.keys) < DEPTH else ():
            if in_post and key not in _LISTS:  # What a post lists, such as its top comments, is part of it.
                continue
            if type(inner) is dict:
                found += self.posts_in(
                    inner, Place((*place.keys, key)), alone and not layout and not is_aside(key), in_post
                )
            elif type(inner) is list and may_list_posts(key):
                found += self._listed(inner, place.under(key, value), proof=in_post or bool(layout))
        # A post that lists others of its own kind heads a thread. Any other is a page with a status and a date.
        first = self.layout(found[0]) if layout and found and type(found[0]) is dict else None
        is_post = layout and (not found or (first and first.format.basis == layout.format.basis))
        if layout and is_post:
            return [value, *found, *(self._replies(value) if in_post else ())]
        return found

    def with_replies(self, post: Record) -> list[Any]:
        return [post, *self._replies(post)]

    def _thread(self, node: Any) -> list[Any]:
        head = self._wrapped(node, 1) if type(node) is dict and "post" in node else []
        return head and head + self._replies(node)

    def _replies(self, post: Record) -> list[Any]:
        return self.posts_in(post["replies"], Place(("replies",)), alone=False) if "replies" in post else []

    def _listed(self, items: list[Any], place: Place, proof: bool = False) -> list[Any]:
        if items and type(items[0]) is not dict:
            return []
        found = [self.posts_in(item, place) for item in items]
        if not any(found) and (proof or not place.lists_posts):
            return []
        return [record for item, records in zip(items, found, strict=True) for record in records or [item]] or [None]

    def _wrapped(self, value: Record, depth: int) -> list[Any]:
        """The post of a known platform that lies under a key or two, such as `tweet` or `payload`."""
        for key, inner in value.items() if depth else ():
            if type(inner) is dict and not is_aside(key):
                layout = self.layout_of(shape := tuple(inner))
                if layout and layout.format.platform:
                    return (self.opener_of(shape) or as_written)(inner)
                if found := self._wrapped(inner, depth - 1):
                    return found
        return []

    def layout(self, record: Record) -> Layout | None:
        try:
            return self.choose(record)
        except NoLayout:
            return None

    def _opener(self, shape: Shape) -> Callable[[Record], list[Any]] | None:
        """What opens every record with these keys, where they alone tell. It gives nothing if they misled."""
        layout = self.layout_of(shape)
        if layout and "referenced_tweets" in shape:
            return lambda tweet: [_with_original(tweet, {})]
        if layout and layout.format.platform == "Facebook" and "data" in shape:
            return _facebook_post
        if layout and (layout.format.platform or (layout.format.sure and _LISTS.isdisjoint(shape))):
            return self.with_replies if "replies" in shape else as_written
        if self._text_field and locate(self._text_field, shape):
            return None
        if "event" in shape and ("payload" in shape or "stream" in shape):
            return _mastodon_event
        if "data" in shape:
            return _x_page
        if "action" in shape:
            return _action
        if "thread" in shape and not layout:  # Bluesky's.
            return lambda page: self._thread(page["thread"])
        if "post" in shape and "replies" in shape:
            return self._thread
        if "$type" in shape:
            return lambda frame: self._wrapped(frame, 1) or [None] * (frame["$type"] in ("message", "error", "info"))
        if _NOTICES.issuperset(shape):
            return lambda notice: [None]
        if len(shape) == 1:
            return lambda value: self._wrapped(value, 1)  # Spares the X archive the search.
        return None


def as_written(record: Record) -> list[Any]:
    return [record]


def _action(record: Record) -> list[Any]:
    """An action without the other fields that its sender added."""
    action = {name: record.get(name) for name in ("action", "id", "author", "created_at")}
    return [action] if action["action"] in ACTIONS else []


def _facebook_post(record: Record) -> list[Any]:
    """Its `data` has one field to an item. A page with a title and a time may list whole posts there."""
    items = record["data"]
    return [record] if type(items) is list and all(type(item) is dict and len(item) < 2 for item in items) else []


def _mastodon_event(frame: Record) -> list[Any]:
    event, payload = frame["event"], frame.get("payload")
    if event == "delete":
        return [{"action": WITHDRAW_POST, "id": payload}]
    if event != "update":
        return [] if type(payload) is dict and "stream" not in frame and "account" not in payload else [None]
    return [msgspec.json.decode(payload) if type(payload) is str else payload]


def _x_page(page: Record) -> list[Any]:
    """The tweets under `data` in the X API. `includes` has their authors, and the tweets that they retweet."""
    tweets = page["data"] if type(page["data"]) is list else [page["data"]]
    if not tweets or type(tweets[0]) is not dict or "text" not in tweets[0]:
        return []
    if "includes" not in page and "matching_rules" not in page and _TWEET_MARKS.isdisjoint(tweets[0]):
        return []
    users, originals = {}, {}
    if includes := page.get("includes"):
        users = {user.get("id"): user for user in includes.get("users", ())}
        originals = {tweet.get("id"): tweet for tweet in (*includes.get("tweets", ()), *includes.get("posts", ()))}
    for tweet in tweets:
        if type(tweet) is dict:
            tweet["author"], tweet["x_api"] = users.get(tweet.get("author_id")) or tweet.get("author"), True
            _with_original(tweet, originals)
    return tweets


def _with_original(tweet: Record, included: dict[str, Record]) -> Record:
    for reference in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ():
        if type(reference) is dict and reference.get("type") in ("retweeted", "reposted"):
            tweet["retweeted_status"] = included.get(reference.get("id", ""), reference)
            break
    return tweet


def _telegram_message(message: Record, chat: Record) -> Record:
    if type(text := message.get("text")) is list:
        message["text"] = "".join([part if type(part) is str else part["text"] for part in text])
    message["telegram_chat"] = chat
    return message
