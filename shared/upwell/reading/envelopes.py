"""Takes posts out of the pages, frames and exports that platforms wrap them in."""

from collections.abc import Iterator
from typing import Any

import msgspec

Record = dict[str, Any]

# Keys under which an export or an API lists its records, or further lists of them.
LISTS = frozenset({"messages", "chats", "left_chats", "list", "statuses", "tweets", "posts", "items", "results"})
LISTS |= {"records", "children", "orderedItems", "feed"}
_NOTICES = frozenset({"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"})
_NOTICES |= {"errors", "error", "meta", "info", "includes", "__twarc"}
_JETSTREAM_MARKS = frozenset({"kind", "commit", "operation", "seq"})
_TWEET_MARKS = frozenset({"author_id", "edit_history_tweet_ids", "edit_history_post_ids"})
ENVELOPE_KEYS = LISTS | _NOTICES | {"data", "tweet", "event", "payload", "did", "$type", "referenced_tweets"}
ENVELOPE_KEYS |= {"post", "actor"}

_POST_KEYS = frozenset({"text", "full_text", "content", "body", "message", "created_at", "date", "timestamp"})


def unwrap(value: Any) -> Iterator[Any]:
    """The records in a JSON value, with None for each that is sound but no post, such as a like or a deletion."""
    if isinstance(value, list) and all(isinstance(item, dict) for item in value[:1]):
        for item in value:
            yield from unwrap(item)
    elif not isinstance(value, dict) or ENVELOPE_KEYS.isdisjoint(value):
        yield value
    elif "referenced_tweets" in value:
        yield _with_original(value, {})
    elif not _POST_KEYS.isdisjoint(value) and value.get("$type") != "error":
        yield value
    else:
        yield from _contents(value)


def _contents(envelope: Record) -> Iterator[Any]:
    data, payload = envelope.get("data"), envelope.get("payload")
    post = envelope.get("post", envelope)
    if isinstance(post, dict) and "uri" in post and "record" in post:  # Bluesky's API, alone or as an item of a feed.
        yield post
    elif "actor" in envelope and "type" in envelope and "object" in envelope:
        yield _activitypub_post(envelope)
    elif "$type" in envelope or ("did" in envelope and not _JETSTREAM_MARKS.isdisjoint(envelope)):
        yield _jetstream_post(payload if isinstance(payload, dict) else envelope)
    elif "event" in envelope and ("payload" in envelope or "stream" in envelope):  # Mastodon's WebSocket.
        status = payload if envelope["event"] == "update" else None
        yield msgspec.json.decode(status) if isinstance(status, str) else status
    elif isinstance(envelope.get("tweet"), dict):  # The X archive.
        yield envelope["tweet"]
    elif isinstance(data, dict | list):
        yield from _page(envelope, data if isinstance(data, list) else [data])
    elif isinstance(envelope.get("messages"), list) and "type" in envelope:
        chat = {name: envelope.get(name) for name in ("id", "name", "type")}
        yield from (_telegram_post(message, chat) for message in envelope["messages"])
    elif lists := [value for key, value in envelope.items() if _is_listing(key, value)]:
        for value in lists:
            yield from unwrap(value)
    else:
        yield None if _NOTICES.issuperset(envelope) else envelope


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
    times = {name: event.get(name) for name in ("time_us", "time")}
    return {"did": event["did"], "rkey": commit["rkey"], "record": commit["record"], **times}


def _page(page: Record, records: list[Any]) -> Iterator[Any]:
    """The records under `data`. In the X API, `includes` has their authors and the tweets that they retweet."""
    includes = page.get("includes") or {}
    users = {user.get("id"): user for user in includes.get("users", ())}
    tweets = {tweet.get("id"): tweet for name in ("tweets", "posts") for tweet in includes.get(name, ())}
    from_x = "includes" in page or "matching_rules" in page
    for record in records:
        if isinstance(record, dict) and "text" in record and (from_x or not _TWEET_MARKS.isdisjoint(record)):
            author = users.get(record.get("author_id")) or record.get("author")
            yield _with_original(record | {"author": author, "x_api": True}, tweets)
        else:
            yield from unwrap(record)


def _with_original(tweet: Record, included: dict[str, Record]) -> Record:
    for reference in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ():
        if isinstance(reference, dict) and reference.get("type") in ("retweeted", "reposted"):
            return tweet | {"retweeted_status": included.get(reference.get("id", ""), reference)}
    return tweet


def _telegram_post(message: Any, chat: Record) -> Any:
    if not isinstance(message, dict):
        return message
    if message.get("type") == "service":
        return None
    text = message.get("text")
    if isinstance(text, list):
        text = "".join(part if isinstance(part, str) else part["text"] for part in text)
    return message | {"text": text, "telegram_chat": chat}
