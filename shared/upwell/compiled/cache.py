"""Keeps compiled code on disk. It uses Numba's private hooks, so Numba is pinned."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from|import) (upwell[\w.]*)( import (?:\([^)]*\)|.*))?", re.MULTILINE)


class _Storing(CompileResultCacheImpl):
    def reduce(self, cres: Any) -> tuple[Any, ...]:
        """Without the empty environments of NumPy's functions: to load one is to import much of the compiler."""
        *code, environments = super().reduce(cres)
        return (*code, [environment for environment in environments if environment.consts])


class QuickCache(FunctionCache):
    _impl_class = _Storing

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # Numba looks only at the function's own file, and would keep old code after a change to one that it calls.
        self._cache_file._source_stamp = _stamp(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first loads all that a compilation could need, which takes longer than a small input does."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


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
