"""Lets Numba keep compiled code on disk, without ever reusing code that is out of date."""

import hashlib
import logging
import os
import re
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from|import) (upwell[\w.]*)( import (?:\([^)]*\)|.*))?", re.MULTILINE)
log = logging.getLogger(__name__)


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit` with Numba's cache, which lives beside the source or else in the user's home."""
    # Numba watches only the function's own file, and would keep old code after a change to a function that it calls.
    # It names its files after the function, so a name that follows all the imported source prevents that.
    function.__qualname__ += f"_{_stamp(function.__module__)[:12]}"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither place can be written to.
        folder = _temporary_folder()
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
    try:
        return numba.njit(cache=folder is not None, **options)(function)
    finally:
        config.CACHE_DIR = usual


@cache
def _temporary_folder() -> Path | None:
    """A folder that only this user can write to, since Numba runs what it finds there."""
    with suppress(OSError):
        user = os.getuid() if hasattr(os, "getuid") else 0
        folder = Path(tempfile.gettempdir(), f"upwell-compiled-{user}")
        folder.mkdir(0o700, exist_ok=True)
        status = folder.lstat()
        private = os.name == "nt" or (status.st_uid == user and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH))
        if private and stat.S_ISDIR(status.st_mode) and os.access(folder, os.W_OK):
            return folder
    log.warning(
        "Each start will be slow, since compiled code cannot be kept. Set NUMBA_CACHE_DIR to a writable folder."
    )
    return None


@cache
def _stamp(module: str) -> str:
    """A hash of a module's source, and of all of Upwell that it imports."""
    path = _ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    source = file.read_text("utf-8") if file.exists() else ""
    imported = [
        name
        for package, names in _IMPORT.findall(source)
        for name in (package, *(f"{package}.{each}" for each in re.findall(r"\w+", names)[1:]))
    ]
    return hashlib.sha256("".join([source, *map(_stamp, imported)]).encode()).hexdigest()
