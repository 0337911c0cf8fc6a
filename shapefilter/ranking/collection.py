"""A collection that is prepared once and then answers any number of queries."""

from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.sources import Skipped, name_of
from shapefilter.collection.space import unit
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.query import Query
from shapefilter.ranking.result import Ranking, check_cut
from shapefilter.ranking.stages import Stages
from shapefilter.storage.cache import CacheDir
from shapefilter.text import counted


class Collection:
    """Candidates that have been read and conditioned on, so that each query is quick.

    The arguments mean what `rank`'s do. It holds the shapes as they were when it was made.
    """

    def __init__(
        self,
        candidates: Any,
        cache_dir: CacheDir = None,
        up: str = "y",
        *,
        method: str = "default",
        strict: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: bool | None = None,
    ) -> None:
        work = Work(cache_dir, workers, progress, scheduler)
        self.stages = Stages(Describer.of(work, method=method, up=up, strict=strict))
        self.pool = self.stages.pool(self.stages.describe.transform(candidates))

    @classmethod
    def of(cls, stages: Stages, shapes: Shapes) -> "Collection":
        """From shapes that the first stage has described."""
        collection = cls.__new__(cls)
        collection.stages, collection.pool = stages, stages.pool(shapes)
        return collection

    def __len__(self) -> int:
        return len(self.pool.shapes)

    def __repr__(self) -> str:
        return f"<Collection of {counted(len(self), 'shape')}, {len(self.skipped)} skipped>"

    @property
    def names(self) -> list[str]:
        """Of the shapes that could be read: files sorted by path, then meshes in memory."""
        return [name_of(source) for source in self.pool.shapes.sources]

    @property
    def skipped(self) -> list[Skipped]:
        """The `path` and `cause` of each of the others."""
        return self.pool.shapes.skipped

    @property
    def vectors(self) -> np.ndarray:
        """(n, d) a unit row for each name. They compare within this collection only."""
        if self.pool.space is None:
            raise ShapefilterError("The paper's method has no vectors.")
        return unit(self.pool.space.vectors[self.pool.copies].astype(np.float32))

    def rank(
        self,
        like: Any = (),
        unlike: Any = (),
        *,
        top: int | None = None,
        threshold: float | None = None,
        distinct: bool = False,
    ) -> Ranking:
        """What `shapefilter.rank` gives. The examples may lie inside the collection or not."""
        _check(self.stages.describe.method, top, threshold, distinct)
        query = Query.read(self.stages.describe, like, unlike)
        return self.answer(query, top, threshold, distinct)

    def answer(
        self,
        query: Query,
        top: int | None = None,
        threshold: float | None = None,
        distinct: bool = False,
    ) -> Ranking:
        """`rank`, for a query that has been read."""
        ranking = self.stages.rank.answer(self.pool, query).ranking
        if distinct:
            ranking = ranking.distinct(self.pool.shapes, top)
        return ranking.cut(top, threshold)


def rank(
    examples: Any,
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    unlike: Any = (),
    top: int | None = None,
    threshold: float | None = None,
    up: str = "y",
    method: str = "default",
    distinct: bool = False,
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Ranking:
    """Rank `candidates` by their chance to match the `examples`, best first.

    Shapes are files, folders, globs, trimesh objects or (vertices, faces) pairs, singly or in a
    list. An unreadable example raises `MeshError`. An unreadable candidate is listed in the
    ranking's `skipped`, with a warning, or raises under `strict`. `distinct` keeps only the best
    of each group of near-duplicates.
    """
    _check(method, top, threshold, distinct)
    work = Work(cache_dir, workers, progress, scheduler)
    query = Query.read(Describer.of(work, method=method, up=up), examples, unlike)  # Fail early.
    collection = Collection(candidates, up=up, method=method, strict=strict, **vars(work))
    return collection.answer(query, top, threshold, distinct)


def _check(method: str, top: int | None, threshold: float | None, distinct: bool) -> None:
    check_cut(top, threshold)
    if distinct and method == "paper":
        raise ShapefilterError("distinct needs the default method, not the paper's.")
