import bz2
import gzip
import json
import zlib

import pytest
from xopen import xopen

from tests.support.post_files import gathered, json_lines, plain_post, read, written
from upwell.model.errors import UpwellError
from upwell.reading import json_cursor, json_documents, lines, read_files, read_json_records, sources
from upwell.reading import json_lines as line_reader
from upwell.settings.reading import Reading

POSTS = [plain_post(number, text=f"café {number} [}}") for number in range(30)]
TEXTS = [post["text"] for post in POSTS]
FAULTS = [
    b'{"text": "cut',
    b"null",
    b"[1]",
    b"words",
    b'{"created_at": "2024-03-01T00:00:00Z"}',
    b'{"created_at": "2024-03-01T00:00:00Z", "text": {"a": 1}}',
    b'{"created_at": "2024-03-01T00:00:00Z", "text": "\xff"}',
    b'{"created_at": "soon", "text": "a"}',
    b'{"created_at": "2024-03-01T00:00:00Z", "text": "%b"}' % (b"a" * 100_001),
    b'{"data": [{"text": "a"}], "includes": 4}',
    b'{"text": ' + b"[" * 50_000 + b"1",
]


@pytest.mark.parametrize("fault", FAULTS, ids=range(len(FAULTS)))
@pytest.mark.parametrize("line", [1, 12, 31])
def test_a_faulty_line_is_skipped_and_reported(tmp_path, monkeypatch, fault, line):
    monkeypatch.setattr(line_reader, "COLUMNAR_BYTES", 0)
    lines = json_lines(*POSTS).encode().splitlines()
    lines.insert(line - 1, fault)
    result = read(tmp_path, b"\n".join(lines))
    assert (result.column("text"), result.lines) == (TEXTS, [line])
    assert result.rejected[0].record.startswith(fault[:8].decode())


