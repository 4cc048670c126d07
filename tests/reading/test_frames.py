"""A table in memory gives what a file of its rows does."""

import random

import pandas as pd
import polars as pl
import pytest

from tests.support.post_files import json_lines, plain_post, written
from upwell.model.errors import UpwellError
from upwell.model.posts import SCHEMA
from upwell.reading import read_in_order, read_table
from upwell.settings.reading import Reading


def from_file(path):
    return pl.concat(batch.posts for batch in read_in_order([str(path)], Reading()))


@pytest.fixture
def export(tmp_path):
    chance = random.Random(1)
    rows = [
        {
            "Tweet ID": chance.choice([None, chance.randrange(20)]),
            "Date": f"2024-03-01 12:00:{chance.randrange(20):02}",
            "Content": chance.choice(["fog", "tide", "é", None]),
            "user_id": chance.choice([None, 11, 12]),
            "sensitive": chance.random() < 0.2,
        }
        for _ in range(300)
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "export.csv")
    return tmp_path / "export.csv"


TABLES = {
    "pandas": lambda path: pd.read_csv(path).sample(frac=1, random_state=1),
    "pandas, indexed by time": lambda path: pd.read_csv(path, index_col="Date", parse_dates=True),
    "pandas, of objects": lambda path: pd.read_csv(path).astype(object).assign(odd=[1, "a", {}] * 100),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True).reverse(),
    "lazy": pl.scan_csv,
    "arrow": lambda path: pl.read_csv(path).to_arrow(),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_in_any_order_equals_its_file(export, kind):
    reports, expected = [], from_file(export)
    assert read_table(TABLES[kind](export), Reading(), reports.append).equals(expected)
    (report,) = reports
    assert report.dropped["repeat"] > 0
    assert len(expected) + report.dropped.total() + len(report.rejected) == 300
    assert "text from Content, time from Date" in report.notes[0]


def test_posts_that_were_read_before_pass_unchanged(tmp_path):
    records = [plain_post(number, id="1", chat=number, bot=number == 2) for number in range(9)]
    posts = from_file(written(tmp_path, json_lines(*records, {"action": "withdraw post", "id": "1"})))
    assert (posts.schema, len(posts)) == (SCHEMA, 10)
    assert read_table(posts[2:5], Reading()).equals(posts[2:5])
    for table in (posts, posts.reverse(), pl.concat([posts, posts[:3]]), posts.to_pandas().sample(frac=1)):
        assert read_table(table, Reading()).equals(posts)
    assert read_table(posts.clear(), Reading()).schema == SCHEMA


def test_a_table_without_the_columns_is_refused():
    with pytest.raises(UpwellError, match=r"the table: .*--text-field \(likely: words\)"):
        read_table(pl.DataFrame({"date": ["2024-03-01"], "words": ["Fog at sea"]}), Reading())
