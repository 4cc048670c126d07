"""Posts that are private, hidden or a bot's, and the actions that come among posts."""

import json

import polars as pl
import pytest

from tests.support.post_files import gathered, json_lines, plain_post, read, written
from upwell.model.errors import UpwellError
from upwell.reading import as_json_lines, read_in_order, read_json_records, read_keyed, sources
from upwell.settings.reading import Reading

NOON = "2024-03-01T12:00:00Z"
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
STATUS = {"id": "3", "created_at": NOON, "uri": "u", "content": "<p>fog</p>", "account": {"acct": "ferry"}}
NOTE = {"id": "https://sea.example/1", "published": NOON, "attributedTo": "ferry", "content": "fog"}
TWEET = {"id_str": "4", "created_at": NOON, "text": "fog", "user": {"screen_name": "ferry"}}
SLACK = {"type": "message", "ts": "1709294400.000100", "text": "fog", "user": "U1"}


def commit(operation="create", **record):
    where = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": "3k"}
    return where | ({"record": {"text": "fog", "createdAt": NOON, **record}} if operation == "create" else {})


def first_format(**event):
    return {"did": "did:plc:a", "time_us": 1709294400_000000, "kind": next(iter(event)), **event}


def second_format(**event):
    return {"$type": "message", "payload": {"did": "did:plc:a", "seq": 1, "time": NOON, **event}}


def live(*records):
    records = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]
    return gathered([read_json_records(records, Reading(), "topic", keyed=True)])


ADULT = {"values": [{"val": "porn"}]}
FATES = [
    ("not public", STATUS | {"visibility": "direct"}),
    ("not public", STATUS | {"visibility": "private", "created_at": "never"}),
    ("not public", {"event": "update", "payload": json.dumps(STATUS | {"visibility": "direct"})}),
    ("not public", STATUS | {"reblog": STATUS | {"visibility": "private"}}),
    ("not public", NOTE | {"to": [], "cc": []}),
    ("not public", {"type": "Create", "actor": "a", "object": NOTE | {"to": ["https://sea.example/followers"]}}),
    ("not public", TWEET | {"user": {"screen_name": "ferry", "protected": True}}),
    ("not public", {"dmConversation": {"messages": [{"messageCreate": {"text": "fog", "createdAt": NOON}}]}}),
    ("not public", {"hit": {"note": plain_post(1, visibility="followers")}}),
    ("not public", {"post": plain_post(1, visibility="direct")}),
    ("hidden", STATUS | {"spoiler_text": "injury"}),
    ("hidden", STATUS | {"sensitive": True}),
    ("hidden", STATUS | {"visibility": "unlisted"}),
    ("hidden", STATUS | {"reblog": STATUS | {"spoiler_text": "injury"}}),
    ("hidden", NOTE | {"to": [PUBLIC], "summary": "injury"}),
    ("hidden", NOTE | {"to": ["followers"], "cc": [PUBLIC]}),
    ("hidden", first_format(commit=commit(labels=ADULT))),
    ("hidden", second_format(**commit(labels=ADULT))),
    ("hidden", TWEET | {"possibly_sensitive": True}),
    ("hidden", {"id": "a", "created_utc": 1709294400, "title": "fog", "over_18": True}),
    ("bot", STATUS | {"account": {"acct": "ferry", "bot": True}}),
    ("bot", SLACK | {"bot_id": "B1"}),
    ("bot", {"timestamp": NOON, "content": "fog", "author": {"name": "ferry", "isBot": True}}),
    ("shown", STATUS | {"visibility": "public", "spoiler_text": "", "sensitive": False}),
    ("shown", NOTE | {"to": [PUBLIC], "cc": [], "summary": None}),
    ("shown", first_format(commit=commit(createdAt="2023-01-01T00:00:00Z"))),
    ("shown", second_format(**commit(createdAt="2024-03-01T01:00:00Z"))),
    ("shown", plain_post(1, action="create", hidden=False)),
    ("old post", second_format(**commit(createdAt="2023-01-01T00:00:00Z"))),
    ("not a post", first_format(account={"active": True})),
    ("not a post", first_format(commit=commit("delete") | {"collection": "app.bsky.feed.like"})),
    ("not a post", SLACK | {"subtype": "channel_join"}),
]


def fates(result):
    assert not result.rejected
    marks = [next((mark for mark in ("hidden", "bot", "action") if mark in post), "shown") for post in result.posts]
    return marks + list(result.dropped.elements())


