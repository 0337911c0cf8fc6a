"""Work out descriptions, but only those that are stored nowhere."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from shapefilter.kernels.dictionary import ALGORITHM
from shapefilter.mesh import MeshError, MeshFile
from shapefilter.progress import progress_bar
from shapefilter.retrieval.index.stamps import NEVER, Disk, stamp_of
from shapefilter.retrieval.index.tables import MOMENTS
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import Skipped, Source, content_key, mesh_of
from shapefilter.retrieval.workers import DIED, cause_of, map_shapes
from shapefilter.storage.cache import Cache, digest
from shapefilter.threads import one_thread


class Reading(NamedTuple):
    """What came of one source. With neither a value nor a cause, the index holds its key."""

    key: str | None = None  # None if there is no content to tie the outcome to
    stamp: str = NEVER
    value: Any = None
    moments: bytes = b""  # `surface_moments`, beside a value
    cause: str | None = None  # why it cannot be used
    cached: bool = False


def read_sources(
    sources: Sequence[Source],
    settings: Settings,
    work: Work,
    indexed: Callable[[list[str]], Container[str]] | None = None,
) -> Iterator[tuple[int, Reading]]:
    """Yield (position, reading) in any order. `indexed` picks the keys that need no work."""
    cache = Cache(work.cache_dir)
    hashed = [Reading()] * len(sources)
    if indexed or cache.has_entries():
        task = partial(_identify, settings=settings)
        with progress_bar("Checking files", len(sources), work.progress, quiet=True) as advance:
            for i, result in map_shapes(task, sources, work.workers, work.scheduler, light=True):
                hashed[i] = Reading() if isinstance(result, Skipped) else result
                advance(1)
    known = indexed([reading.key for reading in hashed if reading.key]) if indexed else ()
    with progress_bar("Reading shapes", len(sources), work.progress) as advance:
        missing = []
        for i, reading in enumerate(hashed):
            if reading.key not in known:
                entry = cache.get(_address(reading.key)) if reading.key else None
                if entry is None:
                    missing.append(i)
                    continue
                reading = reading._replace(value=entry[0], moments=entry[1], cached=True)
            yield i, reading
            advance(1)
        task, rest = partial(_read, settings=settings), [sources[i] for i in missing]
        for at, result in map_shapes(task, rest, work.workers, work.scheduler):
            if isinstance(result, Skipped):
                fatal = _identify(rest[at], settings) if result.cause == DIED else Reading()
                result = fatal._replace(cause=result.cause)
            yield missing[at], result
            advance(1)


def keep(reading: Reading, cache: Cache) -> None:
    """Cache a reading that has a value."""
    if reading.key and not reading.cached:
        cache.put(_address(reading.key), (reading.value, reading.moments))


def _address(key: str) -> str:
    return digest("shape", key)


def description_key(source: Source, settings: Settings) -> str | None:
    """The cache key: content, settings and algorithm version. None if it cannot be read."""
    content = content_key(source)
    return content and digest(settings.method, ALGORITHM, settings.up, content)


def _identify(source: Source, settings: Settings) -> Reading:
    stamp = stamp_of(source) if isinstance(source, MeshFile) else NEVER
    return Reading(description_key(source, settings), stamp)


def _read(source: Source, settings: Settings) -> Reading:
    from shapefilter.kernels.describe import bags_of, describe
    from shapefilter.retrieval.index.moments import surface_moments

    reading = _identify(source, settings)
    compute = bags_of if settings.method == "paper" else describe
    try:
        mesh = mesh_of(source)
        with one_thread():
            value, moments = compute(mesh, settings.up), surface_moments(mesh).astype(MOMENTS.base)
        reading = reading._replace(value=value, moments=moments.tobytes())
    except Exception as error:
        if isinstance(error, MeshError) and isinstance(error.__cause__, OSError):
            raise  # The disk's fault says nothing about the content.
        reading = reading._replace(cause=cause_of(error))
    changed = (
        isinstance(source, MeshFile)
        and not Disk().matches(source, reading.stamp)
        and reading.key != description_key(source, settings)
    )
    if changed or (reading.key is None and reading.cause is None):
        return Reading(cause="it changed while it was being read")
    return reading
