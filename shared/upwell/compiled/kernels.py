"""The decorators that compile a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from upwell.compiled.cache import cached
from upwell.compiled.columns import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile once, keep the result on disk, and let other threads run meanwhile."""
    return _compiled(function, _nrt=True)


def loop(function: Function) -> Function:
    """A kernel that makes no array. It is faster, since it need not count its references to the arrays it is given."""
    return _compiled(function, _nrt=False)


def inline(function: Function) -> Function:
    """A helper that becomes part of each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def _compiled(function: Function, **options: Any) -> Function:
    return cast(Function, cached(function, nogil=True, error_model="numpy", **options))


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
