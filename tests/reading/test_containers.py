"""Workbooks, Feather files, zip files and folders."""

import gzip
import io
import json
import zipfile
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter

from tests.support.post_files import gathered, json_lines, plain_post, read
from upwell.model.errors import UpwellError
from upwell.reading import columnar, read_files
from upwell.settings.reading import Reading

NOON = "2024-03-01T12:00:00Z"


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def test_every_sheet_of_posts_is_read_below_its_titles(tmp_path):
    noon = datetime(2024, 3, 1, 12)
    content = workbook(
        About=[["Made by a tool"]],
        Empty=[],
        First=[
            [],
            ["Report"],
            [],
            ["Id", "Date", "Text", "Author"],
            [7, noon, "Fog", 11],
            [],
            [8, "soon", "x"],
            [1.26e18, noon, 42],
        ],
        Second=[["Date", "Time", "Comment"], [date(2024, 3, 1), time(12), "Late"]],
    )
    result = read(tmp_path, content)
    assert [list(post.values())[:4] for post in result.posts] == [
        ["7", NOON, "Fog", "11"],
        [None, NOON, "42", None],
        [None, NOON, "Late", None],
    ]
    assert [(fault.source.rsplit(", ")[-1], fault.line) for fault in result.rejected] == [("sheet First", 7)]


def test_a_workbook_is_refused_with_its_likely_columns(tmp_path):
    with pytest.raises(UpwellError, match=r"--time-field \(likely: Wann\)"):
        read(tmp_path, workbook(Only=[["Wann", "Text"], [datetime(2024, 3, 1, 12), "Fog"]]))


@pytest.mark.parametrize("kind", ["ipc", "ipc_stream", "parquet"])
def test_typed_tables_are_read_in_blocks_of_bytes(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(columnar, "_BLOCK_BYTES", 10_000)
    posts = [{"date": datetime(2024, 3, 1, 13), "post": {"text": f"{number:01000}"}} for number in range(100)]
    getattr(pl.DataFrame(posts), f"write_{kind}")(tmp_path / "table")
    batches = list(read_files([str(tmp_path / "table")], Reading(timezone="Europe/Paris")))
    assert [(post["created_at"], int(post["text"])) for post in gathered(batches).posts] == [
        (NOON, n) for n in range(100)
    ]
    assert max(len(batch.posts) for batch in batches) < 25


@pytest.fixture(params=["zip", "folder"])
def read_export(request, tmp_path):
    def read_export(files):
        contents = {
            name: json.dumps(value, indent=1) if isinstance(value, dict | list) else value
            for name, value in files.items()
        }
        with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in contents.items():
                archive.writestr(f"export/{name}", content)
        with zipfile.ZipFile(tmp_path / "zip") as archive:
            archive.extractall(tmp_path / "folder")
        return gathered(read_files([str(tmp_path / request.param)], Reading()))

    return read_export


def test_an_x_archive_gives_its_tweets_alone(read_export):
    def script(name, records):
        return f"window.YTD.{name} = {json.dumps(records, indent=2)}"

    def tweets(text):
        return [{"tweet": {"id_str": text, "created_at": NOON, "full_text": text}}]

    direct = [{"dmConversation": {"messages": [{"messageCreate": {"text": "hush", "createdAt": NOON}}]}}]
    result = read_export(
        {
            "Your archive.html": "<html>",
            "assets/js/main.js": "!function(){}",
            "data/README.txt": "About",
            "data/tweets.js": script("tweets.part0", tweets("one")),
            "data/tweets-part1.js": script("tweets.part1", tweets("two")),
            "data/deleted-tweets.js": script("deleted_tweets.part0", tweets("gone")),
            "data/direct-messages.js": script("direct_messages.part0", direct),
            "data/tweets_media/1.jpg": b"\xff\xd8\0",
        }
    )
    assert (sorted(result.column("text")), result.dropped, result.rejected) == (["one", "two"], {"not public": 1}, [])


def test_a_mastodon_archive_gives_its_outbox(read_export):
    note = {"id": "https://sea.example/1", "published": NOON, "attributedTo": "ferry", "content": "<p>Fog</p>"}
    outbox = {"orderedItems": [{"type": "Create", "actor": "ferry", "object": note}]}
    result = read_export(
        {"actor.json": {"published": NOON}, "likes.json": {"orderedItems": ["a"]}, "outbox.json": outbox}
    )
    assert (result.column("text"), result.rejected) == (["Fog"], [])


def test_a_slack_export_gives_its_public_channels(read_export):
    def day(text):
        return [{"type": "message", "user": "U1", "ts": "1709294400.000100", "text": text}]

    lists = {
        "users.json": [],
        "channels.json": [{"name": "general"}],
        "canvases.json": [{"title": "Plan", "created": 1709294400}],
    }
    result = read_export(lists | {"general/2024-03-01.json": day("Fog"), "general-2/2024-03-01.json": day("hush")})
    assert (result.column("text"), result.dropped, result.rejected) == (["Fog"], {"not public": 1}, [])


def test_any_other_files_are_read_in_order_and_those_with_no_posts_are_named(read_export):
    files = {"b.csv": f"date,text\n{NOON},second\n", "a/part-0.gz": gzip.compress(json_lines(plain_post(1)).encode())}
    files |= {"c.xlsx": workbook(Only=[["date", "text"], [NOON, "third"]]), "notes.md": "# Notes", ".DS_Store": b"\0"}
    result = read_export(files | {"channels.json": [], "d.json": [{"date": NOON, "text": "fourth"}]})
    assert result.column("text") == ["post number 1", "second", "third", "fourth"]
    assert [(fault.source.rsplit("/")[-1], fault.reason) for fault in result.rejected] == [("notes.md", "unread file")]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": "Notes", "feed.xml": "<?xml ?>"}, "no file in it has a readable post"),
        ({"a.csv": f"date,text\n{NOON},a\n", "b.csv": f"date,body,content\n{NOON},a,b\n"}, "b.csv: the text could be"),
        (
            {"a.csv": f"date,text\n{NOON},a\n", "b.json": [{"date": NOON, "body": "a", "content": "b"}]},
            "b.json: .* could be",
        ),
    ],
)
def test_a_doubt_about_one_file_stops_the_run(read_export, files, cause):
    with pytest.raises(UpwellError, match=cause):
        read_export(files)


def test_the_columns_of_a_sheet_with_no_header_go_by_number(tmp_path):
    content = workbook(Only=[[datetime(2024, 3, 1, 12), "Fog"], [datetime(2024, 3, 1, 13), "Late"]])
    assert read(tmp_path, content, time_field="1", text_field="2").column("text") == ["Fog", "Late"]