def test_columnar_and_record_parsing_agree(tmp_path, monkeypatch):
    extras = [{}, {}, {}, {"author": "ferry"}, {"text": " "}, {"lang": ""}, {"created_at": "x"}, {}, {}, {"id": 10**20}]
    content = json_lines(*(plain_post(number, **extras[number // 5 % 10]) for number in range(200))) + "\n\nnull\n"
    expected = read(tmp_path, content)
    monkeypatch.setattr(line_reader, "COLUMNAR_BYTES", 0)
    monkeypatch.setattr(sources, "BLOCK_BYTES", 700)
    assert read(tmp_path, content) == expected
    assert str(10**20) in expected.column("id")


def test_what_python_writes_is_read(tmp_path):
    result = read(tmp_path, json.dumps(plain_post(1, text="half \ud83d", author=float("nan"))))
    assert (result.column("text"), result.column("author")) == (["half \ufffd"], [None])


@pytest.mark.parametrize("block_bytes", [64, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(POSTS),
        json.dumps(POSTS, indent=2, ensure_ascii=False),
        json.dumps({"query": 12345, "posts": POSTS}, indent=2),
        "[\n" + ",\n".join(map(json.dumps, POSTS)) + "\n]",
        "\n".join(json.dumps(post, indent=2) for post in POSTS),
        "\ufeff" + json_lines(*POSTS).replace("\n", "\r\n\r\n"),
    ],
    ids=["array", "indented", "wrapped", "array of lines", "one after another", "windows"],
)
def test_layouts_of_json(tmp_path, monkeypatch, content, block_bytes):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes * 2)
    result = read(tmp_path, content)
    assert (result.column("text"), result.rejected) == (TEXTS, [])


def test_a_damaged_document_loses_only_the_damaged_records(tmp_path):
    result = read(tmp_path, json.dumps(POSTS, indent=2).replace('"id": "1"', '"id": oops')[:-20])
    assert (result.column("text"), result.lines) == (TEXTS[:1] + TEXTS[2:-1], [7, 147])


def test_damage_that_cannot_be_stepped_over_is_an_error(tmp_path):
    with pytest.raises(UpwellError, match="the rest cannot be read"):
        read(tmp_path, json.dumps(POSTS).replace('"id": "1"', '"id": oops'))


def test_blocks_read_ahead_are_given_before_a_later_error(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 20_000)
    content = json.dumps([plain_post(number) for number in range(600)]).replace('"id": "598"', '"id": oops')
    batches = read_files([written(tmp_path, content)], Reading())
    assert next(batches).posts["id"][0] == "0"
    with pytest.raises(UpwellError, match="the rest cannot be read"):
        list(batches)


@pytest.mark.parametrize("indent", [None, 1])
def test_an_oversized_record_is_stepped_over(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 300)
    for module in (lines, json_cursor):
        monkeypatch.setattr(module, "RECORD_BYTES", 1000)
    monkeypatch.setattr(json_documents, "_LONGEST_RUN", 500)
    posts = [POSTS[0], plain_post(9, text="a" * 5000), POSTS[1]]
    result = read(tmp_path, json.dumps(posts, indent=1) if indent else json_lines(*posts))
    assert (result.column("text"), result.lines) == (TEXTS[:2], [7 if indent else 2])


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compression_is_told_by_content(tmp_path, ending):
    with xopen(tmp_path / f"posts.{ending}", "wb", threads=0) as file:
        file.write(json_lines(*POSTS).encode())
    assert read(tmp_path, (tmp_path / f"posts.{ending}").read_bytes()).column("text") == TEXTS


def test_a_cut_off_archive_gives_what_it_has(tmp_path):
    packed = gzip.compress(json_lines(*map(plain_post, range(9000))).encode())
    cut = packed[: len(packed) * 3 // 4]
    result = read(tmp_path, cut)
    assert len(result.posts) == zlib.decompressobj(31).decompress(cut).count(b"}")
    assert "cut off" in result.rejected[-1].detail


def test_flags_name_nested_fields(tmp_path):
    record = {"data": {"words": "hello", "by": ["ferry"]}, "seen": 1709294400}
    result = read(tmp_path, json_lines(record), text_field="data.words", time_field="seen", author_field="data.by.0")
    assert (result.column("text"), result.column("author")) == (["hello"], ["ferry"])


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("", {}, "no posts"),
        ('{"words": "a", "date": 1709294400}', {}, r"--text-field \(likely: words\)"),
        ('{"body": "a", "message": "b", "date": 1709294400}', {}, "body or message.*--text-field"),
        (json_lines(*POSTS), {"time_field": "when"}, "--time-field when is not"),
        (json_lines(*POSTS), {"author_field": "who"}, "--author-field who"),
        (json_lines(*POSTS).encode("utf-16"), {}, "--encoding utf-16"),
        (json_lines(*POSTS).encode("cp1252"), {}, "--encoding"),
        (bz2.compress(b"a")[:12] + b"x" * 50, {}, "cannot be read"),
        (b"PK\x03\x04", {}, "damaged or cut off"),
        (b"PAR1 broken", {}, "Parquet"),
        (bytes(range(256)), {}, "not text"),
    ],
    ids=range(11),
)
def test_an_unreadable_file_is_one_error_with_the_cause(tmp_path, content, settings, cause):
    with pytest.raises(UpwellError, match=cause):
        read(tmp_path, content, **settings)


def test_a_missing_file_fails_before_any_is_read(tmp_path):
    with pytest.raises(UpwellError, match="gone: no such file"):
        read_files([written(tmp_path, json_lines(*POSTS)), str(tmp_path / "gone")], Reading())


def test_records_may_span_lines_or_be_none():
    records = [json.dumps(POSTS[0], indent=1).encode(), b"", b"{"]
    result = gathered([read_json_records(records, Reading(), "topic")])
    assert (result.column("text"), result.lines) == (TEXTS[:1], [3])
    assert read_json_records([], Reading(), "topic").posts.is_empty()
