"""Reading speed by file format: the same posts, written with the main fields of each platform's export."""

import tempfile
import time
from functools import partial
from pathlib import Path

import polars as pl
from xopen import xopen

from benchmarks.speed.measure import Usage
from benchmarks.speed.plan import Plan, table
from upwell.reading import read_files
from upwell.settings.reading import Reading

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
}
TELEGRAM = {"id": ID, "type": pl.lit("message"), "date_unixtime": TIME.dt.epoch("s"), "from": AUTHOR, "text": TEXT}


def _write(source: Path, folder: Path) -> dict[str, tuple[Path, int]]:
    """Each file with its size before compression."""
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
        "X archive": (
            "tweets.js",
            b"window.YTD.tweets.part0 = " + posts.select(tweet=pl.struct(**TWEET)).write_json().encode(),
        ),
        "Telegram": (
            "result.json",
            b'{"name": "n", "type": "public_channel", "id": 1, "messages": %b}'
            % posts.select(**TELEGRAM).write_json().encode(),
        ),
    }
    for name, fields in PLATFORMS.items():
        contents[name] = (f"{name}.jsonl", posts.select(**fields).write_ndjson().encode())
    files = {}
    for name, (file_name, content) in contents.items():
        with xopen(folder / file_name, "wb", threads=0) as file:
            file.write(content)
        files[name] = (folder / file_name, len(content))
    posts.write_parquet(folder / "posts.parquet", compression="uncompressed")
    return files | {"Parquet": (folder / "posts.parquet", (folder / "posts.parquet").stat().st_size)}


def _read(file: Path, expected: int) -> Usage:
    """In this process, so that start-up does not hide the differences."""
    began, cpu = time.perf_counter(), time.process_time()
    posts = sum(len(batch.posts) for batch in read_files([str(file)], Reading()))
    if posts < 0.99 * expected:  # A few texts may be blank.
        raise RuntimeError(f"{file.name} gave {posts:,} posts of {expected:,}")
    return Usage(time.perf_counter() - began, time.process_time() - cpu, 0)


def reading(plan: Plan) -> None:
    posts = plan.size(200_000)
    with tempfile.TemporaryDirectory() as folder:
        files = _write(plan.scaled(200_000), Path(folder))
        _read(files["JSON Lines"][0], posts)
        usages = plan.medians({name: partial(_read, file, posts) for name, (file, _) in files.items()})
    rows = {
        name: [f"{posts / usage.seconds:,.0f}", f"{files[name][1] / 1e6 / usage.seconds:.0f}", f"{usage.cpu:.2f}"]
        for name, usage in usages.items()
    }
    table(f"Reading {posts:,} posts, start-up excluded", ["Posts/s", "Uncompressed MB/s", "CPU s"], rows)
