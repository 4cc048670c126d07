"""Exports as other people's tools write them give the posts that a clean file would."""

import json

import pytest

from tests.support.post_files import gathered, json_lines, plain_post, read, written
from upwell.model.errors import UpwellError
from upwell.reading import json_documents, read_in_order
from upwell.settings.reading import Reading

NOON, SECONDS = "2024-03-01T12:00:00Z", 1709294400
TEXT, AUTHOR = "Fog at the café", "zoë"
META_TEXT, META_AUTHOR = (value.encode().decode("latin-1") for value in (TEXT, AUTHOR))
FACEBOOK_COMMENT = {"comment": {"comment": META_TEXT, "author": META_AUTHOR}}
EXPORTS = {
    "Messenger": json_lines({"sender_name": META_AUTHOR, "timestamp_ms": SECONDS * 1000, "content": META_TEXT}),
    "Facebook": json_lines({"timestamp": SECONDS, "data": [FACEBOOK_COMMENT], "title": "Zoë commented."}),
    "MongoDB": json_lines({"text": TEXT, "user": AUTHOR, "created_at": {"$date": NOON}}),
    "Matrix": json_lines({"content": {"body": TEXT}, "sender": AUTHOR, "origin_server_ts": SECONDS * 1000}),
    "Apify": f"authorMeta/name,musicMeta/name,text,createTimeISO\n{AUTHOR},tune,{TEXT},{NOON}\n",
    "Python's bytes": f"user,text,date\n{AUTHOR},{TEXT.encode()},{NOON}\n",
    "an account in a cell": f'user,text,date\n"{ {"id": 1, "username": AUTHOR, "followers": 3} }",{TEXT},{NOON}\n',
    "the clock first": f'user,text,date\n{AUTHOR},{TEXT},"12:00 PM · Mar 1, 2024"\n',
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_a_post_is_read_whatever_wrote_it(tmp_path, tool):
    [post] = read(tmp_path, EXPORTS[tool]).posts
    assert (post["created_at"], post["text"], post["author"]) == (NOON, TEXT, AUTHOR)


def test_a_facebook_post_is_not_its_title(tmp_path):
    post = {"timestamp": SECONDS, "data": [{"post": META_TEXT}], "title": "Zoë updated her status."}
    result = read(tmp_path, json.dumps([post, post | {"data": []}], indent=1))
    assert (result.column("text"), result.dropped) == ([TEXT], {"no text": 1})


def test_other_records_with_the_keys_of_facebook_are_read_as_usual(tmp_path):
    page = {"timestamp": SECONDS, "title": "Fog", "data": [plain_post(1), plain_post(2)]}
    assert read(tmp_path, json.dumps(page)).column("id") == ["1", "2"]
    assert read(tmp_path, json.dumps(page | {"data": {"likes": 1}})).column("text") == ["Fog"]


def test_words_for_a_missing_value_name_no_author_and_no_post(tmp_path):
    rows = "".join(f"{word},{word},{word},{NOON}\n" for word in ("NULL", r"\N", "nan", "None", "#N/A"))
    result = read(tmp_path, f"id,user,text,date\n{rows}")
    assert result.column("id") == result.column("author") == [None] * 5


def test_an_id_loses_what_guarded_it_from_a_spreadsheet(tmp_path):
    assert read(tmp_path, f'id,text,date\n="7",a,{NOON}\n\'8,b,{NOON}\n').column("id") == ["7", "8"]


def test_the_type_of_a_chat_is_not_its_name(tmp_path):
    records = [plain_post(n, id="5", peer_id={"_": "PeerChannel", "channel_id": n}) for n in (1, 2)]
    assert len(gathered(read_in_order([written(tmp_path, json_lines(*records))], Reading())).posts) == 2


def test_more_marks_of_reposts_and_of_posts_that_are_not_to_be_shown(tmp_path):
    note = {"pubkey": "ff", "created_at": SECONDS, "content": "fog"}
    records = [
        plain_post(1, post_type="RETWEET"),
        plain_post(2, cw="spoilers"),
        *(note | {"kind": n} for n in (1, 4, 7)),
    ]
    result = read(tmp_path, json_lines(*records))
    assert result.column("text") == ["RT @unknown: post number 1", "post number 2", "fog"]
    assert (result.column("hidden"), result.dropped) == ([None, True, None], {"not public": 1, "not a post": 1})


def reddit(id, *replies):
    listing = {"kind": "Listing", "data": {"children": replies}} if replies else ""
    return {"kind": "t1", "data": {"replies": listing, "id": id, "body": "fog " * 50, "created_utc": SECONDS}}


def youtube(id):
    return {"id": id, "snippet": {"textOriginal": "fog", "publishedAt": NOON}}


def bluesky(id, *replies):
    post = {
        "uri": f"at://did:plc:a/app.bsky.feed.post/{id}",
        "author": {},
        "record": {"text": "fog", "createdAt": NOON},
    }
    return {"$type": "app.bsky.feed.defs#threadViewPost", "post": post, "replies": replies}


THREADS = {
    "Bluesky": {"thread": bluesky(1, bluesky(2, bluesky(3)))},
    "Reddit": [{"kind": "Listing", "data": {"children": [reddit("1", reddit("2", reddit("3")))]}}],
    "YouTube": {
        "items": [
            {"id": "1", "snippet": {"topLevelComment": youtube("1")}, "replies": {"comments": [*map(youtube, "23")]}}
        ]
    },
    "other": [plain_post(1, replies=[plain_post(2, replies=[plain_post(3, replies=0)])])],
}


@pytest.mark.parametrize("longest", [100, json_documents._LONGEST_RUN], ids=["large", "small"])
@pytest.mark.parametrize("site", THREADS)
def test_replies_inside_a_post_are_posts(tmp_path, monkeypatch, site, longest):
    monkeypatch.setattr(json_documents, "_LONGEST_RUN", longest)
    result = read(tmp_path, json.dumps(THREADS[site], indent=1))
    assert (result.column("id"), result.rejected) == (["1", "2", "3"], [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Datum;Text\n25.03.2024;Nebel\n", r"--time-field \(likely: Datum\)"),
        (json.dumps({"text": {"0": "a", "1": "b"}, "date": {"0": NOON, "1": NOON}}), 'orient="records"'),
        (json.dumps({"columns": ["text", "date"], "data": [["a", NOON]]}), 'orient="records"'),
        (f"// exported\n{json.dumps([plain_post(1)], indent=1)}", "JSON below a comment"),
        ("text,date\na,1:05 or so\nb,01/02/2024\n", "line 3.*--date-order"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, cause):
    with pytest.raises(UpwellError, match=cause):
        read(tmp_path, content)
