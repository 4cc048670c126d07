"""The history of keyword counts: for each window, blocks that each hold a range of keys as a small Parquet file."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from upwell.compiled import Array
from upwell.text.keywords import LANGUAGE_BITS

BLOCK_ROWS = 32_768  # Fits in one Kafka record.
_LANGUAGE_WIDTH = int(LANGUAGE_BITS).bit_length()
# With these, a keyword takes about a third of the bytes of its four numbers.
_ENCODINGS = {
    "key": "DELTA_BINARY_PACKED",
    "voices": "DELTA_BINARY_PACKED",
    "expected": "BYTE_STREAM_SPLIT",
    "score": "BYTE_STREAM_SPLIT",
}


class BlockLabel(msgspec.Struct, frozen=True, order=True, forbid_unknown_fields=True):
    """Says what a block holds, so that a reader can pass over it unopened. A replay gives the same labels."""

    shard: int
    window: int
    lowest: int  # Its first and last key, or 0 if it has no keywords.
    highest: int


class Count(msgspec.Struct, frozen=True):
    """A keyword in one window. The expected count is None where there was no past to go by."""

    voices: int
    expected: float | None
    score: float


def blocks_of(shard: int, window: int, rows: Array) -> Iterator[tuple[BlockLabel, bytes]]:
    """Takes a window's `SCORED` rows, sorted by entry. A window with none still gets a block, which says so."""
    for start in range(0, max(len(rows), 1), BLOCK_ROWS):
        own = rows[start : start + BLOCK_ROWS]
        keys = own["entry"] & ~LANGUAGE_BITS
        columns = {
            "key": (keys >> _LANGUAGE_WIDTH).astype(np.int64),
            "voices": own["count"].astype(np.int32),
            "expected": _rough(own["expected"]),
            "score": _rough(own["score"]),
        }
        sink = pa.BufferOutputStream()
        plain = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
        pq.write_table(pa.table(columns), sink, compression="zstd", column_encoding=_ENCODINGS, **plain)
        bounds = (int(keys[0]), int(keys[-1])) if len(keys) else (0, 0)
        yield BlockLabel(shard, window, *bounds), sink.getvalue().to_pybytes()


def counts_in(label: BlockLabel, block: bytes, keys: Sequence[int]) -> list[Count]:
    """The counts of those of these keywords that the block holds. Raises ValueError if it is damaged."""
    if not (wanted := [key >> _LANGUAGE_WIDTH for key in keys if label.lowest <= key <= label.highest]):
        return []
    try:
        table = pq.ParquetFile(pa.BufferReader(block)).read(use_threads=False)
        rows = np.flatnonzero(np.isin(table["key"].to_numpy(), wanted))
        columns = [table[name].to_numpy()[rows].tolist() for name in ("voices", "expected", "score")]
    except (OSError, KeyError) as error:
        raise ValueError(f"not a block of the history: {error}") from None
    return [
        Count(voices, None if np.isnan(expected) else float(f"{expected:.3g}"), float(f"{score:.3g}"))
        for voices, expected, score in zip(*columns, strict=True)
    ]


def _rough(numbers: Array) -> Array:
    """Rounded to eleven binary digits, which is over three decimal ones. The zeros that are left compress well."""
    fractions, exponents = np.frexp(numbers)
    return np.ldexp(np.round(fractions * 2048) / 2048, exponents).astype(np.float32)
