"""Loads what several services need into the process from which they are forked, so that they share one copy of it.

A fork copies only the calling thread, so that process must not use Kafka or compute with Polars: both start threads.
It therefore cannot run the stages to load their kernels. Another process runs them, and tells it which kernels it used.
"""

import gc
import importlib
import sys
from typing import Any

from upwell.settings.detection import Filtering, Ranking

# These bring in all that two services or more import. The ranker's own modules register metrics, so they are not here.
MODULES = ["kafka.agreement", "runtime.warm_up", "listener.service", "filter", "packer", "dtw", "board"]

Kernel = tuple[str, str, list[Any]]  # Its module, its name, and the types of the arguments that it was compiled for.


def import_modules() -> None:
    for module in MODULES:
        importlib.import_module(f"upwell_services.{module}")
    # Numba would build these tables when it loads its first kernel.
    importlib.import_module("numba.core.registry").cpu_target.target_context.refresh()


def common_kernels() -> list[Kernel]:
    """Runs the stages that several services have in common."""
    from numba.extending import is_jitted

    from upwell_services.runtime.warm_up import warm_up

    warm_up("packer", Filtering(), Ranking())
    modules = {name: module for name, module in sys.modules.items() if name.startswith("upwell.")}
    return [
        (module, name, value.signatures)
        for module in modules
        for name, value in vars(modules[module]).items()
        if is_jitted(value) and value.signatures
    ]


def load(kernels: list[Kernel]) -> None:
    for module, name, signatures in kernels:
        for signature in signatures:
            getattr(importlib.import_module(module), name).compile(signature)
    gc.freeze()  # A collection writes to each object that it visits, which would copy its page.