@pytest.mark.parametrize(("fate", "record"), FATES, ids=range(len(FATES)))
def test_what_a_platform_says_of_a_post_is_honoured(fate, record):
    assert fates(live(record)) == [fate]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_marks_are_honoured_in_tables_too(tmp_path, kind):
    usual = STATUS | {"visibility": "public", "sensitive": False, "account": {"acct": "ferry", "bot": False}}
    changes = [{}, {"sensitive": True}, {"account": {"acct": "clock", "bot": True}}, {"visibility": "direct"}]
    records = [usual | change for change in changes]
    file = tmp_path / "table"
    pl.json_normalize(records).write_csv(file) if kind == "csv" else pl.DataFrame(records).write_parquet(file)
    assert fates(read(tmp_path, file.read_bytes())) == ["shown", "hidden", "bot", "not public"]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_private_telegram_chat_is_read_only_when_it_is_exported_alone(tmp_path, indent):
    def chat(kind):
        return {"type": kind, "id": 5, "messages": [{"id": 1, "type": "message", "date": NOON, "text": kind}]}

    kinds = ["personal_chat", "private_supergroup", "public_channel", "saved_messages"]
    contacts = {"list": [{"first_name": "Ann", "date": NOON}]}
    account = {
        "contacts": contacts,
        "chats": {"list": list(map(chat, kinds))},
        "left_chats": {"list": [chat("bot_chat")]},
    }
    result = read(tmp_path, json.dumps(account, indent=indent))
    assert (result.column("text"), result.dropped, result.rejected) == (["public_channel"], {"not public": 4}, [])
    assert read(tmp_path, json.dumps(account, indent=indent, sort_keys=True)) == result
    assert read(tmp_path, json.dumps(chat("personal_chat"), indent=indent)).column("text") == ["personal_chat"]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (first_format(commit=commit("delete")), ("withdraw post", "3k", "did:plc:a", NOON)),
        (second_format(**commit("delete")), ("withdraw post", "3k", "did:plc:a", NOON)),
        (first_format(account={"active": False}), ("withdraw author", None, "did:plc:a", NOON)),
        (second_format(account={"active": False}), ("withdraw author", None, "did:plc:a", NOON)),
        ({"stream": ["public"], "event": "delete", "payload": "3"}, ("withdraw post", "3", None, None)),
        (b"event: delete\ndata: 3", ("withdraw post", "3", None, None)),
        ({"delete": {"status": {"id_str": "4"}, "timestamp_ms": "1709294400000"}}, ("withdraw post", "4", None, NOON)),
        ({"action": "withdraw post", "id": 7, "reason": "spam"}, ("withdraw post", "7", None, None)),
        ({"action": "withdraw author", "author": "ferry"}, ("withdraw author", None, "ferry", None)),
        ({"action": "approve story", "id": "s", "created_at": NOON}, ("approve story", "s", None, NOON)),
    ],
    ids=range(10),
)
def test_a_deletion_is_an_action_and_never_a_repeat(record, expected):
    (row,) = live(record).posts
    assert (row["action"], row["id"], row["author"], row["created_at"]) == expected
    assert (row["text"], row["key"], row["url"]) == ("", None, None)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"action": "delete", "id": "7"}, "not one of: withdraw post"),
        ({"action": "withdraw post", "author": "ferry"}, "needs an id"),
        ({"action": "withdraw author", "id": "7"}, "needs an author"),
        ({"action": "withdraw post", "id": "7", "created_at": "soon"}, "is not a time"),
    ],
)
def test_a_faulty_action_is_rejected(record, cause):
    result = live(record)
    assert not result.posts
    assert cause in result.rejected[0].detail


@pytest.mark.parametrize("block_bytes", [100, 1 << 20])
def test_an_action_with_no_time_follows_the_posts_before_it(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    early, late = ({"action": "withdraw post", "id": id} for id in "05")
    content = json_lines(*[early] * 3, plain_post(5), plain_post(2), late, plain_post(9))
    result = gathered(read_in_order([written(tmp_path, content)], Reading()))
    order = [(post["created_at"][-3:-1], post["id"], "action" in post) for post in result.posts]
    assert order == [
        ("02", "2", False),
        ("05", "5", False),
        *[("05", "0", True)] * 3,
        ("05", "5", True),
        ("09", "9", False),
    ]
    with pytest.raises(UpwellError, match="give each a created_at"):
        read(tmp_path, json_lines(early))


def test_marks_and_actions_survive_convert_and_add_nothing_to_other_posts(tmp_path):
    records = [plain_post(1), *(record for _, record in FATES), first_format(commit=commit("delete"))]
    path = written(tmp_path, json_lines(*records))
    converted = b"".join(as_json_lines(batch.posts) for batch in read_keyed([path], Reading()))
    assert list(json.loads(converted.splitlines()[0])) == ["id", "created_at", "text", "author", "lang", "url"]
    assert read(tmp_path, converted).posts == read(tmp_path, json_lines(*records)).posts


def test_a_mention_is_given_the_host_of_its_account():
    link = '<span class="h-card"><a href="https://{}/@admin" class="u-url mention">@<span>admin</span></a></span>'
    mentions = [
        {"username": "admin", "acct": "admin@sea.example", "url": "https://social.sea.example/@admin"},
        {"username": "admin", "acct": "admin", "url": "https://home.example/@admin"},
    ]
    content = f"<p>{link.format('social.sea.example')} ask {link.format('home.example')}. a@admin</p>"
    status = STATUS | {"content": content, "mentions": mentions}
    text = "@admin@sea.example ask @admin@home.example. a@admin"
    assert live(status, STATUS | {"reblog": status}).column("text") == [text, f"RT @ferry: {text}"]


@pytest.mark.parametrize(
    ("text", "start", "end", "expected"),
    [
        ("é sea.example/a... fog", 3, 19, "é https://sea.example/abc fog"),
        ("霧sea.example/a霧", 3, 16, "霧 https://sea.example/abc 霧"),
        ("read this now", 5, 9, "read this https://sea.example/abc now"),
        ("é.é", 1, 4, "é.é"),
        ("fog", 2, 90, "fog"),
    ],
)
def test_a_bluesky_link_gets_its_whole_address(text, start, end, expected):
    link = {"$type": "app.bsky.richtext.facet#link", "uri": "https://sea.example/abc"}
    facets = [{"index": {"byteStart": start, "byteEnd": end}, "features": [link]}]
    assert live(first_format(commit=commit(text=text, facets=facets))).column("text") == [expected]
