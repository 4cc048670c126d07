import io
import json

import polars as pl
import pytest

from tests.support.post_files import gathered, json_lines, read, written
from upwell.reading import as_json_lines, read_in_order, read_json_records, read_keyed
from upwell.settings.reading import Reading

NOON = "2024-03-01T12:00:00Z"
TWEET_NOON = "Fri Mar 01 12:00:00 +0000 2024"
UNIX_NOON = 1709294400
TWEET = (UNIX_NOON * 1000 + 250 - 1288834974657 << 22) + 77


def only(result):
    assert not result.rejected
    (post,) = result.posts
    return post


def v1(**changes):
    user = {"screen_name": "ferry", "created_at": "Mon Jan 05 09:00:00 +0000 2009"}
    return {"created_at": TWEET_NOON, "id": TWEET, "id_str": str(TWEET), "text": "cut…", "user": user, **changes}


def test_twitter_v1_gives_full_text_and_a_link(tmp_path):
    result = read(tmp_path, json_lines({"delete": {}}, v1(extended_tweet={"full_text": "tide &amp; wind"}, lang="en")))
    assert only(result) == {
        "id": str(TWEET),
        "created_at": NOON,
        "text": "tide &amp; wind",
        "author": "ferry",
        "lang": "en",
        "url": f"https://x.com/ferry/status/{TWEET}",
    }
    assert result.dropped == {"not a post": 1}


@pytest.mark.parametrize("as_table", [None, "csv", "parquet"])
def test_a_v1_retweet_has_the_originals_full_text(tmp_path, as_table):
    original = v1(user={"screen_name": "harbour"}, extended_tweet={"full_text": "the whole story"})
    tweet = v1(text="RT @harbour: the wh…", retweeted_status=original)
    file = io.BytesIO(json_lines(tweet).encode() * (not as_table))
    if as_table == "csv":
        pl.json_normalize(tweet).write_csv(file)
    elif as_table == "parquet":
        pl.DataFrame([tweet]).write_parquet(file)
    post = only(read(tmp_path, file.getvalue()))
    assert (post["text"], post["author"]) == ("RT @harbour: the whole story", "ferry")


