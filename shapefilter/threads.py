"""One BLAS thread for small matrices: it is quicker, and rounds alike in every process."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limits, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit NumPy's and SciPy's BLAS to one thread, until the last thread has left such a block."""
    global _users
    with _lock:
        if not _users:
            controller = _controller("scipy.linalg" in sys.modules)
            _limits.enter_context(controller.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """A controller knows only the libraries that were loaded before it, and SciPy has its own."""
    return ThreadpoolController()
