"""The manual's code runs as it is written, and its links lead somewhere."""

import re
from pathlib import Path

import polars as pl
import pytest

from tests.support.commands import csv_rows
from tests.support.guides import Guide
from tests.support.programs import ROOT
from tests.support.term_posts import eventful_month

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def test_the_worked_analysis(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    eventful_month().write(Path("month.jsonl"))
    made = {}
    for _, code in FENCED.findall((ROOT / "docs/python.md").read_text(encoding="utf-8")):
        exec(code, made)
    assert len(made["summary"]) == len(made["alerts"]) > 2
    assert len(made["quoted"]) == 3
    assert made["strongest"]["window_start"] in made["timeline"]["window_start"]
    assert "terremoto" in {*made["pairs"]["a"], *made["pairs"]["b"]}
    assert [message["id"] for message in made["told"]] == made["messages"]["id"].to_list()


def test_the_guide_to_an_export(tmp_path):
    posts = pl.DataFrame(eventful_month().posts)
    posts.filter(pl.col("created_at") < "2024-04-26").write_csv(tmp_path / "posts.csv")
    posts.filter(pl.col("created_at") > "2024-04-24").write_csv(tmp_path / "next-week.csv")
    with Guide("export.md", tmp_path) as guide:
        assert "author from author" in guide.run("upwell convert").stderr
        assert "earthquake" in guide.run("--summary\n").stdout
        period = guide.run("--since").stdout
        assert "levee" in period
        assert "picket" not in period
        guide.run("> stories.csv")
        assert csv_rows((tmp_path / "stories.csv").read_text(encoding="utf-8"))[0]["rank"] == "1"
        assert "levee" in (tmp_path / "report.html").read_text(encoding="utf-8")
        guide.run("upwell detect")
        assert "levee" in (tmp_path / "keywords.csv").read_text(encoding="utf-8")
        assert "2024-04-07" in guide.run("upwell explain").stdout
        assert "terremoto" in guide.run("upwell relate").stdout
        assert guide.run("--state").stderr.count("Saved to") == 2


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert not [page for page in ROOT.glob("docs/**/*.md") if f"({page.relative_to(ROOT).as_posix()})" not in readme]
