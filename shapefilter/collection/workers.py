"""Run one function over many shapes, on every core or on a cluster, whatever any one does."""

import multiprocessing.resource_tracker
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from shapefilter.collection.sources import Skipped, Source, name_of
from shapefilter.errors import ShapefilterError, import_extra
from shapefilter.mesh import MeshError, MeshFile
from shapefilter.mesh.formats import READERS, extension, refusal_by_name
from shapefilter.threads import thread_count

DIED = "the process that worked on it died, perhaps for lack of memory"

_SECONDS_PER_SHAPE = 0.013
_SECONDS_PER_BYTE = 6e-9
_SECONDS_PER_STEP_BYTE = 3e-7
_START_SECONDS = 0.8  # what a new process spends on imports
_CHUNK = 16
_LIGHT = 16  # hashing a file is at least so many times quicker than describing it
_SIZES_SAMPLED = 2000

Chunks = Iterator[list[int]]
Results = Generator[tuple[int, Any], None, None]


def map_shapes(
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    workers: int | None = None,
    scheduler: str | None = None,
    *,
    light: bool = False,
) -> Results:
    """Yield (position, result) in any order. The result is a `Skipped` where the function failed.

    By default, a job too small to repay starting processes runs in this one, as with `workers=1`.
    `scheduler` is the address of a Dask cluster to use instead. A `light` function only reads the
    files, and leaves this process only if they are many.
    """
    if workers is not None and workers < 1:
        raise ShapefilterError(f"workers must be 1 or more, not {workers}.")
    speed = _LIGHT if light else 1
    useful = _useful_workers(sources, speed)
    if not sources or (light and useful == 1):
        workers, scheduler = 1, None
    if scheduler:
        return _on_cluster(function, sources, scheduler, _CHUNK * speed)
    count = workers or useful
    if count == 1:
        return ((i, _guarded(function, source)) for i, source in enumerate(sources))
    return _surviving(function, sources, count, _CHUNK * speed, _local_processes())


def map_in_threads(
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    workers: int | None,
    within: AbstractContextManager,
) -> Results:
    """The same in this process, for work that releases the GIL and shares something large."""
    with within, ThreadPoolExecutor(thread_count(workers)) as threads:
        try:
            yield from enumerate(threads.map(partial(_guarded, function), sources))
        finally:
            threads.shutdown(cancel_futures=True)


def _local_processes() -> dict[str, Any]:
    """Options of `joblib.Parallel` for workers on this machine that end with their parent."""
    return {"backend": "loky", "initializer": _serve, "initargs": (os.getpid(),)}


@contextmanager
def _starting_processes() -> Iterator[None]:
    """Hold Ctrl-C back meanwhile. Workers inherit that, and so print no traceback as they start."""
    if os.name != "posix":
        yield
        return
    from joblib.externals.loky.backend import resource_tracker

    for tracker in (resource_tracker, multiprocessing.resource_tracker):
        tracker.ensure_running()  # Starting one lets the signal through again.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def cause_of(error: Exception) -> str:
    """Why a shape is skipped."""
    return error.cause if isinstance(error, MeshError) else f"it could not be analysed ({error!r})"


def _useful_workers(sources: Sequence[Source], speed: int) -> int:
    seconds = len(sources) * _SECONDS_PER_SHAPE
    for source in sources[:_SIZES_SAMPLED]:
        if isinstance(source, MeshFile) and refusal_by_name(source.path):
            seconds -= _SECONDS_PER_SHAPE
        elif isinstance(source, MeshFile):
            slow = speed == 1 and READERS[extension(source.path)] == "step"
            rate = _SECONDS_PER_STEP_BYTE if slow else _SECONDS_PER_BYTE
            with suppress(OSError):
                seconds += os.stat(source.path).st_size * rate  # noqa: PTH116
    if seconds / speed < 1.5 * _START_SECONDS:
        return 1
    from joblib import cpu_count

    return max(2, min(cpu_count(), len(sources), int(seconds / speed / _START_SECONDS)))


def _guarded(function: Callable[[Source], Any], source: Source) -> Any:
    try:
        return function(source)
    except Exception as error:  # One odd file must not end a batch of thousands.
        return Skipped(name_of(source), cause_of(error))


def _run_chunk(
    function: Callable[[Source], Any], chunk: list[tuple[int, Source]]
) -> list[tuple[int, Any]]:
    return [(i, _guarded(function, source)) for i, source in chunk]


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _anchored(source: Source) -> Source:
    """A worker may have another working folder."""
    if not isinstance(source, MeshFile) or all(map(os.path.isabs, source)):
        return source
    return MeshFile(*(str(Path(path).absolute()) for path in source))


def _on_cluster(
    function: Callable[[Source], Any], sources: Sequence[Source], scheduler: str, chunk: int
) -> Results:
    import_extra("distributed", "dask")
    from shapefilter.collection.cluster import connected

    sample = map(_anchored, sources[:: max(1, len(sources) // 8)])
    with connected(scheduler, [s.path for s in sample if isinstance(s, MeshFile)]) as backend:
        yield from _surviving(
            function, sources, backend.effective_n_jobs(-1), chunk, {"backend": backend}
        )


def _surviving(
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    count: int,
    chunk: int,
    options: dict[str, Any],
) -> Results:
    """When a worker dies, each shape that it took along is tried again alone, to find the cause."""
    waiting = dict.fromkeys(range(len(sources)))
    size = max(1, min(chunk, len(sources) // (16 * count)))
    dispatch = partial(_dispatch, function, sources, count, options)
    while waiting:
        order, started = list(waiting), list[int]()
        chunks = (order[start : start + size] for start in range(0, len(order), size))
        for i, result in dispatch(chunks, started):
            del waiting[i]
            yield i, result
        for i in [i for i in started or order[:1] if i in waiting]:
            del waiting[i]
            yield from list(dispatch(iter([[i]]), [])) or [(i, Skipped(name_of(sources[i]), DIED))]


def _dispatch(
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    count: int,
    options: dict[str, Any],
    chunks: Chunks,
    started: list[int],
) -> Results:
    """The results of the chunks, except those that were lost with a worker."""
    from joblib import Parallel, delayed

    def tasks() -> Iterator[Any]:
        for chunk in chunks:
            started.extend(chunk)
            yield delayed(_run_chunk)(function, [(i, _anchored(sources[i])) for i in chunk])

    parallel = Parallel(
        count, batch_size=1, max_nbytes=None, return_as="generator_unordered", **options
    )
    with suppress(BrokenExecutor):
        with _starting_processes():
            outputs = parallel(tasks())
        try:
            for results in outputs:
                for i, result in results:
                    if isinstance(result, Skipped):
                        result = result._replace(path=name_of(sources[i]))
                    yield i, result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that work was left undone
                outputs.close()
