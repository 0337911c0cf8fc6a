"""The Numba settings of every hot loop.

Machine code is cached beside the source or, where that is read-only, in the user's cache folder.
"""

import hashlib
import sys
import warnings
from collections.abc import Callable
from functools import cache
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic."""
    return _compile(function)


def vectorised(function: Function) -> Function:
    """Compile with sums reordered for SIMD. The function must never meet NaN or infinity."""
    return _compile(function, fastmath=True)


def uncounted(function: Function) -> Function:
    """Compile a tiny function that allocates nothing. Counting references would cost it most."""
    return _compile(function, _nrt=False)


def _compile(function: Function, **options: Any) -> Function:
    """Numba checks only a function's own file for changes, and names cache files by `__qualname__`.

    So the name takes in what comes from other files, or an upgrade could leave stale code running.
    """
    inputs = [
        (value.py_func.__qualname__, _file_hash(value.py_func.__code__.co_filename))
        if is_jitted(value)
        else value
        for value in function.__globals__.values()
        if is_jitted(value) or type(value) in (int, float)
    ]
    function.__qualname__ += "_" + hashlib.sha256(repr(inputs).encode()).hexdigest()[:8]
    dispatcher = njit(nogil=True, error_model="numpy", **options)(function)
    try:
        if is_jitted(dispatcher):
            dispatcher.enable_caching()
    except RuntimeError:
        warnings.warn(
            "No folder for compiled code can be written, so every run compiles again. "
            "Set NUMBA_CACHE_DIR to one that can.",
            stacklevel=1,
        )
    return cast(Function, dispatcher)


class _FirstCompile(event.Listener):
    """Tell a person at a terminal why nothing seems to happen."""

    told = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("shapefilter.")
        if ours and not self.told and sys.stderr.isatty() and not parent_process():
            self.told = True
            print("Compiling, which happens only on first use.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompile())


@cache
def _file_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
