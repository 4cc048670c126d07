"""Posts are found in exports of no known platform, and a refusal says what is wrong."""

import json

import pytest

from tests.support.post_files import json_lines, notes, plain_post, read
from upwell.model.errors import UpwellError
from upwell.reading import json_documents

NOON, EARLIER = "2024-03-01T12:00:00Z", "2009-01-01T00:00:00Z"
POST = (NOON, "Fog at sea", "ferry")


def found(result):
    assert not result.rejected
    return [(post["created_at"], post["text"], post["author"]) for post in result.posts]


@pytest.mark.parametrize(
    "header",
    [
        "timestamp_utc,text,user_screen_name,to_username,local_time",
        "Post Created,Message,User Name,Page Name,Post Created Date",
        "publishedAt,textOriginal,authorDisplayName,textDisplay,updatedAt",
        "createTimeISO,text,authorMeta.name,musicMeta.musicAuthor,authorMeta.id",
        "created.at,tweet.text,screen.name,in_reply_to_screen_name,user.created_at",
        "TweetAt,OriginalTweet,UserName,Location,Sentiment",
        "date,text,user.id,user.name,user.created_at",
        "time,text,by,parent,type",
        "date,content,meta_author.short_name,meta_author.id,retweet_user_name",
        "Time,Comment,Name,Likes,user_location",
        "date_posted,post_body,posted_by,user_followers,scraped_at",
    ],
)
def test_columns_are_known_by_what_their_names_mean(tmp_path, header):
    assert found(read(tmp_path, f"{header}\n{NOON},Fog at sea,ferry,other,{EARLIER}\n")) == [POST]


NESTED = [
    {
        "id": "1",
        "snippet": {
            "topLevelComment": {"snippet": {"textOriginal": POST[1], "publishedAt": NOON, "authorDisplayName": "ferry"}}
        },
    },
    {"_index": "posts", "_source": {"body": POST[1], "date": NOON, "user": {"login": "ferry", "created_at": EARLIER}}},
    {"timestamp": EARLIER, "value": {"text": POST[1], "created_at": NOON, "sender": "ferry"}},
    {"created_at": NOON, "message": {"body": POST[1]}, "commenter": {"name": "ferry", "bio": "Boats"}},
    {
        "collected_at": EARLIER,
        "data": {
            "desc": POST[1],
            "createTime": 1709294400,
            "music": {"title": "A song", "authorName": "singer"},
            "author": {"id": "11", "uniqueId": "ferry"},
            "quoted_post": {"text": "Other", "created_at": EARLIER, "username": "gull"},
            "preview_comments": [{"text": "Nice", "created_at": EARLIER}],
        },
    },
]


@pytest.mark.parametrize("record", NESTED, ids=range(len(NESTED)))
def test_fields_are_found_in_nested_records(tmp_path, record):
    assert found(read(tmp_path, json_lines(record, record))) == [POST] * 2


ITEMS = [{"date": NOON, "content": POST[1], "owner": {"username": "ferry"}}] * 30
DOCUMENTS = [
    {"video": {"title": "A stream", "created_at": EARLIER}, "emotes": [{"name": "wave"}] * 40, "comments": ITEMS},
    {"title": "A video", "timestamp": 1709290000, "formats": [{"width": 4}], "comments": ITEMS},
    {"date": EARLIER, "message": "ok", "items": ITEMS},
    {"response": {"users": [{"title": "Dr", "date": EARLIER}], "docs": ITEMS}},
    {"data": {"search": {"edges": [{"cursor": "a", "node": item} for item in ITEMS]}}},
    {"days": [{"day": "2024-03-01", "entries": ITEMS[:10]}, {"day": "2024-03-02", "entries": ITEMS[10:]}]},
    {"messages": {f"m{number}": item for number, item in enumerate(ITEMS)}},
    [ITEMS[:10], ITEMS[10:]],
]


@pytest.mark.parametrize("document", DOCUMENTS, ids=range(len(DOCUMENTS)))
@pytest.mark.parametrize("largest_whole", [500, 1 << 20], ids=["walked", "whole"])
def test_the_list_of_posts_is_found_in_a_document(tmp_path, monkeypatch, document, largest_whole):
    monkeypatch.setattr(json_documents, "_LONGEST_RUN", largest_whole)
    assert found(read(tmp_path, json.dumps(document, indent=1))) == [POST] * 30


def test_a_large_page_of_the_x_api_keeps_its_includes(tmp_path, monkeypatch):
    monkeypatch.setattr(json_documents, "_LONGEST_RUN", 500)
    tweets = [{"id": "7", "created_at": NOON, "text": POST[1], "author_id": "1"}] * 30
    page = {"data": tweets, "includes": {"users": [{"id": "1", "username": "ferry"}], "tweets": tweets}}
    assert found(read(tmp_path, json.dumps(page, indent=1))) == [POST] * 30


