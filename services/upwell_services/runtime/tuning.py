"""Fits the libraries to a process that makes and frees buffers of megabytes, in many threads."""

import ctypes
import gc
import os
import platform
import sys
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn, cast

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGE_WINDOW = 150_000  # Posts. After such a window, it pays to `return_free_memory`.
_HAS_GLIBC = platform.libc_ver()[0] == "glibc"

_VARIABLES = {
    "OPENBLAS_NUM_THREADS": "1",  # Upwell's own threads use the cores; idle BLAS threads would only slow the start.
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # One heap fewer to hold freed pages.
    "NUMPY_MADVISE_HUGEPAGE": "0",  # Loops ask for more room than they fill, and a huge page is cleared whole.
}


class _Unwanted:
    """Makes some modules fail to import. Numba and Arrow would load them if they could, slowly and for no use."""

    NAMES = "scipy", "pandas", "pyarrow._azurefs", "pyarrow._gcsfs", "pyarrow._hdfs", "pyarrow._s3fs"

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, cast(Any, self)) if name in self.NAMES else None

    def create_module(self, spec: ModuleSpec) -> NoReturn:
        raise ModuleNotFoundError(f"Upwell's commands do not load {spec.name}", name=spec.name)

    exec_module = create_module


def tune() -> None:
    """Call this before the libraries are imported."""
    for name, value in _VARIABLES.items():
        os.environ.setdefault(name, value)
    sys.meta_path.insert(0, _Unwanted())
    collect_garbage_seldom()
    _reuse_buffers()


def use_one_polars_thread() -> None:
    """Call this before Polars computes anything."""
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    if polars := sys.modules.get("polars"):
        polars.Config.reload_env_vars()


def give_way() -> None:
    """For a process that only builds a backlog: the others on its machine, which work it off, get the cores first."""
    if hasattr(os, "nice"):
        os.nice(5)


def collect_garbage_seldom() -> None:
    """Importing makes many objects and no garbage, and the work itself makes few objects."""
    gc.set_threshold(50_000)


def return_free_memory() -> None:
    """For after work whose buffers were too large to come from the heap, and so cannot reuse what is free in it."""
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def _reuse_buffers() -> None:
    """Left alone, glibc keeps a heap for each thread, and often returns pages only to fault them in again."""
    if _HAS_GLIBC:
        for option, value in {M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 128 << 20, M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)
