"""A Dask cluster as a joblib backend that outlives its workers."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError
from joblib._dask import DaskDistributedBackend

from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import ALGORITHM

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 60


class Backend(DaskDistributedBackend):
    """joblib's own backend waits for ever on a task that Dask gave up, or that nobody can run."""

    def __init__(self, client: Client) -> None:
        super().__init__(client=client)
        self._unanswered: dict[object, Callable] = {}

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """At least two: given one, joblib would run the tasks in this process."""
        return max(2, sum(self.client.nthreads().values()))

    def submit(self, func: Callable, callback: Any = None) -> Future:
        """A task that kills its workers gives an empty list."""

        def answer(result: Any) -> None:
            if self._unanswered.pop(key, None):
                callback(result)

        def answer_failure(future: Future) -> None:
            if error := future.exception():
                answer([[]] if isinstance(error, KilledWorker) else error)

        key = object()
        self._unanswered[key] = answer
        future = super().submit(func, answer)
        future.add_done_callback(answer_failure)
        return future

    def give_up(self, error: Exception) -> None:
        """End every task that is under way with `error`."""
        for answer in list(self._unanswered.values()):
            answer(error)


@contextmanager
def connected(address: str, paths: list[str]) -> Iterator[Backend]:
    """Connect, and check that each worker has this shapefilter and sees the files at `paths`."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShapefilterError(f"No Dask scheduler answers at {address} ({error}).") from error
    done = threading.Event()
    with client:
        try:
            client.wait_for_workers(1, NO_WORKER_SECONDS)
        except TimeoutError:
            raise _no_workers(address) from None
        _check_workers(client, [path for path in paths if os.access(path, os.R_OK)])
        backend = Backend(client)
        watcher = threading.Thread(target=_watch, args=(backend, address, done), daemon=True)
        watcher.start()
        try:
            yield backend
        except (CancelledError, CommClosedError) as error:
            raise _lost(address) from error
        finally:
            done.set()


def _check_workers(client: Client, paths: list[str]) -> None:
    def fault(algorithm: int = ALGORITHM) -> str | None:
        """Sent by value, so that it also runs where shapefilter is missing."""
        try:
            from shapefilter.features import dictionary
        except ImportError as error:
            return f"cannot import shapefilter ({error}). Install it there"
        if algorithm != dictionary.ALGORITHM:
            return "has another version of shapefilter. Install the same one everywhere"
        for path in paths:
            if not os.access(path, os.R_OK):
                return f"cannot read {path}. Each worker must see the meshes at the same paths"
        return None

    for worker, found in client.run(fault, on_error="ignore").items():
        if found:
            raise ShapefilterError(f"The Dask worker at {worker} {found}.")


def _watch(backend: Backend, address: str, done: threading.Event) -> None:
    staffed = time.monotonic()
    while not done.wait(0.5):
        try:
            if backend.client.nthreads():
                staffed = time.monotonic()
        except Exception:  # Dask has many ways to say that the connection is gone.
            backend.give_up(_lost(address))
        if time.monotonic() - staffed > NO_WORKER_SECONDS:
            backend.give_up(_no_workers(address))


def _lost(address: str) -> ShapefilterError:
    return ShapefilterError(f"Lost the Dask scheduler at {address}. Finished work is kept.")


def _no_workers(address: str) -> ShapefilterError:
    return ShapefilterError(
        f"The Dask cluster at {address} has had no worker for {NO_WORKER_SECONDS} seconds. "
        f"Start one with `dask worker {address}`. Finished work is kept."
    )
