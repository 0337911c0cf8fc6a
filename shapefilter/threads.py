"""One BLAS thread for small matrices: it is quicker, and rounds alike in every process."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_USUAL_THREADS = 8  # at most, since each holds a batch in memory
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


def thread_count(workers: int | None) -> int:
    """The user's number, or else one for each core."""
    return workers or min(os.cpu_count() or 1, _USUAL_THREADS)


def in_threads(function: Callable[[Any], Any], items: Sequence, workers: int | None) -> list:
    """Map a function that releases the GIL. The items, not the `workers`, decide the rounding."""
    count = min(thread_count(workers), len(items))
    if count <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(function, items))


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """A controller knows only the libraries that were loaded before it, and SciPy has its own."""
    return ThreadpoolController()
