"""Benchmark inputs, made from real posts and cached as JSON Lines.

Language tags are left out, so every post goes through language detection.
"""

import hashlib
import itertools
import os
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "upwell" / "benchmarks"
START = 1_704_067_200  # 2024-01-01
WINDOW = 300
PER_WINDOW = 20_000
RARE = 2  # A word seen this often or less stands for the tail of the vocabulary.


class Corpus:
    """Real posts, from JSON Lines files or folders of them. `pattern` keeps only the texts that match."""

    def __init__(self, paths: Sequence[str | Path], pattern: str = "") -> None:
        self.files = [
            file for path in map(Path, paths) for file in (sorted(path.glob("*.jsonl*")) if path.is_dir() else [path])
        ]
        if not self.files:
            raise FileNotFoundError(f"no JSON Lines file in {', '.join(map(str, paths))}")
        self.pattern = pattern

    def posts(self) -> pl.DataFrame:
        frames = []
        for file in self.files:
            with xopen(file, "rb") as lines:
                frames.append(pl.read_ndjson(lines.read(), schema={"text": pl.String, "author": pl.String}))
        return pl.concat(frames).filter(pl.col("text").str.contains(self.pattern))

    def real(self, share: float = 1.0) -> Path:
        """The posts as they are, in whole windows of `PER_WINDOW`. A share takes posts evenly from every window."""
        every = round(1 / share)

        def frames() -> Iterator[pl.DataFrame]:
            posts = self.posts()
            yield posts[: len(posts) // PER_WINDOW * PER_WINDOW or len(posts)].gather_every(every)

        return self._cached("real", frames, max(1, PER_WINDOW // every), WINDOW)

    def scaled(self, count: int, per_window: int = PER_WINDOW, window: int = WINDOW) -> Path:
        """`count` posts of which no two have the same text, with a vocabulary that keeps growing."""
        return self._cached(f"scaled-{count}", lambda: _distinct(_rounds(self.posts()), count), per_window, window)

    def _cached(self, name: str, frames: Callable[[], Iterable[pl.DataFrame]], per_window: int, window: int) -> Path:
        sources = [(str(file.resolve()), file.stat().st_size) for file in self.files]
        digest = hashlib.sha256(repr([sources, self.pattern]).encode()).hexdigest()[:8]
        path = CACHE / f"{name}-{per_window}-per-{window}s-{digest}.jsonl"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            partial, written = path.with_suffix(f".{os.getpid()}.partial"), 0
            with partial.open("wb") as file:
                for frame in frames():
                    number = pl.int_range(written, written + pl.len())
                    time = pl.from_epoch(START * 1000 + number * (window * 1000) // per_window, "ms")
                    frame.select(
                        (number + 10**18).cast(pl.String).alias("id"),
                        time.dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ").alias("created_at"),
                        "text",
                        "author",
                    ).write_ndjson(file)
                    written += len(frame)
            partial.rename(path)
        return path


def _rounds(posts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Endless variations. Each joins a post's first half to a neighbour's second, and respells the rare words."""
    posts = posts.unique("text", maintain_order=True)
    words = posts.select(pl.int_range(pl.len()).alias("post"), word=pl.col("text").str.split(" ")).explode("word")
    is_rare = (pl.len().over("word") <= RARE) & pl.col("word").str.contains(r"^[#@]?[A-Za-z0-9_]{4,}$")
    marked = (
        words.with_columns(word=pl.when(is_rare).then(pl.col("word") + "\0").otherwise("word"))
        .group_by("post", maintain_order=True)
        .agg(pl.col("word").str.join(" "))["word"]
    )
    # Halves meet at a space, or mid-text in a script that has none.
    middle = marked.str.len_chars() // 2
    cut = middle + marked.str.slice(middle).str.extract(r"^([!-~\x00]*)").str.len_chars()
    heads, tails = marked.str.head(cut), marked.str.slice(cut)
    for round in itertools.count(1):
        suffix = "".join(string.ascii_lowercase[int(digit)] for digit in str(round))
        texts = heads + tails.gather((np.arange(len(posts)) + round) % len(posts))
        authors = posts["author"] + suffix
        yield pl.DataFrame({"text": texts.str.replace_all("\0", suffix, literal=True), "author": authors})


def _distinct(frames: Iterable[pl.DataFrame], count: int) -> Iterator[pl.DataFrame]:
    seen = np.zeros(1, np.uint64)
    for frame in frames:
        hashes, rows = np.unique(frame["text"].hash().to_numpy(), return_index=True)
        is_new = seen.take(seen.searchsorted(hashes), mode="clip") != hashes
        if not is_new.any():
            raise ValueError("there are too few real posts to scale this far")
        seen = np.sort(np.concatenate([seen, hashes[is_new]]), kind="stable")
        frame = frame[np.sort(rows[is_new])[:count]]
        yield frame
        count -= len(frame)
        if not count:
            return


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 24), b""))
