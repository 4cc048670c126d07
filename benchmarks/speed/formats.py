"""Reading speed by file format: the same posts, written as each platform's export.

A bare record has only the fields that are read: the most work a byte. Rows marked "as exported" add the indentation,
optional fields and other events of real files.
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import msgspec
import polars as pl
from xopen import xopen

from benchmarks.speed.measure import Usage
from benchmarks.speed.plan import Plan, table
from upwell.reading import read_files
from upwell.settings.reading import Reading
from upwell_services.runtime.tuning import collect_garbage_seldom

ID, TEXT, ISO = pl.col("id"), pl.col("text"), pl.col("created_at")
AUTHOR = pl.col("author").fill_null("anonymous")
TIME = ISO.str.to_datetime("%+")
TWEET = {
    "created_at": TIME.dt.to_string("%a %b %d %H:%M:%S +0000 %Y"),
    "id_str": ID,
    "full_text": TEXT,
    "user": pl.struct(screen_name=AUTHOR, id_str=ID),
}
PLATFORMS = {
    "Twitter v1.1": TWEET,
    "X API v2": {
        "data": pl.struct(ID, TEXT, ISO, author_id=AUTHOR, edit_history_tweet_ids=pl.concat_list(ID)),
    },
    "Jetstream": {
        "did": "did:plc:" + AUTHOR,
        "time_us": TIME.dt.epoch("us"),
        "kind": pl.lit("commit"),
        "commit": pl.struct(
            operation=pl.lit("create"),
            collection=pl.lit("app.bsky.feed.post"),
            rkey=ID,
            record=pl.struct(TEXT, createdAt=ISO),
        ),
    },
    "Mastodon": {
        "id": ID,
        "created_at": ISO,
        "uri": "https://social.example/statuses/" + ID,
        "content": "<p>" + TEXT.str.replace_many(["&", "<", "\n"], ["&amp;", "&lt;", "<br>"]) + "</p>",
        "account": pl.struct(acct=AUTHOR),
    },
    "Reddit": {"id": ID, "created_utc": TIME.dt.epoch("s"), "body": TEXT, "author": AUTHOR, "link_id": "t3_" + ID},
    "Nested, of no platform": {"id": ID, "created_at": ISO, "text": TEXT, "owner": pl.struct(username=AUTHOR)},
}
TELEGRAM = {"id": ID, "type": pl.lit("message"), "date_unixtime": TIME.dt.epoch("s"), "from": AUTHOR, "text": TEXT}
CHAT = {"name": "n", "type": "public_channel", "id": 1}
ARCHIVE_START = b"window.YTD.tweets.part0 = "
EXPORTED_SHARE = 0.25  # These records are several times as large, so fewer are written.


class File(NamedTuple):
    path: Path
    size: int  # Before compression.
    posts: int


def _full_tweet(tweet: dict, number: int) -> dict:
    mention = {"screen_name": "harbour", "name": "Harbour", "id_str": "12", "indices": [0, 8]}
    entities = {"hashtags": [], "symbols": [], "urls": [], "user_mentions": [mention] * (number % 3)}
    counts = dict.fromkeys(["retweet_count", "favorite_count", "reply_count", "quote_count"], number % 50)
    reply = dict.fromkeys(["in_reply_to_status_id_str", "in_reply_to_user_id_str"], "12") if number % 4 == 0 else {}
    return tweet | counts | reply | {"entities": entities, "truncated": False, "source": "<a>Web</a>", "lang": "en"}


def _twitter_lines(tweet: dict, number: int) -> list[dict]:
    tweet = _full_tweet(tweet, number)
    lines = [tweet | {"retweeted_status": tweet} if number % 3 == 0 else tweet]
    return lines + [{"delete": {"status": {"id_str": tweet["id_str"], "user_id_str": "12"}}}] * (number % 10 == 0)


def _x_lines(line: dict, number: int) -> list[dict]:
    tweet = line["data"] | {"lang": "en", "public_metrics": {"retweet_count": number % 50, "like_count": 0}}
    includes: dict = {"users": [{"id": tweet["author_id"], "name": "Name", "username": tweet["author_id"]}]}
    if number % 3 == 0:
        includes["tweets"] = [tweet | {"id": "5"}]
        tweet["referenced_tweets"] = [{"type": "retweeted", "id": "5"}]
    return [{"data": tweet, "includes": includes, "matching_rules": [{"id": "1", "tag": "all"}]}]


def _jetstream_lines(event: dict, number: int) -> list[dict]:
    cid = "bafyrei" + "a" * 52
    commit = event["commit"] | {"rev": "3mptbypluud2a", "cid": cid}
    post = commit | {"record": commit["record"] | {"$type": "app.bsky.feed.post", "langs": ["en"]}}
    subject = {"cid": cid, "uri": f"at://{event['did']}/app.bsky.feed.post/{commit['rkey']}"}
    like = commit | {"collection": "app.bsky.feed.like", "record": {"$type": "app.bsky.feed.like", "subject": subject}}
    deletion = {"operation": "delete", "collection": commit["collection"], "rkey": commit["rkey"]}
    identity = {"did": event["did"], "time_us": event["time_us"], "kind": "identity", "identity": {"seq": number}}
    other = identity if number % 5 == 0 else event | {"commit": deletion}
    return [*(event | {"commit": each} for each in (like, post, like)), other]


def _telegram_messages(message: dict, number: int) -> list[dict]:
    entities = [{"type": "plain", "text": message["text"]}]
    message = message | {"date": "2024-01-01T00:00:00", "from_id": "user12", "text_entities": entities}
    if number % 4 == 0:
        entities.append({"type": "hashtag", "text": "#news"})
        message |= {"text": [message["text"], entities[-1]], "reply_to_message_id": number}
    return [message] + [{"id": 0, "type": "service", "action": "pin_message", "text": ""}] * (number % 50 == 0)


def _as_exported(posts: pl.DataFrame) -> dict[str, tuple[str, bytes]]:
    def records(fields: dict, fill: Callable[[dict, int], list[dict]]) -> list[dict]:
        bare = posts.select(**fields).to_dicts()
        return [record for number, each in enumerate(bare) for record in fill(each, number)]

    def indented(value: object, indent: int) -> bytes:
        return msgspec.json.format(msgspec.json.encode(value), indent=indent)

    archive = records(TWEET, lambda tweet, number: [{"tweet": _full_tweet(tweet, number)}])
    contents = {
        "X archive": ("full tweets.js", ARCHIVE_START + indented(archive, 2)),
        "Telegram": ("full result.json", indented(CHAT | {"messages": records(TELEGRAM, _telegram_messages)}, 1)),
    }
    for name, fill in {"Twitter v1.1": _twitter_lines, "X API v2": _x_lines, "Jetstream": _jetstream_lines}.items():
        contents[name] = (f"full {name}.jsonl", msgspec.json.Encoder().encode_lines(records(PLATFORMS[name], fill)))
    return {f"{name}, as exported": content for name, content in contents.items()}


def _write(source: Path, folder: Path) -> dict[str, File]:
    posts = pl.read_ndjson(source, schema=dict.fromkeys(["id", "created_at", "text", "author"], pl.String))
    lines = source.read_bytes()
    contents = {
        "JSON Lines": ("posts.jsonl", lines),
        "JSON Lines, gzip": ("posts.jsonl.gz", lines),
        "JSON Lines, zstd": ("posts.jsonl.zst", lines),
        "JSON Lines, bzip2": ("posts.jsonl.bz2", lines),
        "CSV": ("posts.csv", posts.write_csv().encode()),
        "TSV": ("posts.tsv", posts.write_csv(separator="\t").encode()),
        "JSON array": ("posts.json", posts.write_json().encode()),
        "X archive": ("tweets.js", ARCHIVE_START + posts.select(tweet=pl.struct(**TWEET)).write_json().encode()),
        "Telegram": ("result.json", msgspec.json.encode(CHAT | {"messages": posts.select(**TELEGRAM).to_dicts()})),
    }
    for name, fields in PLATFORMS.items():
        contents[name] = (f"{name}.jsonl", posts.select(**fields).write_ndjson().encode())
    fewer = posts.head(ceil(len(posts) * EXPORTED_SHARE))
    files = {}
    for name, (file_name, content) in (contents | _as_exported(fewer)).items():
        with xopen(folder / file_name, "wb", threads=0) as file:
            file.write(content)
        files[name] = File(folder / file_name, len(content), len(posts if name in contents else fewer))
    parquet = folder / "posts.parquet"
    posts.write_parquet(parquet, compression="uncompressed")
    return files | {"Parquet": File(parquet, parquet.stat().st_size, len(posts))}


def _read(file: File) -> Usage:
    """In this process, so that start-up does not hide the differences."""
    began, cpu = time.perf_counter(), time.process_time()
    posts = sum(len(batch.posts) for batch in read_files([str(file.path)], Reading()))
    if posts < 0.99 * file.posts:  # A few texts may be blank.
        raise RuntimeError(f"{file.path.name} gave {posts:,} posts of {file.posts:,}")
    return Usage(time.perf_counter() - began, time.process_time() - cpu, 0)


def reading(plan: Plan) -> None:
    collect_garbage_seldom()  # As the `upwell` command does.
    plan = replace(plan, only=plan.only and f"{plan.only}|^JSON Lines$")  # Every row is set against this one.
    with tempfile.TemporaryDirectory() as folder:
        files = _write(plan.scaled(200_000), Path(folder))
        _read(files["JSON Lines"])
        usages = plan.medians({name: partial(_read, file) for name, file in files.items()})
    speeds = {name: files[name].size / 1e6 / usage.seconds for name, usage in usages.items()}
    rows = {
        name: [
            f"{files[name].posts / usage.seconds:,.0f}",
            f"{speeds[name]:.0f}",
            f"{speeds['JSON Lines'] / speeds[name]:.1f}",
            f"{usage.cpu:.2f}",
        ]
        for name, usage in usages.items()
    }
    columns = ["Posts/s", "Uncompressed MB/s", "Times slower per byte", "CPU s"]
    table(f"Reading {plan.size(200_000):,} posts, start-up excluded", columns, rows)
