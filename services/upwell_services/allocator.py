"""Tunes glibc's allocator for a process that makes and frees buffers of megabytes, in many threads."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def reuse_buffers() -> None:
    """Left alone, it keeps a heap for each thread, and often returns pages only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in {M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 128 << 20, M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)
