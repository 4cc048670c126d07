"""Polars columns as the arrays that compiled loops take, and back."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def frozen(array: Array) -> Array:
    """A read-only view. Kernels are compiled again for each mix of writable and read-only arguments."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def zeroed_table(size: int, row: DTypeLike) -> Array:
    """For a large table that is read at random. Its rows begin on lines of the cache, and it asks for huge pages."""
    pages = mmap.mmap(-1, size * np.dtype(row).itemsize, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # Only Linux has them, and not every build.
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, row)


def values(column: pl.Series) -> Array:
    return frozen(column.to_numpy())


def buffers(strings: pl.Series) -> tuple[Array, Array]:
    """All the UTF-8 bytes, and where each string starts and the last one ends. A null is empty."""
    filled = strings.fill_null("") if strings.has_nulls() else strings  # Even a needless call costs 0.1 ms.
    _, offsets, data = filled.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
    return frozen(np.frombuffer(data, np.uint8)), frozen(np.frombuffer(offsets, np.int64, len(strings) + 1))


def strings(data: Array, offsets: Array) -> pl.Series:
    """The reverse of `buffers`."""
    return pl.Series(pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)))
