"""From posts to whole terms, kinds, groups, decisions and TBX."""

import csv
import io
import json

import pytest
from translate.storage.tbx import tbxfile

from tests.support.in_process import run
from tests.support.term_posts import Month, eventful_month, some
from upwell.model.errors import UpwellError
from upwell.relations.forms import shared_form, written


def relate(*arguments):
    return [json.loads(line) for line in run("relate", *arguments, "--format=jsonl").stdout.splitlines()]


def by_terms(pairs):
    return {frozenset((pair["a"], pair["b"])): pair for pair in pairs}


def find(pairs, a, b):
    return by_terms(pairs).get(frozenset((a, b)))


def terms_of(pairs):
    return {pair[side] for pair in pairs for side in "ab"}


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    return eventful_month().write(tmp_path_factory.mktemp("month") / "posts.jsonl")


@pytest.fixture(scope="module")
def pairs(posts):
    return relate(posts, "--quote")


def test_terms_are_whole_and_can_be_asked_for(pairs, posts):
    assert {"State of the Realm", "Elmwick River"} <= terms_of(pairs)
    assert not {"State", "Realm", "Elmwick", "River"} & terms_of(pairs)
    assert find(relate(posts, "--term", "state of the REALM"), "#SOTR", "State of the Realm")
    assert "River" not in terms_of(relate(posts, "--term", "Elmwick"))


@pytest.mark.parametrize(
    ("a", "b", "kind", "form"),
    [
        ("#StateOfTheRealm", "State of the Realm", "same concept", "tag"),
        ("#SOTR", "State of the Realm", "same concept", "acronym"),
        ("earthquake", "terremoto", "same concept", "translation"),
        ("wildcat", "strike", "collocation", None),
        ("levee", "sandbags", "same event", None),
        ("levee", "podium", None, None),
    ],
)
def test_each_pair_has_its_kind(pairs, a, b, kind, form):
    assert [find(pairs, a, b)[field] for field in ("kind", "form")] == [kind, form]


def test_subjects_that_share_a_day_are_apart_and_their_pairs_rank_last(pairs):
    speech, flood, both = (
        find(pairs, "applause", "podium"),
        find(pairs, "levee", "sandbags"),
        find(pairs, "levee", "podium"),
    )
    assert None not in {speech["group"], flood["group"]} and speech["group"] != flood["group"]
    assert find(pairs, "#SOTR", "State of the Realm")["group"] == speech["group"]
    assert both["similarity"] > 0.9 and both["group"] is None
    assert both["rank"] > max(pair["rank"] for pair in pairs if pair["kind"])


def test_evidence_is_counted_in_the_posts_and_shown_by_one(pairs, posts):
    texts = [json.loads(line)["text"] for line in posts.read_text().splitlines()]
    pair = find(pairs, "levee", "sandbags")
    assert pair["evidence"]["shared"] == sum("levee" in text and "sandbags" in text for text in texts)
    [example] = pair["examples"]
    assert example["text"] in texts and "levee" in example["text"] and "sandbags" in example["text"]
    del example["text"]
    assert find(relate(posts), "levee", "sandbags")["examples"] == [example]


def test_templates_copies_bots_and_one_busy_author_make_no_pair(tmp_path):
    month = Month(everyday_posts=120)
    month.add([4, 12, 22], 30, lambda rng: some(rng, "levee", "sandbags", chance=0.8))
    month.add([2, 9, 25], 40, lambda rng: ["horoscope", "zodiac"], bot=True)
    month.add([5, 14, 20], 40, lambda rng: ["chemtrails", "coverup"], author="crank")
    for day in (7, 17, 27):
        for slot in range(20):  # Over an hour apart.
            ticker = "".join(month.rng.choices("BCDFGHJKL", k=4))
            text = f"Analysts reiterate outperform rating on ${ticker} shares with a quarterly dividend of {slot} cents"
            month.post(day + slot / 20, text)
            month.post(day + slot / 20, "Claim your free voucher before midnight, lucky winners")
    assert terms_of(relate(month.write(tmp_path / "posts.jsonl"))) == {"levee", "sandbags"}


def test_no_example_is_hidden_blocked_or_withdrawn(tmp_path):
    month = Month()
    month.add([4], 15, lambda rng: ["levee", "sandbags"], hidden=True)
    month.add([4], 15, lambda rng: ["levee", "sandbags", "casino"])
    month.add([4], 15, lambda rng: ["levee", "sandbags"])
    for post in month.posts[-15:]:
        month.post(20 if int(post["id"][1:]) % 2 else 40, "", id=post["id"], action="withdraw post")
    (tmp_path / "blocked").write_text("casino")
    [pair] = relate(month.write(tmp_path / "posts.jsonl"), "--quote", "--blocklist", tmp_path / "blocked")
    assert pair["evidence"]["shared"] == 45
    assert not [post for post in pair["examples"] if "text" in post]


