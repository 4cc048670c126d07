import random
import tempfile

import pytest

from tests.support.post_files import gathered, json_lines, plain_post, written
from upwell.model.errors import UpwellError
from upwell.reading import ordering, read_in_order, sorting, sources
from upwell.settings.reading import Reading


def reference(posts):
    kept, seen = [], set()
    for post in sorted(posts, key=lambda post: (post["created_at"], post["id"] or "", post["text"], post["author"])):
        if post["id"] is None or post["id"] not in seen:
            kept.append(post)
            seen.add(post["id"])
    return kept


@pytest.mark.parametrize("run_bytes", [20_000, sorting.RUN_BYTES], ids=["spilled", "in memory"])
@pytest.mark.parametrize(("seed", "seconds"), [(1, 1), (2, 40), (3, 5000)])
def test_any_arrangement_reads_like_one_clean_file(tmp_path, monkeypatch, run_bytes, seed, seconds):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(sorting, "RUN_BYTES", run_bytes)
    monkeypatch.setattr(sorting, "_PAGES_A_RUN", 8)
    monkeypatch.setattr(sorting, "_LEAST_MERGED_BYTES", 5000)
    monkeypatch.setattr(ordering, "BATCH_POSTS", 100)
    chance = random.Random(seed)
    posts = [
        plain_post(
            chance.randrange(seconds),
            id=chance.choice([None, str(chance.randrange(400)), str(chance.randrange(400))]),
            text=chance.choice("abé"),
            author=chance.choice("xy"),
            lang=None,
            url=None,
        )
        for _ in range(800)
    ]
    expected = reference(posts)
    by_time = sorted(posts, key=lambda post: post["created_at"])
    for parts in ([posts], [by_time], [by_time[::-1]], [posts[500:], [], posts[:500]]):
        paths = [written(tmp_path, json_lines(*part), str(number)) for number, part in enumerate(parts)]
        batches = list(read_in_order(paths, Reading()))
        result = gathered(batches)
        assert result.posts == expected
        assert result.dropped == {"repeat": len(posts) - len(expected)}
        assert {len(batch.posts) for batch in batches[1:-1]} == {100}


def test_a_sorted_file_with_sparse_fields_comes_back_from_disk_in_growing_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(sorting, "RUN_BYTES", 20_000)
    monkeypatch.setattr(sorting, "_LEAST_MERGED_BYTES", 5000)
    monkeypatch.setattr(ordering, "BATCH_POSTS", 100)
    posts = [plain_post(number, author="x" if number % 97 == 0 else None, lang=None, url=None) for number in range(950)]
    batches = list(read_in_order([written(tmp_path, json_lines(*posts))], Reading(), growth=3))
    assert gathered(batches).posts == posts
    assert [len(batch.posts) for batch in batches] == [0, 100, 200, 300, 300, 50]


def test_a_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "RUN_BYTES", 100)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(UpwellError, match=r"cannot sort in .*gone.*TMPDIR"):
        list(read_in_order([written(tmp_path, json_lines(*map(plain_post, range(9))))], Reading()))


@pytest.mark.parametrize(
    "changes", [({"id": "2"}, {"id": "1"}), ({"id": "1"}, {"id": None}), ({"id": None, "text": "z"}, {"id": None})]
)
def test_posts_of_one_time_are_sorted_even_in_a_file_sorted_by_time(tmp_path, changes):
    posts = [plain_post(0), *(plain_post(5, **change) for change in changes)]
    result = gathered(read_in_order([written(tmp_path, json_lines(*posts))], Reading()))
    assert [(post["id"], post["text"]) for post in result.posts] == [
        (posts[at]["id"], posts[at]["text"]) for at in (0, 2, 1)
    ]


@pytest.mark.parametrize("run_bytes", [50_000, sorting.RUN_BYTES], ids=["spilled", "in memory"])
def test_long_posts_end_a_batch_sooner_however_they_were_read(tmp_path, monkeypatch, run_bytes):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(sorting, "RUN_BYTES", run_bytes)
    monkeypatch.setattr(sorting, "_LEAST_MERGED_BYTES", 5000)
    monkeypatch.setattr(ordering, "BATCH_TEXT_BYTES", 30_000)
    posts = [plain_post(number, text="é" * 500) for number in range(200)]
    batches = read_in_order([written(tmp_path, json_lines(*posts[::-1]))], Reading())
    assert [len(batch.posts) for batch in batches if len(batch.posts)] == [30] * 6 + [20]
