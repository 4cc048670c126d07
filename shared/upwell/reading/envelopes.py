"""Takes posts out of the pages, frames and exports that platforms wrap them in.

This runs once a record, so it adds fields to the decoded records rather than copying them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

Record = dict[str, Any]
Unwrap = Callable[[Any], list[Any]]

# Keys under which an export or an API lists its records, or further lists of them.
LISTS = frozenset({"messages", "chats", "left_chats", "list", "statuses", "tweets", "posts", "items", "results"})
LISTS |= {"records", "children", "orderedItems", "feed"}
_NOTICES = frozenset({"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"})
_NOTICES |= {"errors", "error", "meta", "info", "includes", "__twarc"}
_JETSTREAM_MARKS = frozenset({"kind", "commit", "operation", "seq"})
_PAGE_KEYS = frozenset({"data", "includes", "matching_rules"})
_RECORD_OR_LIST = (dict, list)
_TWEET_MARKS = frozenset({"author_id", "edit_history_tweet_ids", "edit_history_post_ids"})
ENVELOPE_KEYS = LISTS | _NOTICES | {"data", "tweet", "event", "payload", "did", "$type", "referenced_tweets"}
ENVELOPE_KEYS |= {"post", "actor"}

_POST_KEYS = frozenset({"text", "full_text", "content", "body", "message", "created_at", "date", "timestamp"})


def unwrap(value: Any) -> list[Any]:
    """The records in a JSON value, with None for each that is sound but no post, such as a like or a deletion."""
    if type(value) is not dict:
        is_listing = type(value) is list and all(type(item) is dict for item in value[:1])
        return [record for item in value for record in unwrap(item)] if is_listing else [value]
    if "data" in value and _PAGE_KEYS.issuperset(value):  # Spares X's stream the tests below.
        return _page(value) if type(value["data"]) in _RECORD_OR_LIST else [value]
    if ENVELOPE_KEYS.isdisjoint(value):
        return [value]
    if "referenced_tweets" in value:
        return [_with_original(value, {})]
    if not _POST_KEYS.isdisjoint(value) and value.get("$type") != "error":
        return [value]
    return _contents(value)


def item_unwrapper(envelope: Record, key: str) -> Unwrap | None:
    """What unwraps the items of an envelope's list without it. None if its other fields may have a say."""
    if not (ENVELOPE_KEYS | _POST_KEYS).isdisjoint(envelope):
        return None
    if chat := _telegram_chat(envelope | {key: []}):
        return partial(_telegram_posts, chat)
    return _unwrap_listed


def _unwrap_listed(item: Any) -> list[Any]:
    return unwrap(item if type(item) is dict else [item])


def _contents(envelope: Record) -> list[Any]:
    post = envelope.get("post", envelope)
    if type(post) is dict and "uri" in post and "record" in post:  # Bluesky's API, alone or as an item of a feed.
        return [post]
    if "actor" in envelope and "type" in envelope and "object" in envelope:
        return [_activitypub_post(envelope)]
    if "$type" in envelope or ("did" in envelope and not _JETSTREAM_MARKS.isdisjoint(envelope)):
        payload = envelope.get("payload")
        return [_jetstream_post(payload if type(payload) is dict else envelope)]
    if "event" in envelope and ("payload" in envelope or "stream" in envelope):  # Mastodon's WebSocket.
        status = envelope.get("payload") if envelope["event"] == "update" else None
        return [msgspec.json.decode(status) if type(status) is str else status]
    if type(tweet := envelope.get("tweet")) is dict:  # The X archive.
        return [tweet]
    if type(envelope.get("data")) in _RECORD_OR_LIST:
        return _page(envelope)
    if _NOTICES.issuperset(envelope):
        return [None]
    if chat := _telegram_chat(envelope):
        return [post for message in envelope["messages"] for post in _telegram_posts(chat, message)]
    lists = [value for key, value in envelope.items() if _is_listing(key, value)]
    return [record for value in lists for record in unwrap(value)] if lists else [envelope]


def _is_listing(key: str, value: Any) -> bool:
    return key in LISTS and isinstance(value, list if key == "feed" else dict | list)  # An RSS `feed` is its source.


def _activitypub_post(activity: Record) -> Record | None:
    if activity["type"] != "Create":  # A boost has only the address of what it boosts.
        return None
    note: Record = activity["object"]
    audience = str([each.get(field) for each in (activity, note) for field in ("to", "cc") if field in each])
    if audience != "[]" and "#Public" not in audience:  # A direct message must not turn up as a story's example.
        return None
    return note | {"language": next(iter(note.get("contentMap") or ()), None)}


def _jetstream_post(event: Record) -> Record | None:
    commit = event.get("commit") or event  # Version 2 is flat.
    if commit.get("operation") != "create":
        return None
    kind = commit.get("collection") or commit["record"].get("$type", "app.bsky.feed.post")
    if kind != "app.bsky.feed.post":
        return None
    return {
        "did": event["did"],
        "rkey": commit["rkey"],
        "record": commit["record"],
        "time_us": event.get("time_us"),
        "time": event.get("time"),
    }


def _page(page: Record) -> list[Any]:
    """The records under `data`. In the X API, `includes` has their authors and the tweets that they retweet."""
    data, found = page["data"], []
    users, tweets = {}, {}
    if includes := page.get("includes"):
        for user in includes.get("users", ()):
            users[user.get("id")] = user
        for tweet in (*includes.get("tweets", ()), *includes.get("posts", ())):
            tweets[tweet.get("id")] = tweet
    from_x = "includes" in page or "matching_rules" in page
    for record in data if type(data) is list else (data,):
        if type(record) is dict and "text" in record and (from_x or not _TWEET_MARKS.isdisjoint(record)):
            record["author"] = users.get(record.get("author_id")) or record.get("author")
            record["x_api"] = True
            found.append(_with_original(record, tweets))
        else:
            found += unwrap(record)
    return found


def _with_original(tweet: Record, included: dict[str, Record]) -> Record:
    for reference in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ():
        if type(reference) is dict and reference.get("type") in ("retweeted", "reposted"):
            tweet["retweeted_status"] = included.get(reference.get("id", ""), reference)
            break
    return tweet


def _telegram_chat(envelope: Record) -> Record | None:
    is_chat = type(envelope.get("messages")) is list and "type" in envelope
    return {name: envelope.get(name) for name in ("id", "name", "type")} if is_chat else None


def _telegram_posts(chat: Record, message: Any) -> list[Any]:
    if type(message) is not dict:
        return [message]
    if message.get("type") == "service":
        return [None]
    text = message.setdefault("text", None)
    if type(text) is list:
        message["text"] = "".join([part if type(part) is str else part["text"] for part in text])
    message["telegram_chat"] = chat
    return [message]
