"""One BLAS thread for small matrices: it is quicker, and rounds alike in every process."""

import sys
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager:
    """Limit NumPy's and SciPy's BLAS to one thread inside the block."""
    return _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """A controller knows only the libraries that were loaded before it, and SciPy has its own."""
    return ThreadpoolController()
