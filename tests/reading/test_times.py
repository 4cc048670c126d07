import polars as pl
import pytest

from tests.support.post_files import json_lines, read
from upwell.model.errors import UpwellError
from upwell.reading import read_json_records, sources
from upwell.reading.times import Times
from upwell.settings.reading import Reading


def parsed(written, zone="UTC", order=None):
    return Times(zone, order).parse(pl.Series([written])).dt.to_string("%Y-%m-%d %H:%M:%S%.f")[0]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-25T13:05:00Z",
        "2024-03-25 13:05:00",
        " 2024-03-25T13:05:00.000 ",
        "2024-03-25T18:35:00+05:30",
        "2024-03-25 09:05:00-0400",
        "2024-03-25 14:05:00+01",
        "2024-03-25 13:05:00 UTC",
        "2024-03-25 14:05:00 +0100 CET",
        "2024-03-25 09:05:00 EDT",
        "2024-03-25T13:05Z",
        "2024/3/25 13:05",
        "20240325T130500Z",
        "20240325130500",
        "202403251305",
        "202403251305.0",
        "20240325130500000",
        "20240325_1305",
        '"2024-03-25T13:05:00Z"',
        "'1711371900",
        '="2024-03-25 13:05"',
        "Mon Mar 25 13:05:00 +0000 2024",
        "Mon Mar 25 06:05:00 PDT 2024",
        "Mon Mar 25 13:05:00 2024",
        "Mon, 25 Mar 2024 13:05:00 GMT",
        "Mon Mar 25 2024 14:05:00 GMT+0100 (Central European Standard Time)",
        "March 25th, 2024 at 1:05 PM",
        "Mar 25, 2024 · 1:05 PM UTC",
        "25-Mar-2024 13:05",
        "25.03.2024 13:05:00",
        "3/25/2024 1:05:00 pm",
        "3/25/24 13:05",
        "1711371900",
        "1711371900.0",
        "1711371900000",
        "1711371900000000",
        "1711371900000000000",
    ],
)
def test_ways_to_write_a_time(written):
    assert parsed(written) == "2024-03-25 13:05:00"


@pytest.mark.parametrize(
    "written",
    [
        "",
        "soon",
        "13:05",
        "45376.5",
        "2024",
        "-5",
        "nan",
        "inf",
        "1.71137E+12",
        "2024-02-30",
        "240325130500",
        "250320241305",
        "202413251305",
        "2024-03-25 25:00",
        "24-03-25",
        "24-03-25T13:05:00Z",
        "0001-01-01T00:00:00Z",
        "+12024-03-25T13:05:00Z",
        "2024-03-25 13:05:00 IST",
        "2024-03-25 13:05 +19:99",
    ],
)
def test_what_is_not_a_time(written):
    assert parsed(written) is None


def test_midnight_fractions_and_stray_years():
    assert parsed("25 March 2024 12:05 AM") == "2024-03-25 00:05:00"
    assert parsed("2024-03-25") == parsed("20240325") == "2024-03-25 00:00:00"
    assert parsed("1711371900.25") == parsed("25.3.2024 13:05:00,25") == "2024-03-25 13:05:00.250"
    assert parsed("1783175888090631") == "2026-07-04 14:38:08.090631"
    assert parsed("1970-01-01T00:00:00Z") == "1970-01-01 00:00:00"


def test_the_zone_applies_only_to_times_without_one():
    assert parsed("2024-07-01 13:00:00", "Europe/London") == parsed("2024-07-01T12:00:00Z", "Europe/London")
    assert parsed("2024-07-01 13:00", "Europe/London") == "2024-07-01 12:00:00"
    assert parsed("2024-03-25 18:35:00 IST", "Asia/Kolkata") == "2024-03-25 13:05:00"
    assert parsed("2024-10-27 01:30:00 BST", "Europe/London") == "2024-10-27 00:30:00"


def test_an_unclear_order_of_day_and_month_names_the_flag(tmp_path):
    content = "date,text\n03/03/2024,a\n01/02/2024,b\n"
    with pytest.raises(UpwellError, match=r"line 3: '01/02/2024'.*--date-order"):
        read(tmp_path, content)
    assert read(tmp_path, content, date_order="dmy").posts[1]["created_at"].startswith("2024-02-01")
    assert read(tmp_path, content, date_order="mdy").posts[1]["created_at"].startswith("2024-01-02")


def test_a_later_date_settles_the_order(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 40)
    result = read(tmp_path, "date,text\n" + "01/02/2024,a\n" * 9 + "13/02/2024,b\n")
    assert [time[:10] for time in result.column("created_at")] == ["2024-02-01"] * 9 + ["2024-02-13"]


def test_dates_in_both_orders_are_an_error(tmp_path):
    with pytest.raises(UpwellError, match="--date-order"):
        read(tmp_path, "date,text\n13/02/2024,a\n02/13/2024,b\n01/02/2024,c\n")


def test_a_live_record_does_not_borrow_its_neighbours_order():
    lines = json_lines({"date": "13/02/2024", "text": "a"}, {"date": "01/02/2024", "text": "b"}).encode().splitlines()
    assert "--date-order" in read_json_records(lines, Reading(), "topic").rejected[-1].detail


def test_ten_digits_are_hours_only_where_all_of_them_can_be(tmp_path):
    assert read(tmp_path, "time,text\n2024030112,a\n2024030113,b\n").posts[0]["created_at"] == "2024-03-01T12:00:00Z"
    assert read(tmp_path, "time,text\n2024030112,a\n2024030177,b\n").posts[0]["created_at"].startswith("2034-")


def test_a_year_of_two_digits_may_come_first(tmp_path):
    content = "date,text\n24/05/30 09:20,a\n"
    with pytest.raises(UpwellError, match="the day or the year first; choose with --date-order dmy or ymd"):
        read(tmp_path, content)
    assert read(tmp_path, content, date_order="ymd").column("created_at") == ["2024-05-30T09:20:00Z"]
    assert read(tmp_path, content, date_order="dmy").column("created_at") == ["2030-05-24T09:20:00Z"]


@pytest.mark.parametrize("day", ["2024-03-01", "2024-03-01 00:00:00", "01-Mar-2024 01:05PM"])
def test_a_day_and_a_time_of_day_in_two_columns(tmp_path, day):
    content = f"Created Date,Created Time,Text\n{day},1:05 PM,fog\n"
    assert read(tmp_path, content).column("created_at") == ["2024-03-01T13:05:00Z"]