@pytest.mark.parametrize("note", ["note_tweet", "note_post"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_v2_page_is_joined_with_its_includes(tmp_path, note, indent):
    reference = {"type": "retweeted", "id": "5"}
    page = {
        "data": [
            {
                "id": "8",
                "created_at": NOON,
                "text": "RT @harbour: cu…",
                "author_id": "1",
                "referenced_tweets": [reference],
            },
            {"id": str(TWEET), "text": "cut", note: {"text": "long"}, "author_id": "2"},
        ],
        "includes": {
            "users": [{"id": "1", "username": "ferry"}],
            "tweets": [{"id": "5", "created_at": NOON, "text": "cut", note: {"text": "all of it"}}],
        },
    }
    result = read(tmp_path, json.dumps(page, indent=indent))
    assert result.column("text") == ["RT @harbour: all of it", "long"]
    assert result.column("author") == ["ferry", "2"]
    assert result.column("created_at") == [NOON, NOON]


def test_an_edited_tweet_counts_once(tmp_path):
    lines = [
        {"data": {"id": ids[-1], "created_at": NOON, "text": "x", "edit_history_tweet_ids": ids}}
        for ids in (["7"], ["7", "9"])
    ]
    result = gathered(read_in_order([written(tmp_path, json_lines(*lines, {"errors": [{}]}))], Reading()))
    assert (result.column("id"), result.dropped) == (["7"], {"repeat": 1, "not a post": 1})


def test_twarc_csv(tmp_path):
    header = "id,referenced_tweets.retweeted.id,retweeted_username,author.created_at,created_at,text,author.username,"
    post = only(read(tmp_path, f"{header}\n8,5,harbour,2009-01-01T00:00:00Z,{NOON},one\\ntwo,ferry,\n"))
    assert (post["created_at"], post["text"], post["author"]) == (NOON, "RT @harbour: one\ntwo", "ferry")


def test_x_archive(tmp_path):
    tweets = [{"tweet": {"id_str": "4", "created_at": TWEET_NOON, "full_text": "hello"}}]
    post = only(read(tmp_path, "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2)))
    assert (post["text"], post["url"]) == ("hello", "https://x.com/i/status/4")


@pytest.mark.parametrize("name", ["content", "rawContent"])
def test_snscrape(tmp_path, name):
    tweet = {"id": TWEET, "date": NOON, name: "raw", "renderedContent": "shown", "user": {"username": "ferry"}}
    post = only(read(tmp_path, json_lines(tweet)))
    assert (post["id"], post["text"], post["author"]) == (str(TWEET), "raw", "ferry")


@pytest.mark.parametrize(
    ("tweet", "created_at", "zone"),
    [(7, "2024-03-01 13:00:00 Mitteleuropäische Zeit", "+0100"), (TWEET, "", "+0200"), (7, f"{UNIX_NOON}000", "Local")],
    ids=["offset", "offset of another season", "old version"],
)
def test_twint(tmp_path, tweet, created_at, zone):
    header = "id,conversation_id,created_at,date,time,timezone,user_id,username,name,tweet,language,link"
    post = only(read(tmp_path, f"{header}\n{tweet},1,{created_at},2024-03-01,13:00:00,{zone},2,ferry,F,hello,en,\n"))
    assert (post["created_at"], post["text"], post["author"], post["lang"]) == (NOON, "hello", "ferry", "en")


def test_tags_recovers_ids_that_the_spreadsheet_rounded(tmp_path):
    link = f"http://twitter.com/ferry/statuses/{TWEET}"
    header = "id_str,from_user,text,created_at,time,user_lang,status_url"
    post = only(read(tmp_path, f"{header}\n1.76353E+18,ferry,hello,{TWEET_NOON},01/03/2024 13:00:00,nl,{link}\n"))
    assert post == {"id": str(TWEET), "created_at": NOON, "text": "hello", "author": "ferry", "lang": None, "url": link}


def test_sentiment140_has_no_header(tmp_path):
    post = only(read(tmp_path, '"0","12","Fri Mar 01 04:00:00 PST 2024","NO_QUERY","ferry","hello"\n'))
    assert (post["id"], post["created_at"], post["author"]) == ("12", NOON, "ferry")


def jetstream(version, did="did:plc:a", operation="create", collection="app.bsky.feed.post"):
    record = {"text": "hello", "langs": ["pt-BR", "en"], "createdAt": "1999-01-01T00:00:00Z"}
    commit = {"operation": operation, "collection": collection, "rkey": "3k", "record": record}
    if version == 1:
        return {"did": did, "time_us": UNIX_NOON * 10**6, "kind": "commit", "commit": commit}
    return {"$type": "message", "payload": {"seq": 4, "time": NOON, "did": did, **commit}}


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_frames(version):
    frames = [
        jetstream(version, operation="update"),
        jetstream(version, collection="app.bsky.feed.like"),
        {"did": "did:plc:a", "kind": "identity"},
        {"$type": "error", "error": "ConsumerTooSlow", "message": "too slow"},
        jetstream(version),
    ]
    result = gathered([read_json_records([json.dumps(frame).encode() for frame in frames], Reading(), "x", keyed=True)])
    assert only(result) == {
        "id": "3k",
        "created_at": NOON,
        "text": "hello",
        "author": "did:plc:a",
        "lang": "pt-BR",
        "url": "https://bsky.app/profile/did:plc:a/post/3k",
        "key": "did:plc:a/3k",
        "line": 5,
    }
    assert result.dropped == {"not a post": 4}


HTML = (
    '<p>Fog &amp; <a href="https://m.example/tags/ice">#<span>ice</span></a> &lt;b&gt;<br />see '
    '<a href="https://n.example/ab"><span class="invisible">https://</span><span>n.example/a</span>b</a></p><p>Bye</p>'
)
STATUS = {"id": 3, "created_at": NOON, "uri": "u", "content": HTML, "account": {"acct": "ferry"}, "reblog": None}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([STATUS], indent=1),
        json_lines(*({"event": event, "payload": json.dumps(STATUS)} for event in ("status.update", "update"))),
        ":thump\n\nevent: filters_changed\ndata: 1\n\n"
        + "".join(f"event: {event}\ndata: {json.dumps(STATUS)}\n\n" for event in ("status.update", "update")),
    ],
    ids=["timeline", "websocket", "server-sent events"],
)
def test_mastodon_html_becomes_text(tmp_path, content):
    assert only(read(tmp_path, content))["text"] == "Fog & #ice <b>\nsee https://n.example/ab\nBye"


def test_a_mastodon_boost_is_a_repost(tmp_path):
    boost = STATUS | {"content": "", "reblog": {"content": "<p>hi</p>", "account": {"acct": "harbour@m.example"}}}
    assert only(read(tmp_path, json_lines(boost)))["text"] == "RT @harbour@m.example: hi"


def test_reddit(tmp_path):
    common = {"id": "a1", "created_utc": UNIX_NOON, "author": "[deleted]"}
    records = [
        common | {"body": "reply", "link_id": "t3_z9"},
        common | {"title": "Title", "selftext": "More", "permalink": "/r/sea/comments/a1/"},
        common | {"body": "[removed]"},
    ]
    listing = {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": record} for record in records]}}
    for content in (json_lines(*records), json.dumps(listing, indent=1)):
        result = gathered(read_in_order([written(tmp_path, content)], Reading()))
        assert result.column("text") == ["Title\nMore", "reply"]
        assert result.column("author") == [None, None]
        assert result.column("url") == [
            "https://www.reddit.com/r/sea/comments/a1/",
            "https://www.reddit.com/comments/z9/_/a1",
        ]
        assert result.dropped == {"no text": 1}


def telegram_chat(number, kind):
    text = ["Fog on the ", {"type": "hashtag", "text": "#coast"}]
    message = {"id": 1, "type": "message", "date": "2024-03-01T15:00:00", "date_unixtime": str(UNIX_NOON), "text": text}
    return {"name": "Coast", "type": kind, "id": number, "messages": [{"id": 0, "type": "service"}, message]}


TELEGRAM = {"about": "", "chats": {"list": [telegram_chat(5, "public_channel"), telegram_chat(6, "public_group")]}}


@pytest.mark.parametrize("indent", [None, 1])
def test_telegram(tmp_path, indent):
    result = read(tmp_path, json.dumps(TELEGRAM, indent=indent))
    assert result.column("text") == ["Fog on the #coast"] * 2
    assert result.column("created_at") == [NOON] * 2
    assert result.column("url") == ["https://t.me/c/5/1", None]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(TELEGRAM, indent=1),
        json_lines(jetstream(1), jetstream(1, did="did:plc:b")),
        f"chat_id,id,date,message\n5,1,{NOON},hi\n6,1,{NOON},hi\n",
        f"id,date,text\n1.2E+18,{NOON},hi\n1.2E+18,{NOON},hi\n",
    ],
    ids=["telegram", "jetstream", "chat column", "rounded ids"],
)
def test_distinct_posts_that_share_an_id_are_kept_even_once_converted(tmp_path, content):
    path = written(tmp_path, content)
    converted = written(
        tmp_path, b"".join(as_json_lines(batch.posts) for batch in read_keyed([path], Reading())), "plain"
    )
    posts = gathered(read_in_order([path], Reading())).posts
    assert len(posts) == 2
    assert gathered(read_in_order([converted], Reading())).posts == posts


def test_shapes_can_be_mixed(tmp_path):
    result = read(tmp_path, json_lines(STATUS, v1(), jetstream(2), {"date": NOON, "body": "b"}, v1(id_str="6")))
    assert result.column("id") == ["3", str(TWEET), "3k", None, "6"]
