"""Saved answers of Bluesky's API, Mastodon's archive and snscrape's Reddit output."""

import json

import pytest

from tests.support.post_files import gathered, json_lines, read, written
from upwell.reading import read_in_order
from upwell.settings.reading import Reading

NOON = "2024-03-01T12:00:00Z"
VIEW = {
    "uri": "at://did:plc:ferry/app.bsky.feed.post/3abc",
    "author": {"did": "did:plc:ferry", "handle": "ferry.example"},
    "record": {"$type": "app.bsky.feed.post", "createdAt": NOON, "langs": ["en"], "text": "Fog"},
    "indexedAt": "2025-01-01T00:00:00Z",
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "answer",
    [
        VIEW,
        {"$type": "app.bsky.feed.defs#postView", **VIEW},
        {"posts": [VIEW], "cursor": "25"},
        {"feed": [{"post": VIEW, "reply": {"parent": VIEW}}]},
    ],
)
def test_bluesky_api(tmp_path, answer, indent):
    result = read(tmp_path, json.dumps(answer, indent=indent))
    link = "https://bsky.app/profile/did:plc:ferry/post/3abc"
    assert [list(post.values()) for post in result.posts] == [["3abc", NOON, "Fog", "ferry.example", "en", link]]
    assert not result.rejected


@pytest.mark.parametrize("indent", [None, 2])
def test_mastodon_archive_holds_the_same_posts_as_the_api(tmp_path, indent):
    actor, link = "https://sea.example/users/ferry", "https://sea.example/@ferry/7"
    note = {"id": f"{actor}/statuses/7", "published": NOON, "url": link, "attributedTo": actor}
    note |= {"content": "<p>Fog &amp; #<span>tide</span></p>", "contentMap": {"en": ""}}
    items = [
        {"type": "Create", "actor": actor, "to": ["https://www.w3.org/ns/activitystreams#Public"], "object": note},
        {"type": "Create", "actor": actor, "to": ["https://sea.example/users/gull"], "object": note | {"id": "8"}},
        {"type": "Announce", "actor": actor, "published": NOON, "object": "https://far.example/1"},
    ]
    outbox = json.dumps({"type": "OrderedCollection", "orderedItems": items}, indent=indent)
    status = {"id": "99", "uri": note["id"], "created_at": NOON, "content": "Fog", "account": {"acct": "ferry"}}
    result = gathered(read_in_order([written(tmp_path, outbox), written(tmp_path, json_lines(status), "b")], Reading()))
    assert [list(post.values()) for post in result.posts] == [
        ["7", NOON, "Fog & #tide", "ferry@sea.example", "en", link]
    ]
    assert result.dropped == {"not a post": 1, "not public": 1, "repeat": 1}


def test_snscrape_reddit(tmp_path):
    shared = {"author": "ferry", "date": NOON, "subreddit": "sea", "url": "https://old.reddit.com/r/sea/comments/a/"}
    content = json_lines(
        shared | {"id": "t3_a", "title": "Fog", "selftext": "All day", "link": None},
        shared | {"id": "t3_b", "title": "A link", "selftext": None, "link": "https://news.example/"},
        shared | {"id": "t1_c", "body": "Agreed", "parentId": "t3_a", "author": "[deleted]"},
        shared | {"id": "t1_d", "body": "[removed]", "parentId": "t3_a"},
    )
    result = read(tmp_path, content)
    assert result.column("text") == ["Fog\nAll day", "A link", "Agreed"]
    assert (result.column("author"), result.column("url")) == (["ferry", "ferry", None], [shared["url"]] * 3)
    assert result.dropped == {"no text": 1}
