"""Building blocks of the compiled loops: a stable hash, a lookup table, and strings as flat buffers."""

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

# These hashes are stored and decide routing, so they must never change.
HASH_SEED = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def kernel(function: Function) -> Function:
    """Compile once, keep the result on disk, and let other threads run meanwhile."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A helper of kernels that takes arrays: a real call would count references to each of them."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@kernel
def absorb(state: Any, unit: Any) -> Any:
    """Add one byte or character to a hash. Finish with `mix`."""
    return (state ^ np.uint64(unit)) * _FNV_PRIME


@kernel
def mix(first: Any, second: Any) -> Any:
    """A well-spread hash of an ordered pair."""
    value = np.uint64(first) * _ODD + np.uint64(second)
    value = (value ^ (value >> np.uint64(32))) * _ODD
    return value ^ (value >> np.uint64(29))


@kernel
def slot_of(key: Any, slots: int) -> Any:
    """Where to start looking in a table whose size is a power of two."""
    return (key >> np.uint64(24)) & np.uint64(slots - 1)


@kernel
def next_slot(slot: Any, slots: int) -> Any:
    return (slot + np.uint64(1)) & np.uint64(slots - 1)


@kernel
def slots_for(keys: int) -> int:
    """A table size that leaves at least half of the slots free."""
    slots = 16
    while slots < 2 * keys:
        slots *= 2
    return slots


@kernel
def longest_stretch(bounds: Array) -> int:
    """The largest step in `bounds`. NumPy's own functions would take seconds to compile."""
    longest = 0
    for row in range(1, len(bounds)):
        longest = max(longest, bounds[row] - bounds[row - 1])
    return longest


@kernel
def index_of(keys: Array) -> Array:
    """A table in which `find` looks up positions in `keys`. It is sparse, since most look-ups miss."""
    table = np.full(slots_for(min(16 * len(keys), len(keys) + 100_000)), -1, np.int32)
    for position, key in enumerate(keys):
        slot = slot_of(key, len(table))
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = next_slot(slot, len(table))
        table[slot] = position
    return table


@inline
def find(table: Array, keys: Array, key: Any) -> int:
    """The position of `key` in `keys`, or -1."""
    slot = slot_of(key, len(table))
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = next_slot(slot, len(table))
    return table[slot]


@inline
def add_if_new(table: Array, slots: int, key: Any) -> bool:
    """Put a key into the set held in `table[:slots]`, where 0 is a free slot."""
    slot = slot_of(key, slots)
    while table[slot] != 0 and table[slot] != key:
        slot = next_slot(slot, slots)
    new = table[slot] == 0
    table[slot] = key
    return new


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


@kernel
def hash_strings(data: Array, offsets: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        state = HASH_SEED
        for position in range(offsets[row], offsets[row + 1]):
            state = absorb(state, data[position])
        hashes[row] = mix(state, 0)
    return hashes
