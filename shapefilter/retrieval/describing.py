"""Describe many shapes: from the cache where it has them, and in parallel where it does not."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shapefilter.kernels.dictionary import ALGORITHM, SIZE
from shapefilter.mesh import MeshError
from shapefilter.progress import progress_bar
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.retrieval.sources import Skipped, Source, content_key, gather, mesh_of, name_of
from shapefilter.retrieval.workers import map_shapes
from shapefilter.storage.cache import Cache, digest
from shapefilter.threads import one_thread


@dataclass(frozen=True)
class Described:
    """The shapes that could be read, in the order of their sources, and those that could not."""

    sources: list[Source]
    keys: list[str]  # the same for the same content and settings
    values: Any  # (n, SIZE) int8 descriptions or, for the paper's method, each shape's six bags
    skipped: list[Skipped]


def describe_shapes(inputs: Any, settings: Settings, work: Work) -> Described:
    """Describe files, folders, globs and meshes in memory."""
    sources, cache = gather(inputs), Cache(work.cache_dir)
    results: list[Any] = [None] * len(sources)
    with progress_bar("Reading shapes", len(sources), work.progress) as advance:
        for i, source in enumerate(sources if cache.enabled else ()):
            key = description_key(source, settings)
            value = cache.get(key) if key else None
            if value is not None:
                results[i] = key, value
                advance(1)
        missing = [i for i, result in enumerate(results) if result is None]
        task = partial(describe_source, settings=settings)
        for at, result in map_shapes(task, [sources[i] for i in missing], work.workers):
            results[missing[at]] = result
            if not isinstance(result, Skipped):
                cache.put(*result)
            advance(1)
    good = [i for i, result in enumerate(results) if not isinstance(result, Skipped)]
    values: Any = [results[i][1] for i in good]
    if settings.method != "paper":
        values = np.array(values, np.int8).reshape(len(good), SIZE)
    skipped = [result for result in results if isinstance(result, Skipped)]
    return Described([sources[i] for i in good], [results[i][0] for i in good], values, skipped)


def describe_examples(inputs: Any, settings: Settings, work: Work) -> Described:
    """The same for shapes that a query cannot do without: an unreadable one is an error."""
    described = describe_shapes(inputs, settings, work)
    if described.skipped:
        raise MeshError(*described.skipped[0])
    return described


def description_key(source: Source, settings: Settings) -> str | None:
    """The cache key: content, settings and algorithm version. None if it cannot be read."""
    content = content_key(source)
    return content and digest(settings.method, ALGORITHM, settings.up, content)


def describe_source(source: Source, settings: Settings) -> tuple[str, Any]:
    """One shape's key and description, computed here and now."""
    from shapefilter.kernels.describe import bags_of, describe

    key = description_key(source, settings)
    mesh = mesh_of(source)
    if key is None or key != description_key(source, settings):
        raise MeshError(name_of(source), "it changed while it was being read")
    with one_thread():
        return key, (bags_of if settings.method == "paper" else describe)(mesh, settings.up)
