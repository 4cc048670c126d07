"""Polars columns as the arrays that compiled loops take, and back."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]


def frozen(array: Array) -> Array:
    """A read-only view. Kernels are compiled again for each mix of writable and read-only arguments."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def aligned_zeros(size: int, row: np.dtype) -> Array:
    """Rows that begin on a line of the processor's cache, so that reading one loads no more lines than it must."""
    room = np.zeros(size * row.itemsize + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][: size * row.itemsize].view(row)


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
