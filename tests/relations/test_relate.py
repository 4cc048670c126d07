"""`upwell relate`, from files to each kind of output."""

import csv
import io
import json
from datetime import timedelta

import click
import numpy as np
import pytest

from tests.support.in_process import run
from tests.support.timelines import MONDAY, peaks
from upwell.model.errors import UpwellError

STORM = peaks([4, 12, 22], height=30)
FORMULA, MARKUP, ARABIC = "=SUM(A1:A9)", '"><script>document.title=1</script>\x1b[2J', "زلزال"


def counts_file(folder, timelines, missing=()):
    path = folder / "counts.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["day", "term", "count"]]
            + [
                [MONDAY + timedelta(day), term, count]
                for term, counts in (timelines | {"the rest": np.full(30, 5000)}).items()
                for day, count in enumerate(counts)
                if day not in missing
            ]
        )
    return path


def relate(*arguments, given=None):
    return [json.loads(line) for line in run("relate", *arguments, "--format=jsonl", given=given).stdout.splitlines()]


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    topics = [
        ("en", ["storm", "storm", "Storm"], STORM),
        ("en", ["flooding"], np.roll(STORM, 1)),
        ("en", ["weather"], np.full(30, 150)),
        ("ar", ["الزلزال", "الزلزال", "والزلزال"], peaks([8, 17, 27], height=30)),
        ("ar", ["إغاثة"], peaks([9, 18, 28], height=30)),
    ]
    lines = [
        json.dumps({"created_at": f"{MONDAY + timedelta(day)}T12:00:00Z", "lang": lang, "text": text})
        for lang, spellings, counts in topics
        for day, count in enumerate(counts)
        for text in (f"{spellings[post % len(spellings)]} n{day}x{post}" for post in range(count))
    ]
    path = tmp_path_factory.mktemp("posts") / "posts.jsonl"
    path.write_text("\n".join(lines))
    return path


def test_posts_give_pairs_in_each_language_under_real_spellings(posts):
    arabic = ("الزلزال", "إغاثة", 1)
    assert {(p["a"], p["b"], p["lag_days"]) for p in relate(posts)} == {("storm", "flooding", 1), arabic}
    assert [(p["a"], p["b"], p["lag_days"]) for p in relate(posts, "--term", "زلزال")] == [arabic]
    assert [p["totals"][0] for p in relate(posts, "--languages=en")] == [158]


@pytest.mark.parametrize("kind", ["posts", "counts"])
def test_until_is_inclusive_and_days_count_back_from_it(kind, posts, tmp_path):
    path = posts if kind == "posts" else counts_file(tmp_path, {"storm": STORM, "flooding": np.roll(STORM, 1)})
    [pair] = relate(path, "--until=2024-04-16", "--days=14", "--term=storm")
    assert (pair["first_day"], pair["day"], pair["timeline_a"]) == ("2024-04-03", "2024-04-16", STORM[2:16].tolist())
    with pytest.raises(UpwellError, match="no data in the 30 days to 2020-01-01"):
        relate(path, "--until=2020-01-01")
    with pytest.raises(UpwellError, match="only 3 of the 30 days"):
        relate(path, "--until=2024-04-03")


def test_a_counts_file_keeps_small_counts_adds_repeated_rows_and_sums_to_each_total(tmp_path):
    text = counts_file(tmp_path, {"flood": STORM, "storm": peaks([4, 12, 22], base=1)}, missing=[2]).read_text()
    [pair] = relate("-", given=text + "2024-04-01,storm,1\n")
    assert (pair["timeline_b"][:3], pair["totals"][:3]) == ([2, 1, None], [5006, 5005, None])


@pytest.mark.parametrize(
    "row", ["2024-04-01,a,-1", "2024-04-01,a,many", "2024-04-01,a,1.5", "2024-04-01,,1", "soon,a,1"]
)
def test_a_bad_row_of_counts_is_an_error_with_its_line(row):
    with pytest.raises(UpwellError, match="line 3"):
        relate("-", given=f"day,term,count\n2024-04-01,a,1\n{row}\n")


@pytest.mark.parametrize("count", ["50.000", "50,000", "1.200"])
def test_a_count_that_could_be_thousands_or_a_decimal_is_refused(count):
    with pytest.raises(UpwellError, match=r"line 3.*digits only"):
        relate("-", given=f'day,term,count\n2024-04-01,a,50.0\n2024-04-01,b,"{count}"\n')


def test_counts_and_posts_do_not_mix(posts, tmp_path):
    with pytest.raises(UpwellError, match="only counts or only posts"):
        relate(posts, counts_file(tmp_path, {}))


def test_word_lists_apply_to_counts(tmp_path):
    path = counts_file(tmp_path, dict.fromkeys(["storm", "flood", "casino bonus", "Today"], STORM))
    (tmp_path / "blocked").write_text("casino")
    (tmp_path / "stopped").write_text("today")
    [pair] = relate(path, "--blocklist", tmp_path / "blocked", "--stopwords", tmp_path / "stopped")
    assert (pair["a"], pair["b"]) == ("flood", "storm")


@pytest.fixture
def odd_terms(tmp_path):
    return counts_file(tmp_path, {FORMULA: STORM, MARKUP: STORM, ARABIC: np.roll(STORM, 1)}, missing=[8])


def test_csv_keeps_arabic_and_starts_no_cell_as_a_formula(odd_terms):
    output = run("relate", odd_terms, "--format=csv").stdout_bytes
    assert output.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(output.decode("utf-8-sig"))))
    assert (f"'{FORMULA}", ARABIC, "1") in [(row["a"], row["b"], row["lag_days"]) for row in rows]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]


def test_the_table_has_sparklines_and_only_inert_text(odd_terms):
    table = run("relate", odd_terms).stdout
    assert f"▂▂▂▂▂█▂▂·▂▂▂▂█▂▂▂▂▂▂▂▂▂█▂▂▂▂▂▂  {ARABIC}" in table
    assert "leads by 1 day" in table
    assert all(line.isprintable() for line in table.splitlines())


def test_a_report_never_overwrites_an_input(odd_terms):
    with pytest.raises(click.UsageError, match=r"ends in \.html"):
        relate("--report", odd_terms, odd_terms)


def test_counts_without_a_column_name_it():
    with pytest.raises(UpwellError, match="no column term"):
        relate("-", given="day,count\n2024-04-01,1\n")
    with pytest.raises(UpwellError, match="only 1 of the 30 days"):  # Posts may have those columns too.
        relate("-", given="day,count,text\n2024-04-01,1,fog on the coast\n")


def test_an_empty_list_from_the_papers_formula_names_the_remedy(tmp_path):
    path = counts_file(tmp_path, {"storm": STORM, "flood": STORM * 9})
    assert "--min-similarity=-inf" in run("relate", path, "--scale=none").stderr
    assert relate(path, "--scale=none", "--min-similarity=-inf")
