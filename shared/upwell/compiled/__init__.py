"""How loops are compiled, and how columns get into and out of them."""

from upwell.compiled.columns import Array, buffers, frozen, strings, values, zeroed_table
from upwell.compiled.kernels import inline, kernel, longest_stretch, loop, prefetch

__all__ = [
    "Array",
    "buffers",
    "frozen",
    "inline",
    "kernel",
    "longest_stretch",
    "loop",
    "prefetch",
    "strings",
    "values",
    "zeroed_table",
]
