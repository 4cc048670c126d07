"""Seeded records of every platform, some with a part that is missing, renamed or of another type."""

import json

NOON = "2024-03-01T12:00:00Z"
TWEET_NOON = "Fri Mar 01 12:00:00 +0000 2024"
TEXTS = ["fog", "café ☂ 日本", "two\nlines", '},{"id": 1},\n {', "RT @harbour: cut…", "<p>a &amp; b</p>", " ", ""]
ODD = [None, True, 7, 1.5, 10**30, "", " padded ", "soon", [], ["a"], [{"id": 1}, {"id": 2}], {}, {"text": "inner"}]
UNSOUND = [float("nan"), "half \ud83d"]  # Only Python's own decoder reads these.


def _plain(number, text):
    return [{"id": number, "created_at": NOON, "text": text}, {"id": number, "Date": 1709294400, "body": text}]


def _twitter(number, text):
    tweet = {"id_str": str(number), "created_at": TWEET_NOON, "text": text, "user": {"screen_name": "ferry"}}
    long = tweet | {"extended_tweet": {"full_text": f"{text} in full"}, "lang": "en"}
    return [tweet, long, tweet | {"retweeted_status": long}, {"delete": {"id": number}}, {"tweet": long}]


def _x_api(number, text):
    tweet = {"id": str(number), "created_at": NOON, "text": text, "author_id": "1", "edit_history_tweet_ids": ["4"]}
    retweet = tweet | {"referenced_tweets": [{"type": "retweeted", "id": "5"}]}
    includes = {"users": [{"id": "1", "username": "ferry"}], "tweets": [{"id": "5", "text": "the original"}]}
    return [{"data": tweet}, {"data": [tweet, retweet], "includes": includes}, retweet, {"data": []}]


def _jetstream(number, text):
    record = {"text": text, "langs": ["en"]}
    post = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": str(number), "record": record}
    event = {"did": "did:plc:a", "time_us": 1709294400_000000 + number, "kind": "commit"}
    commits = [post, post | {"collection": "app.bsky.feed.like"}, post | {"operation": "delete"}]
    second_version = {"$type": "message", "payload": {"did": "did:plc:b", "time": NOON, **post}}
    return [*(event | {"commit": commit} for commit in commits), event | {"kind": "identity"}, second_version]


def _mastodon(number, text):
    status = {"id": number, "created_at": NOON, "uri": "u", "content": text, "account": {"acct": "ferry"}}
    return [status, status | {"reblog": status}, {"event": "update", "payload": json.dumps(status)}]


def _telegram(number, text):
    message = {"id": number, "type": "message", "date": NOON, "date_unixtime": "1709294400", "from": "a", "text": text}
    return [message, message | {"text": [text, {"type": "hashtag", "text": "#fog"}]}, message | {"type": "service"}]


PLATFORMS = {make.__name__[1:]: make for make in (_plain, _twitter, _x_api, _jetstream, _mastodon, _telegram)}


def odd_records(rng, platforms, count, odd_share=0.15):
    records = []
    for number in range(count):
        record = rng.choice(PLATFORMS[rng.choice(platforms)](number, rng.choice(TEXTS)))
        records.append(_changed(rng, record) if rng.random() < odd_share else record)
    return records


def _changed(rng, value):
    if isinstance(value, list) and value and rng.random() < 0.7:
        return [*value[:-1], _changed(rng, value[-1])]
    if not isinstance(value, dict) or rng.random() < 0.1:
        return rng.choice(UNSOUND if rng.random() < 0.1 else ODD)
    key = rng.choice(list(value))
    others = {name: inner for name, inner in value.items() if name != key}
    changes = [others, others | {key.upper(): value[key]}, value | {"extra": 1}]
    return rng.choice(changes) if rng.random() < 0.3 else value | {key: _changed(rng, value[key])}
