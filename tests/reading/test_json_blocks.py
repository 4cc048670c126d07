"""Reading many records at once gives what reading them one by one does."""

import json
import random
from itertools import pairwise

import pytest

from tests.support.odd_records import PLATFORMS, odd_records
from tests.support.post_files import gathered, json_lines, plain_post, read
from upwell.reading import json_documents, json_records, read_json_records, sources
from upwell.reading import json_lines as line_reader
from upwell.reading.json_cursor import Cursor
from upwell.settings.reading import Reading

MIXES = [*([name] for name in PLATFORMS), list(PLATFORMS)]
# Where the second and third lines are read together, they are as many sound objects as lines.
BAD_LINES = ["", "null", '{"text": "cut', '{"a": 1} {"b": 2}\n{"text":\n{"c": 3}}', "event: delete\ndata: 1", "{,}"]
WRAPPERS = {
    "array": lambda records: records,
    "listing": lambda records: {"query": "fog", "results": records, "next": None},
    "dated listing": lambda records: {"date": "2024-03-01", "message": "ok", "items": records},
    "under a key of its own": lambda records: {"video": {"title": "Fog"}, "page": {"remarks": records}},
    "chat": lambda records: {"name": "Coast", "type": "public_channel", "id": 5, "messages": records},
    "account": lambda records: {
        "chats": {"list": [{"type": "public_supergroup", "id": at, "messages": records[at::3]} for at in range(3)]}
    },
}


def one_by_one(tmp_path, monkeypatch, content):
    with monkeypatch.context() as patch:
        patch.setattr(line_reader, "_are_braced", lambda lines: False)
        patch.setattr(line_reader, "RECORDS_AT_ONCE", 1)
        patch.setattr(Cursor, "run", lambda *_: None)
        patch.setattr(json_records, "RECORDS_AT_ONCE", 1)
        return read(tmp_path, content)


def counted(monkeypatch, owner, name):
    """The results of a function that gives None where it leaves the work to another."""
    results, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: results.append(function(*arguments)) or results[-1])
    return results


