"""A collection that is prepared once and then answers any number of queries."""

import os
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.pool import Kernels
from shapefilter.collection.sources import Skipped, listed, name_of
from shapefilter.collection.space import unit
from shapefilter.collection.vectors import Vectors
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.ranking.cues import Cues
from shapefilter.ranking.fresh import without_stale
from shapefilter.ranking.intact import narrowed
from shapefilter.ranking.query import Query, check_example_count
from shapefilter.ranking.result import Ranking, check_cut
from shapefilter.ranking.stages import Stages
from shapefilter.storage.cache import CacheDir
from shapefilter.text import counted


class Collection:
    """Candidates that have been read and conditioned on, so that each query is quick.

    The arguments mean what `rank`'s do. It holds the shapes that there were when it was made.
    A query looks only at the files that it returns, and skips those that have changed since.
    """

    def __init__(
        self,
        candidates: Any,
        cache_dir: CacheDir = None,
        up: str = "auto",
        *,
        method: str = "default",
        model: str | os.PathLike | None = None,
        trust_index: bool = False,
        strict: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: bool | None = None,
    ) -> None:
        work = Work(cache_dir, workers, progress, scheduler)
        self.stages = Stages.of(Describer.of(work, method=method, up=up, strict=strict), model)
        self.pool = self.stages.pool(self.stages.describe.transform(candidates, trust_index))

    @classmethod
    def of(cls, stages: Stages, shapes: Shapes) -> "Collection":
        """From shapes that the first stage has described."""
        collection = cls.__new__(cls)
        collection.stages, collection.pool = stages, stages.pool(shapes)
        return collection

    @classmethod
    def from_vectors(
        cls, vectors: Any, names: Any, *, with_geometry: bool = False, **options: Any
    ) -> "Collection":
        """Rank by an embedding (n, d) of your own. Examples are then given by their `names`.

        `with_geometry`, the names are paths of meshes, whose kernels join yours. The `options` are
        those of a `Collection`, for reading them.
        """
        table = Vectors.of(vectors, names)
        describer = Describer(**options)
        stages = Stages(describer, Kernels(vectors=table, with_geometry=with_geometry))
        shapes = table.shapes(np.arange(len(table.names)))
        return cls.of(stages, describer.transform(shapes.sources) if with_geometry else shapes)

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
        return unit(self.pool.vectors[self.pool.copies])

    def rank(
        self,
        like: Any = (),
        unlike: Any = (),
        *,
        text: str | None = None,
        image: Any = None,
        vision: bool = False,
        top: int | None = None,
        threshold: float | None = None,
        distinct: bool = False,
        intact: bool = False,
    ) -> Ranking:
        """What `shapefilter.rank` gives. The examples may lie inside the collection or not."""
        _check(self.stages.describe.method, top, threshold, distinct, intact)
        cues, table = Cues.read(text, image, vision), self.stages.kernels.vectors
        if isinstance(table, Vectors) and not self.pool.shapes.moments.size:  # No mesh was read.
            if option := "distinct" if distinct else "intact" * intact:
                raise ShapefilterError(f"{option} needs the meshes: set with_geometry.")
            sides = [[] if side is None else listed(side) for side in (like, unlike)]
            check_example_count(sum(map(len, sides)), "the candidates")
            liked, unliked = (table.shapes(table.places_of(side)) for side in sides)
            query = Query.of(liked, unliked, cues)
        else:
            query = Query.read(self.stages.describe, like, unlike, cues)
        return self.answer(query, top, threshold, distinct, intact, recheck=True)

    def answer(
        self,
        query: Query,
        top: int | None = None,
        threshold: float | None = None,
        distinct: bool = False,
        intact: bool = False,
        recheck: bool = False,
    ) -> Ranking:
        """`rank`, for a query that has been read. `recheck` leaves out files that have changed."""
        shapes, needed = self.pool.shapes, None if distinct or intact else top
        ranking = self.stages.rank.answer(self.pool, query, needed).ranking
        if recheck:
            ranking = without_stale(ranking, shapes, needed, self.stages.describe.strict)
        return narrowed(ranking, shapes, top, distinct, intact).cut(top, threshold)


def rank(
    examples: Any,
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    unlike: Any = (),
    text: str | None = None,
    image: Any = None,
    vision: bool = False,
    model: str | os.PathLike | None = None,
    vectors: str | os.PathLike | None = None,
    with_geometry: bool = False,
    top: int | None = None,
    threshold: float | None = None,
    up: str = "auto",
    method: str = "default",
    distinct: bool = False,
    intact: bool = False,
    trust_index: bool = False,
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Ranking:
    """Rank `candidates` by their chance to match the `examples`, best first.

    Shapes are files, folders, globs, trimesh objects or (vertices, faces) pairs, singly or in a
    list. An unreadable example raises `MeshError`. An unreadable candidate is listed in the
    ranking's `skipped`, with a warning, or raises under `strict`. `distinct` keeps only the best
    of each group of near-duplicates. `intact` rejects the shapes in which `check` finds a defect.
    `trust_index` does not search large, indexed folders for new files, and checks only the rows.

    `text` and an `image` (a file, a Pillow image or an array; or a list) describe the matches, with
    or without examples. They, and `vision`, let a vision `model` look at the promising shapes.
    `vectors` is an NPZ file with an embedding of your own, to use alone or `with_geometry`.
    """
    _check(method, top, threshold, distinct, intact)
    work = Work(cache_dir, workers, progress, scheduler)
    describer = Describer.of(work, method=method, up=up, strict=strict)
    query = Query.read(describer, examples, unlike, Cues.read(text, image, vision))  # Fail early.
    stages = Stages.of(describer, model, vectors, with_geometry, query.cues.vision)
    collection = Collection.of(stages, describer.transform(candidates, trust_index))
    return collection.answer(query, top, threshold, distinct, intact, recheck=trust_index)


def _check(
    method: str, top: int | None, threshold: float | None, distinct: bool, intact: bool
) -> None:
    check_cut(top, threshold)
    if (option := "distinct" if distinct else "intact" * intact) and method == "paper":
        raise ShapefilterError(f"{option} needs the default method, not the paper's.")
