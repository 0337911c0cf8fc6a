"""Run tasks on a Dask cluster, which may lose its workers or its scheduler."""

import os
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import ALGORITHM
from shapefilter.features.source import VIEWS
from shapefilter.mesh.revisions import REVISION

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 60
_POLL_SECONDS = 0.5
_TASKS_PER_THREAD = 3  # under way at once, so that no worker waits for its next


class Cluster:
    """A client, and how many threads its workers had when they were last counted."""

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._count_threads()

    def run(self, tasks: Iterator[Callable[[], list]]) -> Generator[list, None, None]:
        """Yield results in any order. A task that kills its workers gives an empty one."""
        pending, finished = set[Future](), SimpleQueue[Future]()
        while True:
            for task in islice(tasks, max(0, _TASKS_PER_THREAD * self.threads - len(pending))):
                with self._connection():
                    future = self._client.submit(task, key=f"shapefilter-{uuid4().hex}")
                pending.add(future)
                future.add_done_callback(finished.put)
            if not pending:
                return
            if time.monotonic() - self._counted > _POLL_SECONDS:
                self._count_threads()
            try:
                future = finished.get(timeout=_POLL_SECONDS)
                result = self._result(future)
            except Empty:
                continue
            except TimeoutError:  # The result was lost with its worker, and is made again.
                finished.put(future)
                continue
            pending.remove(future)
            yield result

    def _result(self, future: Future) -> list:
        try:
            return future.result(CONNECT_SECONDS)
        except KilledWorker:
            return []
        except TimeoutError:
            raise
        except ShapefilterError as error:  # A shape's own faults come back as results.
            raise ShapefilterError(
                f"On a Dask worker: {error} Each worker needs the same extras as this machine, "
                "and the vision model's folder at the same path. Put it on a shared mount, and "
                "name it with --model."
            ) from error
        except (CancelledError, OSError) as error:
            raise self._lost() from error

    def _count_threads(self) -> None:
        """Wait for a worker, if there is none."""
        deadline = time.monotonic() + NO_WORKER_SECONDS
        while True:
            with self._connection():
                self.threads: int = sum(self._client.nthreads().values())
            self._counted = time.monotonic()
            if self.threads:
                return
            if self._counted > deadline:
                raise ShapefilterError(
                    f"The Dask cluster at {self._address} has had no worker for "
                    f"{NO_WORKER_SECONDS} seconds. Start one with `dask worker {self._address}`. "
                    "Finished work is kept."
                )
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _connection(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask has many ways to say that the connection is gone.
            raise self._lost() from error

    def _lost(self) -> ShapefilterError:
        return ShapefilterError(
            f"Lost the Dask scheduler at {self._address}. Finished work is kept."
        )


@contextmanager
def connected(address: str, paths: list[str]) -> Iterator[Cluster]:
    """Connect, and check that each worker has this shapefilter and sees the files at `paths`."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShapefilterError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        cluster = Cluster(client, address)
        _check_workers(client, [path for path in paths if os.access(path, os.R_OK)])
        yield cluster


def _check_workers(client: Client, paths: list[str]) -> None:
    def fault(versions: tuple = (ALGORITHM, REVISION, VIEWS)) -> str | None:
        """Sent by value, so that it also runs where shapefilter is missing."""
        try:
            from shapefilter.features import dictionary, source
            from shapefilter.mesh import revisions
        except ImportError as error:
            return f"cannot import shapefilter ({error}). Install it there"
        if versions != (dictionary.ALGORITHM, revisions.REVISION, source.VIEWS):
            return "has another version of shapefilter. Install the same one everywhere"
        for path in paths:
            if not os.access(path, os.R_OK):
                return f"cannot read {path}. Each worker must see the meshes at the same paths"
        return None

    for worker, found in client.run(fault, on_error="ignore").items():
        if found:
            raise ShapefilterError(f"The Dask worker at {worker} {found}.")