@pytest.mark.parametrize(
    ("a", "b", "form"),
    [
        ("#Flood2024", "flood", "tag"),
        ("#سوق_عكاظ", "سوق عكاظ", "tag"),
        ("@RepDoe", "Jane Doe", "account"),
        ("EV", "electric vehicle", "acronym"),
        ("$MSFT", "Microsoft", "abbreviation"),
        ("health care", "healthcare", "spelling"),
        ("policy", "policies", "inflection"),
        ("Russia", "Russian", None),
        ("million", "billion", None),
        ("NATO", "nation", None),
        ("@HouseGreens", "Senate Greens", None),
        ("🌊", "🔥", None),
    ],
)
def test_forms(a, b, form):
    assert shared_form(written(a), written(b)) == shared_form(written(b), written(a)) == form


def rows_of(*arguments):
    output = run("relate", *arguments, "--format=csv").stdout_bytes.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(output)))


def saved(rows, path, delimiter=","):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="module")
def decisions(posts, tmp_path_factory):
    rows = rows_of(posts)
    find(rows, "#SOTR", "State of the Realm")["decision"] = "accept"
    find(rows, "#StateOfTheRealm", "State of the Realm")["decision"] = "Accept "
    find(rows, "earthquake", "terremoto")["decision"] = "accept"
    find(rows, "applause", "podium")["decision"] = "reject"
    find(rows, "levee", "sandbags")["kind"] = "collocation"
    rows.append({"a": "'@harbour", "b": "<port> & quay", "decision": "accept", "kind": "same event"})
    return saved(rows, tmp_path_factory.mktemp("edited") / "pairs.csv", delimiter=";")


def test_decisions_apply_and_survive_a_run_that_finds_other_pairs(posts, decisions, tmp_path):
    def verdicts(rows):
        return {terms: (row["decision"], row["kind"]) for terms, row in by_terms(rows).items() if row["decision"]}

    pairs, first = relate(posts, "--decisions", decisions), rows_of(posts, "--decisions", decisions)
    assert find(pairs, "applause", "podium") is None
    assert [find(pairs, "levee", "sandbags")[field] for field in ("kind", "decision")] == ["collocation", "accept"]
    later = rows_of(posts, "--days=15", "--decisions", saved(first, tmp_path / "first.csv"))
    assert find(later, "levee", "sandbags")["similarity"] == ""
    again = rows_of(posts, "--decisions", saved(later, tmp_path / "later.csv"))
    assert len(verdicts(first)) == 6 and verdicts(first) == verdicts(later) == verdicts(again)


def test_a_decision_holds_for_either_order_and_any_case(posts, tmp_path):
    (tmp_path / "own.csv").write_text("a,b,decision\nSANDBAGS,Levee,reject\n")
    assert find(relate(posts, "--decisions", tmp_path / "own.csv"), "levee", "sandbags") is None


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a,b,decision\nx,y,perhaps\n", "line 2: the decision 'perhaps'"),
        ("a,b,decision,kind\nx,y,accept,synonym\n", "line 2: the kind 'synonym'"),
        ("a,b,decision\nx,y,accept\ny,x,reject\n", "line 3: an earlier row"),
        ("a,b,decision\nx,,accept\n", "line 2: a decision needs both"),
        ("one,two\nx,y\n", "needs the columns"),
    ],
)
def test_a_faulty_decision_is_an_error(posts, tmp_path, text, error):
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(UpwellError, match=error):
        relate(posts, "--decisions", tmp_path / "own.csv")


def test_an_independent_reader_finds_the_accepted_entries_in_the_tbx(posts, decisions):
    base = tbxfile.parsestring(run("relate", posts, "--decisions", decisions, "--format=tbx").stdout_bytes)
    entries = {frozenset(term.text for term in unit.xmlelement.iter("term")): unit for unit in base.units}
    speech = frozenset(["#SOTR", "#StateOfTheRealm", "State of the Realm"])
    alone = [frozenset([term]) for term in ("levee", "sandbags", "@harbour", "<port> & quay")]
    assert entries.keys() == {speech, frozenset(["earthquake", "terremoto"]), *alone}
    quake = entries[frozenset(["earthquake", "terremoto"])]
    assert (quake.gettarget("en"), quake.gettarget("es")) == ("earthquake", "terremoto")
    assert entries[alone[0]].xmlelement.find("ref").get("target") == entries[alone[1]].getid()
