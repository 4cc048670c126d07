import csv
import gzip
import io
import random
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from tests.support.post_files import json_lines, plain_post, read, written
from upwell.model.errors import UpwellError
from upwell.reading import read_columns, sources
from upwell.settings.reading import Reading

NOON = "2024-03-01T12:00:00Z"


@pytest.mark.parametrize("delimiter", ",\t;|")
def test_any_text_survives_a_table(tmp_path, monkeypatch, delimiter):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 100)
    chance = random.Random(1)
    texts = ["a" + "".join(chance.choices('ab é,;|\t"\n\r\u2028\\', k=chance.randrange(60))) for _ in range(60)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("Created At", "Text"), *((NOON, text) for text in texts)])
    result = read(tmp_path, file.getvalue())
    assert (result.column("text"), result.rejected) == (texts, [])


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeffsep=;\nMy export\n\ndate;user;tweet\n;;\n{NOON};ferry;hi, all\n\n",
        f'date, user, tweet\r{NOON}, ferry, "hi, all"\r',
        f'Datetime,Username,Text,,\n{NOON},ferry,"hi, all"\nDatetime,Username,Text,,\n',
        'date,time,screen_name,content\n2024-03-01,12:00:00,ferry,"hi, all"',
        f'user_created,created_at,updated_at,author,title,text\n2001-01-01,{NOON},2030-01-01,ferry,no,"hi, all"',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    result = read(tmp_path, content)
    assert [(post["created_at"], post["author"], post["text"]) for post in result.posts] == [(NOON, "ferry", "hi, all")]
    assert not result.rejected


def test_faulty_rows_are_reported_by_line_and_take_no_others_along(tmp_path):
    rows = ['"one\nmore"', '"never closed', "two", '"three"', "extra,field", "caf\udce9", 'a 5" nail', '"cut off']
    result = read(
        tmp_path, ("date,text\n" + "".join(f"{NOON},{row}\n" for row in rows)).encode(errors="surrogateescape")
    )
    assert result.column("text") == ["one\nmore", "two", "three", 'a 5" nail']
    assert result.lines == [4, 7, 8, 10]


def test_tsv_need_not_quote(tmp_path):
    result = read(tmp_path, f'date\ttext\n{NOON}\t"Fog," she said\n{NOON}\t"Open quote\n{NOON}\tlast\n')
    assert result.column("text") == ['"Fog," she said', '"Open quote', "last"]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("date,timestamp,text", "date or timestamp.*--time-field"),
        ("date,body,content", "body or content.*--text-field"),
        ("date,time,text", "--time-field"),
        ("date,text,text", "two columns"),
        ("when,what,text", r"--time-field \(likely: when, what\)"),
    ],
)
def test_unclear_columns_are_never_guessed(tmp_path, header, cause):
    with pytest.raises(UpwellError, match=cause):
        read(tmp_path, f"{header}\n{NOON},2020-01-01T00:00:00Z,hello\n")


def test_flags_settle_columns_and_encoding(tmp_path):
    content = f"Wann;Wer;Was\n{NOON};Jörg;Grüße\n".encode("cp1252")
    result = read(tmp_path, content, text_field="was", time_field="Wann", author_field="Wer", encoding="cp1252")
    assert (result.column("text"), result.column("author")) == (["Grüße"], ["Jörg"])


def test_columns_without_a_header_go_by_number(tmp_path):
    assert read(tmp_path, f"{NOON},first\n{NOON},next\n", text_field="2", time_field="1").column("text") == [
        "first",
        "next",
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_keeps_its_types(tmp_path, pack):
    file = io.BytesIO()
    time = datetime(2024, 3, 1, 21, tzinfo=ZoneInfo("Asia/Tokyo"))
    pl.DataFrame(
        {"id": [2**62 + 1], "timestamp": [time], "text": ["hi"], "user": [{"username": "ferry"}]}
    ).write_parquet(file)
    (post,) = read(tmp_path, pack(file.getvalue())).posts
    assert (post["id"], post["created_at"], post["author"]) == (str(2**62 + 1), NOON, "ferry")


def counts(folder, content):
    return read_columns(written(folder, content), ["day", "term", "count"], Reading(), dates=["day"])


def test_other_tables_share_the_reader(tmp_path):
    assert pl.concat(counts(tmp_path, "Term;Day;Count\nfog;25.03.2024;4\n")).rows() == [
        (date(2024, 3, 25), "fog", "4", 2)
    ]
    assert pl.concat(counts(tmp_path, "day,term,count\n2024-03-25,NA,4\n"))["term"].to_list() == ["NA"]
    assert counts(tmp_path, json_lines(plain_post(1))) is None
    assert counts(tmp_path, f"date,text\n{NOON},hi\n") is None
    with pytest.raises(UpwellError, match="line 3: the day 'soon'"):
        list(counts(tmp_path, "day,term,count\n2024-03-25,fog,4\nsoon,fog,4\n"))


def test_stray_quotes_join_no_rows_of_a_tsv(tmp_path):
    texts = ['"Open quote', "between", 'a nail of 5"', "last"]
    content = "date\ttext\n" + "".join(f"{NOON}\t{text}\n" for text in [*texts, '"two\nreal\tlines"'])
    assert read(tmp_path, content).column("text") == [*texts, "two\nreal\tlines"]


@pytest.mark.parametrize("columns", ["body,score", "selftext,score", "content,score", "text,subreddit"])
def test_a_title_is_part_of_its_post(tmp_path, columns):
    content = f"created,title,{columns}\n{NOON},Fog,All day,1\n{NOON},A link,,1\n{NOON},Gone,[removed],1\n"
    assert read(tmp_path, content).column("text") == ["Fog\nAll day", "A link", "Gone"]
    assert read(tmp_path, content, text_field="title").column("text") == ["Fog", "A link", "Gone"]


def test_the_title_of_a_thread_is_not_added_to_its_replies(tmp_path):
    assert read(tmp_path, f"date,title,comment,subreddit\n{NOON},Fog,Agreed,sea\n").column("text") == ["Agreed"]
    with pytest.raises(UpwellError, match=r"title or body.*--text-field"):
        read(tmp_path, f"date,title,body,parent_id\n{NOON},Fog,Agreed,7\n")


def test_a_zone_column_applies_to_times_that_name_none(tmp_path):
    rows = ["17:30:00,+0530", "7:00 AM,EST", "12:00:00Z,+0530", "13:00:00+01:00,+0530", "12:00,"]
    content = "text,date,time,Time Zone\n" + "".join(f"hi,2024-03-01,{row}\n" for row in rows)
    assert read(tmp_path, content).column("created_at") == [NOON] * 5


def test_a_zone_column_of_places_needs_the_flag(tmp_path):
    content = "text,date,tz\nhi,2024-03-01 21:00:00,Asia/Tokyo\n"
    with pytest.raises(UpwellError, match="--timezone"):
        read(tmp_path, content)
    result = read(tmp_path, content + "hi,2024-03-01 13:00:00,+01:00\n", timezone="Asia/Tokyo")
    assert result.column("created_at") == [NOON] * 2


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("25.03.2024;Möwe\n01.04.2024;Ebbe", "line 2.*--encoding"), ("45352.5;Ebbe", "line 2.*serial date")],
)
def test_a_spreadsheet_is_refused_for_the_real_cause(tmp_path, rows, cause):
    with pytest.raises(UpwellError, match=cause):
        read(tmp_path, f"date;text\n{rows}\n".encode("cp1252"))