def test_flags_name_the_fields_of_a_documents_items(tmp_path):
    content = json.dumps({"liste": [{"wann": NOON, "was": POST[1], "wer": "ferry"}] * 2}, indent=1)
    with pytest.raises(UpwellError, match=r"--text-field \(likely: was, wer\).*--time-field \(likely: wann\)"):
        read(tmp_path, content)
    assert found(read(tmp_path, content, text_field="was", time_field="wann", author_field="wer")) == [POST] * 2


def test_a_row_marked_as_a_retweet_is_a_repost(tmp_path):
    rows = ["Fog,FALSE,", "Fog,TRUE,gull", "RT @gull: Fog,TRUE,gull"]
    content = "date,text,is_retweet,retweet_screen_name\n" + "".join(f"{NOON},{row}\n" for row in rows)
    assert read(tmp_path, content).column("text") == ["Fog", "RT @gull: Fog", "RT @gull: Fog"]


def test_na_is_missing_unless_it_is_quoted(tmp_path):
    result = read(tmp_path, f'date,text,author\n{NOON},NA,ferry\n{NOON},"NA",NA\n{NOON},"say ""NA""","NA"\n')
    assert (found(result), result.dropped) == ([(NOON, "NA", None), (NOON, 'say "NA"', "NA")], {"no text": 1})


def test_a_run_says_which_fields_it_used(tmp_path):
    assert notes(tmp_path, f"Day,Body,user_id,screen_name\n{NOON},Fog,1,ferry\n") == [
        "Fields used: text from Body, time from Day, author from screen_name."
    ]
    _, warning = notes(tmp_path, f"date,text,likes,wer,link\n{NOON},Fog,4,ferry,https://sea.example\n")
    assert warning.startswith("No author in")
    assert warning.endswith("--author-field (likely: wer).")


WIDE = ",".join(f"a{number}" for number in range(40))


@pytest.mark.parametrize(
    ("content", "cause", "flags"),
    [
        ('<?xml version="1.0"?>\n<rss><title>Fog</title></rss>', "XML", []),
        ("<!DOCTYPE html>\n<html></html>", "HTML", []),
        (b"SQLite format 3\0", "SQLite", []),
        (b"a".ljust(257, b"\0") + b"ustar", "unpack", []),
        ("Fog at sea\nFerry is late\n", "needs a time", []),
        ("id,text,likes\n1,Fog at sea,4\n", r"needs a time, and none of \[id, text, likes\]", []),
        (f"{WIDE},text,zeitpunkt\n{',' * 40}Fog,1709294400\n", r"\(likely: zeitpunkt\)", ["--time-field"]),
        (f"7,{NOON},Fog at sea\n8,{NOON},Late\n", r"\(likely: 3\).*\(likely: 2\)", ["--text-field", "--time-field"]),
        ("time,text\n2 days ago,Fog\n", "'2 days ago' is not a time", []),
        ("time,text,seen\n2 days ago,Fog,1709294400\n", r"\(likely: seen\)", ["--time-field"]),
        (json_lines({"a": 1, "b": {"words": "Fog at sea", "date": NOON}}), r"\(likely: b.words\)", ["--text-field"]),
        (json_lines(plain_post(1, visibility="direct")), "dropped 1 not public", []),
    ],
    ids=range(12),
)
def test_a_refusal_names_the_cause_and_only_flags_that_help(tmp_path, content, cause, flags):
    with pytest.raises(UpwellError, match=cause) as raised:
        read(tmp_path, content)
    assert [word for word in str(raised.value).split() if word.startswith("--")] == flags


def test_a_thread_gives_its_head_and_its_replies(tmp_path):
    thread = plain_post(1, children=[plain_post(2, children=[plain_post(3, children=[])])])
    assert read(tmp_path, json_lines(thread)).column("id") == ["1", "2", "3"]


def test_a_text_deep_in_a_record_does_not_displace_its_title(tmp_path):
    records = [
        {"title": "Fog", "date": NOON, "flair": {"text": "News"}},
        {"node": {"title": "Fog", "body": "All day", "date": NOON}},
    ]
    assert read(tmp_path, json_lines(*records)).column("text") == ["Fog", "Fog\nAll day"]


def test_a_long_post_is_read_like_any_other(tmp_path):
    long = {"children": [], "body": "霧" * 90_000, "date": NOON}
    assert read(tmp_path, json.dumps([long], indent=1)).column("text") == [long["body"]]
    assert read(tmp_path, f"date,text\n{NOON},{'a' * 140_000}\n{NOON},b\n").column("text") == ["b"]
