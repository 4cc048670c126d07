"""How loops are compiled, and how columns get into and out of them."""

from upwell.compiled.columns import Array, aligned_zeros, buffers, frozen, strings, values
from upwell.compiled.kernels import inline, kernel, longest_stretch, loop, prefetch

__all__ = [
    "Array",
    "aligned_zeros",
    "buffers",
    "frozen",
    "inline",
    "kernel",
    "longest_stretch",
    "loop",
    "prefetch",
    "strings",
    "values",
]
