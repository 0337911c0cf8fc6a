"""Run one function over many shapes, on every core, whatever any one of them does."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any

from shapefilter.errors import ShapefilterError
from shapefilter.mesh import MeshError, MeshFile
from shapefilter.retrieval.sources import Skipped, Source, name_of

_SECONDS_PER_SHAPE = 0.013
_SECONDS_PER_BYTE = 6e-9
_START_SECONDS = 0.8  # what a new process spends on imports
_CHUNK = 16


def map_shapes(
    function: Callable[[Source], Any], sources: Sequence[Source], workers: int | None = None
) -> Iterator[tuple[int, Any]]:
    """Yield (position, result) in any order. The result is a `Skipped` where the function failed.

    By default, a job too small to repay starting processes runs in this one, as with `workers=1`.
    """
    if workers is not None and workers < 1:
        raise ShapefilterError(f"workers must be 1 or more, not {workers}.")
    count = workers or _useful_workers(sources)
    if count == 1:
        return ((i, _guarded(function, source)) for i, source in enumerate(sources))
    return _in_processes(function, sources, count)


def _useful_workers(sources: Sequence[Source]) -> int:
    seconds = len(sources) * _SECONDS_PER_SHAPE
    for source in sources[:2000]:
        if isinstance(source, MeshFile):
            with suppress(OSError):
                seconds += os.stat(source.path).st_size * _SECONDS_PER_BYTE  # noqa: PTH116
    if seconds < 1.5 * _START_SECONDS:
        return 1
    from joblib import cpu_count

    return max(2, min(cpu_count(), len(sources), int(seconds / _START_SECONDS)))


def _guarded(function: Callable[[Source], Any], source: Source) -> Any:
    try:
        return function(source)
    except MeshError as error:
        return Skipped(name_of(source), error.cause)
    except Exception as error:  # One odd file must not end a batch of thousands.
        return Skipped(name_of(source), f"it could not be analysed ({error!r})")


def _run_chunk(
    function: Callable[[Source], Any], chunk: list[tuple[int, Source]]
) -> list[tuple[int, Any]]:
    return [(i, _guarded(function, source)) for i, source in chunk]


def _in_processes(
    function: Callable[[Source], Any], sources: Sequence[Source], count: int
) -> Iterator[tuple[int, Any]]:
    """When a worker dies, each shape that was under way is tried again alone, to find the cause."""
    waiting = dict(enumerate(sources))
    size = max(1, min(_CHUNK, len(sources) // (16 * count)))
    while waiting:
        order, started = list(waiting), list[int]()
        chunks = (order[start : start + size] for start in range(0, len(order), size))
        with suppress(BrokenExecutor):
            for i, result in _dispatch(function, sources, chunks, count, started):
                del waiting[i]
                yield i, result
        for i in [i for i in started or order[:1] if i in waiting]:
            source = waiting.pop(i)
            try:
                yield from _dispatch(function, sources, iter([[i]]), count, [])
            except BrokenExecutor:
                cause = "the process that worked on it died, perhaps for lack of memory"
                yield i, Skipped(name_of(source), cause)


def _dispatch(
    function: Callable[[Source], Any],
    sources: Sequence[Source],
    chunks: Iterator[list[int]],
    count: int,
    started: list[int],
) -> Iterator[tuple[int, Any]]:
    from joblib import Parallel, delayed

    def tasks() -> Iterator[Any]:
        for chunk in chunks:
            started.extend(chunk)
            yield delayed(_run_chunk)(function, [(i, sources[i]) for i in chunk])

    parallel = Parallel(count, batch_size=1, max_nbytes=None, return_as="generator_unordered")
    for results in parallel(tasks()):
        yield from results
