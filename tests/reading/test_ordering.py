import random
import tempfile
import time

import pytest

from tests.support.post_files import gathered, json_lines, plain_post, written
from upwell.model.errors import UpwellError
from upwell.reading import ordering, read_in_order, sorting, sources
from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell.stages import streaming


def reference(posts):
    kept, seen = [], set()
    for post in sorted(posts, key=lambda post: (post["created_at"], post["id"] or "", post["text"], post["author"])):
        is_round = post["created_at"].endswith(("00:00Z", "15:00Z", "30:00Z", "45:00Z"))
        same = post["id"], post["created_at"], post["text" if is_round else "author"]
        same = same if len(post["id"] or "") < 10 else post["id"]
        if post["id"] is None or same not in seen:
            kept.append(post)
            seen.add(same)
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
            id=chance.choice([None, str(chance.randrange(40)), str(10**18 + chance.randrange(1, 200))]),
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


@pytest.mark.parametrize(
    ("id", "one", "other", "posts"),
    [
        ("1", "12:00:05Z,ada,fog", "12:00:06Z,ada,fog", 2),
        ("post_1", "12:00:05Z,ada,fog", "12:00:05Z,bo,rain", 2),
        ("1", "12:00:05Z,,fog", "12:00:05Z,,rain", 2),
        ("1", "00:00+05:45,ada,fog", "00:00+05:45,ada,rain", 2),
        ("1763512345678900000", "12:00:05Z,ada,fog", "12:00:05Z,bo,rain", 2),
        ("NULL", "12:00:05Z,ada,fog", "12:00:06Z,bo,rain", 2),
        ("1", "12:00:05Z,ada,fog", "12:00:05Z,ada,fog (edited)", 1),
        ("1", "00:00Z,,fog", "00:00Z,,fog", 1),
        ("1763512345678901234", "12:00:05Z,ada,fog", "12:00Z,12,fog (edited)", 1),
    ],
)
def test_a_repeat_is_the_same_post_and_not_only_the_same_id(tmp_path, id, one, other, posts):
    files = (f"id,time,author,text\n{id},2024-03-01 {row}\n" for row in (one, other))
    paths = [written(tmp_path, content, str(number)) for number, content in enumerate(files)]
    result = gathered(read_in_order(paths, Reading()))
    assert (len(result.posts), result.dropped["repeat"]) == (posts, 2 - posts)


def test_the_text_that_is_held_ahead_of_a_slow_stage_is_bounded_in_bytes(tmp_path, monkeypatch):
    window_bytes, taken = 100_000, []
    monkeypatch.setattr(ordering, "BATCH_TEXT_BYTES", window_bytes)
    monkeypatch.setattr(streaming, "TEXT_BYTES_AHEAD", window_bytes)
    posts = [plain_post(60 * number, text="word " * 4000, lang="en") for number in range(200)]

    def batches():
        for batch in read_in_order([written(tmp_path, json_lines(*posts))], Reading()):
            taken.append(batch.posts["text"].estimated_size())
            yield batch

    spans = streaming.tokenised_spans(batches(), Filtering(), WordLists(), 300)
    next(spans)
    time.sleep(0.3)
    held = sum(taken)
    assert list(spans)
    assert held <= 8 * window_bytes
