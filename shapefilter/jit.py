"""The Numba settings of every hot loop.

Machine code is cached beside the source or, where that is read-only, in the user's cache folder.
"""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable)


def compiled(function: Function) -> Function:
    """Compile with IEEE arithmetic."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def vectorised(function: Function) -> Function:
    """Compile with sums reordered for SIMD. The function must never meet NaN or infinity."""
    return cast(
        Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function)
    )