@pytest.mark.parametrize("platforms", MIXES, ids="+".join)
def test_lines(tmp_path, monkeypatch, platforms):
    rng, ending = random.Random(f"{platforms}"), "\r\n" if len(platforms) > 1 else "\n"
    lines = [json.dumps(record) for record in [plain_post(0), *odd_records(rng, platforms, 500)]]
    for bad in BAD_LINES:
        lines.insert(rng.randrange(1, len(lines)), bad)
    content = "\n".join(lines).replace("\n", ending)
    expected = one_by_one(tmp_path, monkeypatch, content)

    monkeypatch.setattr(sources, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(line_reader, "RECORDS_AT_ONCE", 12)
    assert read(tmp_path, content) == expected
    assert len(expected.posts) > 100
    assert expected.rejected


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("indent", [None, 1])
def test_documents(tmp_path, monkeypatch, wrapper, indent):
    platforms = ["telegram"] * 3 + list(PLATFORMS)
    rng = random.Random(f"{platforms}{wrapper}{indent}")
    content = json.dumps(WRAPPERS[wrapper](odd_records(rng, platforms, 300)), indent=indent, ensure_ascii=False)
    if indent:
        content = content.replace('"id": 100,', '"id": oops,')
    content = content.encode(errors="backslashreplace")[:-30]
    monkeypatch.setattr(json_documents, "_LONGEST_RUN", 4_000)
    expected = one_by_one(tmp_path, monkeypatch, content)

    monkeypatch.setattr(sources, "BLOCK_BYTES", 9_000)
    monkeypatch.setattr(json_documents, "_SHORTEST_RUN", 500)
    monkeypatch.setattr(json_documents, "_PAUSE", 1)
    runs = counted(monkeypatch, Cursor, "run")
    result = read(tmp_path, content)
    for each in (result, expected):  # Reports on one line come in no set order.
        each.rejected.sort(key=lambda report: (report.line, report.detail, report.record))
    assert result == expected
    assert sum(len(run.values) for run in runs if run) > 100
    assert expected.rejected


FLAT_FIELDS = {"id": "7", "author": "ferry", "name": "Ferry", "lang": "en", "hidden": True, "visibility": "direct"}
FLAT_FIELDS |= {"full_text": "in full", "body": "a body", "title": "A title", "date": 1709294400, "time": "12:00"}
FLAT_FIELDS |= {"created_utc": 1709294400, "parent_id": "3", "post_id": "9", "subreddit": "sea", "tz": "+01:00"}
FLAT_FIELDS |= {"is_retweet": True, "action": "withdraw post", "chat": "5", "items": 2, "Text": "in capitals"}


@pytest.mark.parametrize("seed", [*range(20), 123])
def test_any_cutting_of_records_with_varying_keys_reads_as_single_records_do(monkeypatch, seed):
    rng = random.Random(seed)
    usual = rng.choice([{"created_at": "2024-03-01 12:00:00", "text": "fog"}, {"date": "2024-03-01", "content": "fog"}])
    fields = usual | dict(rng.sample(sorted(FLAT_FIELDS.items()), 3))
    fickle = rng.sample(sorted(fields), 2)
    records = []
    for _ in range(20):
        changes = {name: rng.choice([fields[name], fields[name], None, ...]) for name in fickle}
        records.append(json.dumps({name: value for name, value in (fields | changes).items() if value is not ...}))

    def in_blocks(starts):
        blocks = [[record.encode() for record in records[start:end]] for start, end in pairwise([*starts, 20])]
        result = gathered(read_json_records(block, Reading(), "topic") for block in blocks)
        return result.posts, [(fault.detail, fault.record) for fault in result.rejected], result.dropped

    expected = in_blocks(range(20))
    monkeypatch.setattr(line_reader, "COLUMNAR_BYTES", 0)
    for cuts in (0, 3, 9):
        assert in_blocks([0, *sorted(rng.sample(range(1, 20), cuts))]) == expected


def test_optional_fields_keep_a_block_with_arrow(tmp_path, monkeypatch):
    monkeypatch.setattr(line_reader, "COLUMNAR_BYTES", 0)
    monkeypatch.setattr(line_reader.JsonLines, "_decoded", None)
    result = read(tmp_path, json_lines(plain_post(1), plain_post(2, author="ferry", hidden=True)))
    assert (result.column("author"), result.column("hidden")) == ([None, "ferry"], [None, True])


def test_a_block_of_flat_lines_may_name_its_text_in_two_ways(tmp_path, monkeypatch):
    monkeypatch.setattr(line_reader, "COLUMNAR_BYTES", 0)
    for first in ({"date": 1709294400, "body": "first"}, plain_post(0, full_text="first")):
        assert read(tmp_path, json_lines(first, plain_post(1, text="second"))).column("text") == ["first", "second"]


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
def test_indented_objects_one_after_another(tmp_path, monkeypatch, gap):
    records = [plain_post(0), *odd_records(random.Random(gap), list(PLATFORMS), 400)]
    records.insert(200, {"posts": [plain_post(1), plain_post(2, created_at="never")]})
    written = [json.dumps(record, indent=2) for record in records if isinstance(record, dict)]
    written[100] = written[100].replace(":", " oops", 1)
    expected = one_by_one(tmp_path, monkeypatch, gap.join(written))

    monkeypatch.setattr(sources, "BLOCK_BYTES", 9_000)
    monkeypatch.setattr(json_documents, "_LONGEST_RUN", 4_000)
    runs = counted(monkeypatch, Cursor, "run")
    assert read(tmp_path, gap.join(written)) == expected
    assert sum(len(run.values) for run in runs if run) > 100
    assert expected.rejected


def test_a_document_cut_inside_a_character_gives_the_posts_before(tmp_path):
    content = json.dumps([plain_post(1), plain_post(2, text="日本")], ensure_ascii=False).encode()[:-4]
    result = read(tmp_path, content)
    assert (result.column("id"), result.lines) == (["1"], [1])
