"""Run one function over many shapes, on every core or on a cluster, whatever any one does."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from shapefilter.collection.sources import Skipped, Source, name_of
from shapefilter.errors import ShapefilterError, import_extra
from shapefilter.mesh import MeshError, MeshFile
from shapefilter.mesh.formats import READERS, extension, refusal_by_name
from shapefilter.streams import open_missing_streams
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
Shared = Callable[[], AbstractContextManager]
# Runs tasks and yields their results, without what was lost with a worker.
Runner = Callable[[Iterator[Callable[[], list]]], Generator[list, None, None]]


def map_shapes(
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    workers: int | None = None,
    scheduler: str | None = None,
    *,
    light: bool = False,
    shared: Shared | None = None,
) -> Results:
    """Yield (position, result) in any order. The result is a `Skipped` where the function failed.

    By default, a job too small to repay starting processes runs in this one, as with `workers=1`.
    `scheduler` is the address of a Dask cluster to use instead. A `light` function only reads the
    files, and leaves this process only if they are many. A function that needs something large
    runs within `shared()`: in threads of this process, or in each worker of the cluster.
    """
    if workers is not None and workers < 1:
        raise ShapefilterError(f"workers must be 1 or more, not {workers}.")
    if sources and shared and not scheduler:
        return _in_threads(function, sources, workers, shared)
    speed = _LIGHT if light else 1
    useful = _useful_workers(sources, speed)
    if not sources or (light and useful == 1):
        workers, scheduler = 1, None
    if scheduler:
        return _on_cluster(function, sources, scheduler, _CHUNK * speed, shared or nullcontext)
    count = workers or useful
    if count == 1:
        return ((i, _guarded(function, source)) for i, source in enumerate(sources))
    task = partial(_run_chunk, function, nullcontext)
    return _surviving(task, sources, count, _CHUNK * speed, partial(_in_processes, count))


def _in_threads(
    function: Callable[[Source], Any], sources: Sequence[Source], count: int | None, shared: Shared
) -> Results:
    with shared(), ThreadPoolExecutor(thread_count(count)) as threads:
        try:
            yield from enumerate(threads.map(partial(_guarded, function), sources))
        finally:
            threads.shutdown(cancel_futures=True)


def _in_processes(count: int, tasks: Iterator[Callable[[], list]]) -> Generator[list, None, None]:
    """A `Runner` on this machine, whose workers end with their parent."""
    from joblib import Parallel, delayed

    open_missing_streams()  # Starting a process flushes them.
    parallel = Parallel(
        count,
        backend="loky",
        batch_size=1,
        max_nbytes=None,
        return_as="generator_unordered",
        initializer=_serve,
        initargs=(os.getpid(),),
    )
    # The first locks of joblib and of Python each start a helper process, which ends the hold.
    with _holding_interrupts(), parallel:
        multiprocessing.get_context("spawn").Lock()
    with suppress(BrokenExecutor):
        with _holding_interrupts():
            outputs = parallel(delayed(task)() for task in tasks)
        try:
            for results in outputs:  # noqa: UP028 (`yield from` would close it with a warning)
                yield results
        finally:
            with warnings.catch_warnings(action="ignore"):  # that work was left undone
                outputs.close()


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """Hold Ctrl-C back meanwhile. Workers inherit that, and so print no traceback as they start."""
    if os.name != "posix":
        yield
        return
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
    function: Callable[[Source], Any], shared: Shared, chunk: list[tuple[int, Source]]
) -> list[tuple[int, Any]]:
    with shared():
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
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    scheduler: str,
    chunk: int,
    shared: Shared,
) -> Results:
    import_extra("distributed", "dask")
    from shapefilter.collection.cluster import connected

    sample = map(_anchored, sources[:: max(1, len(sources) // 8)])
    with connected(scheduler, [s.path for s in sample if isinstance(s, MeshFile)]) as cluster:
        task = partial(_run_chunk, function, shared)
        yield from _surviving(task, sources, cluster.threads, chunk, cluster.run)


def _surviving(
    task: Callable[[list], list], sources: Sequence[Source], count: int, chunk: int, run: Runner
) -> Results:
    """When a worker dies, each shape that it took along is tried again alone, to find the cause."""
    waiting = dict.fromkeys(range(len(sources)))
    size = max(1, min(chunk, len(sources) // (16 * count)))
    dispatch = partial(_dispatch, task, sources, run)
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
    task: Callable[[list], list],
    sources: Sequence[Source],
    run: Runner,
    chunks: Chunks,
    started: list[int],
) -> Results:
    """The results of the chunks, except those that were lost with a worker."""

    def tasks() -> Iterator[Callable[[], list]]:
        for chunk in chunks:
            started.extend(chunk)
            yield partial(task, [(i, _anchored(sources[i])) for i in chunk])

    with closing(run(tasks())) as outputs:
        for results in outputs:
            for i, result in results:
                if isinstance(result, Skipped):
                    result = result._replace(path=name_of(sources[i]))
                yield i, result
