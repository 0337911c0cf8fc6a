"""The Numba settings of every hot loop.

Machine code is cached beside the source or, where that is read-only, in the user's cache folder.
"""

import hashlib
import os
import sys
import warnings
from collections.abc import Callable
from functools import cache
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.core import event
from numba.extending import intrinsic, is_jitted, overload

from shapefilter.streams import at_terminal

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic."""
    return _compile(function)


def vectorised(function: Function) -> Function:
    """Compile with sums reordered for SIMD. The function must never meet NaN or infinity."""
    return _compile(function, fastmath=True)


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
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:
        warnings.warn(
            "No folder for compiled code can be written, so every run compiles again. "
            "Set NUMBA_CACHE_DIR to one that can.",
            stacklevel=1,
        )
    return cast(Function, njit(**options)(function))


def uncounted(text: Any) -> Any:
    """An array of bytes for indexing alone, while a caller in Python holds it.

    Compiled code gets a bare pointer. Numba counts the references to an array, which would take
    half of the time of a small function with a loop.
    """
    return text


@overload(uncounted)
def _uncounted(text: Any) -> Callable:
    checked = os.environ.get("NUMBA_BOUNDSCHECK") == "1"  # A pointer has no bounds to check.

    def whole(text: Any) -> Any:
        return text

    def pointer(text: Any) -> Any:
        return _bytes_at(text.ctypes.data)  # type: ignore[call-arg]

    return whole if checked else pointer


@intrinsic
def _bytes_at(typing: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.uint8)(address), build


class _FirstCompile(event.Listener):
    """Tell a person at a terminal why nothing seems to happen."""

    told = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("shapefilter.")
        if ours and not self.told and at_terminal() and not parent_process():
            self.told = True
            print("Compiling, which happens only on first use.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompile())


@cache
def _file_hash(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
