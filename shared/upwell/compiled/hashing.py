"""A stable hash, and tables of hashes, for compiled loops."""

from typing import Any

import numpy as np

from upwell.compiled import Array, inline, kernel

# These hashes are stored and decide routing, so they must never change.
HASH_SEED = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FNV_INVERSE, _ODD_INVERSE = (np.uint64(pow(int(factor), -1, 2**64)) for factor in (_FNV_PRIME, _ODD))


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


@inline
def without_last(key: Any, unit: Any) -> Any:
    """The finished hash of the same text without its last `unit`. Every step of `absorb` and `mix` can be undone."""
    value = (key ^ (key >> np.uint64(29)) ^ (key >> np.uint64(58))) * _ODD_INVERSE
    state = (value ^ (value >> np.uint64(32))) * _ODD_INVERSE
    return mix((state * _FNV_INVERSE) ^ np.uint64(unit), 0)


@kernel
def slot_of(key: Any, slots: int) -> Any:
    """Where to start looking in a table whose size is a power of two."""
    return (key >> np.uint64(24)) & np.uint64(slots - 1)


@kernel
def next_slot(slot: Any, slots: int) -> Any:
    """The slot to try after `slot`, going round at the table's end."""
    return (slot + np.uint64(1)) & np.uint64(slots - 1)


@kernel
def slots_for(keys: int) -> int:
    """A table size that leaves at least half of the slots free."""
    slots = 16
    while slots < 2 * keys:
        slots *= 2
    return slots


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
    """The position of `key` in `keys`, or -1. `table` is `index_of(keys)`."""
    slot = slot_of(key, len(table))
    # One branch in place of two: whether a key is there is a coin toss, but that another has its slot is rare.
    while len(keys) and (table[slot] >= 0) & (keys[np.uint64(max(table[slot], 0))] != key):
        slot = next_slot(slot, len(table))
    return table[slot]


@inline
def add_if_new(table: Array, slots: int, key: Any) -> bool:
    """Put a key into the set held in `table[:slots]`, where 0 is a free slot. Returns whether it was new."""
    slot = slot_of(key, slots)
    while table[slot] != 0 and table[slot] != key:
        slot = next_slot(slot, slots)
    new = table[slot] == 0
    table[slot] = key
    return new


@kernel
def hash_strings(data: Array, offsets: Array) -> Array:
    """The hash of each string `data[offsets[s]:offsets[s + 1]]`."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        state = HASH_SEED
        for position in range(offsets[row], offsets[row + 1]):
            state = absorb(state, data[position])
        hashes[row] = mix(state, 0)
    return hashes
