"""How loops are compiled, and how columns get into and out of them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import polars as pl
import pyarrow as pa
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile once, keep the result on disk, and let other threads run meanwhile."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A helper of kernels that takes arrays: a real call would count references to each of them."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@kernel
def longest_stretch(bounds: Array) -> int:
    """The largest step in `bounds`. NumPy's own functions would take seconds to compile."""
    longest = 0
    for row in range(1, len(bounds)):
        longest = max(longest, bounds[row] - bounds[row - 1])
    return longest


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, word = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), [address, *map(word, (1, 3, 1))]
        )

    return numba.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)


def frozen(array: Array) -> Array:
    """A read-only view. Kernels are compiled again for each mix of writable and read-only arguments."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def values(column: pl.Series) -> Array:
    return frozen(column.to_numpy())


def buffers(strings: pl.Series) -> tuple[Array, Array]:
    """All the UTF-8 bytes, and where each string starts and the last one ends. A null is empty."""
    _, offsets, data = strings.fill_null("").rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).buffers()
    return frozen(np.frombuffer(data, np.uint8)), frozen(np.frombuffer(offsets, np.int64, len(strings) + 1))


def strings(data: Array, offsets: Array) -> pl.Series:
    """The reverse of `buffers`."""
    return pl.Series(pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)))
