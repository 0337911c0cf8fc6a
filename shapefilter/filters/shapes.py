"""The shapes that a filter keeps, so that it outlives their files and a change of algorithm."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.describing import Describer
from shapefilter.collection.skips import report_skipped
from shapefilter.collection.sources import Skipped, Source, gather, name_of, object_of
from shapefilter.collection.work import Work
from shapefilter.collection.workers import map_shapes
from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import SIZE
from shapefilter.mesh import Mesh
from shapefilter.mesh.coarsen import coarsen
from shapefilter.mesh.up import AUTO, up_vector
from shapefilter.ranking.query import sides_of

if TYPE_CHECKING:
    from shapefilter.collection.sight import Eyes

BACKGROUND_SHAPES = 128
EXAMPLE_FACES = 50_000
BACKGROUND_FACES = 3_000


@dataclass(frozen=True, eq=False)
class Kept:
    """A shape, centred and scaled, and its original's description. A named up axis becomes Y."""

    name: str  # of an example's file, without its folder
    vertices: np.ndarray  # (n, 3) float32, or float16 in a background, where it may be empty
    faces: np.ndarray  # (m, 3)
    description: np.ndarray  # (SIZE,) int8
    views: np.ndarray | None = None  # (d,) by the vision model, if the filter has one

    @cached_property
    def key(self) -> bytes:
        """The same for the same geometry, whatever the algorithm."""
        return hashlib.sha256(self.vertices.tobytes() + self.faces.tobytes()).digest()

    def mesh(self, up: str = "auto") -> Mesh:
        """The geometry, turned so that `up` is up."""
        return Mesh(self.vertices @ _to_y_up(up), self.faces)


def descriptions_of(shapes: Iterable[Kept]) -> np.ndarray:
    """(n, SIZE), also for no shapes."""
    return np.array([shape.description for shape in shapes], np.int8).reshape(-1, SIZE)


def keep_examples(like: Any, unlike: Any, up: str, work: Work) -> list[list[Kept]]:
    """Read the examples and the counter-examples. An unreadable one is an error."""
    sides = map(
        Describer.of(work, up=up).examples, sides_of(like, unlike, "the background (--among)")
    )
    return [
        [
            Kept(Path(name_of(source)).name, *_geometry(source, up, EXAMPLE_FACES, np.float32), row)
            for source, row in zip(side.sources, side.rows[:], strict=True)
        ]
        for side in sides
    ]


def keep_background(inputs: Any, up: str, work: Work, strict: bool) -> list[Kept]:
    """A fair sample of distinct shapes. Of a large collection, little more than that is read."""
    sources = gather(inputs)
    shuffled = np.random.default_rng(0).permutation(len(sources))
    sample: dict[bytes, tuple[Source, np.ndarray]] = {}
    skipped: list[Skipped] = []
    for start in range(0, len(sources), BACKGROUND_SHAPES):
        if len(sample) >= BACKGROUND_SHAPES:
            break
        batch = [sources[at] for at in np.sort(shuffled[start : start + BACKGROUND_SHAPES])]
        described = Describer.of(work, up=up).describe(batch).distinct()
        skipped += described.skipped
        pairs = zip(described.sources, described.rows[:], strict=True)
        sample |= dict(zip(described.fingerprints, pairs, strict=True))
    chosen = list(sample.values())[:BACKGROUND_SHAPES]
    task = partial(_geometry, up=up, faces=BACKGROUND_FACES, dtype=np.float16)
    kept = []
    for at, geometry in map_shapes(task, [source for source, _ in chosen], work.workers):
        if isinstance(geometry, Skipped):
            skipped.append(geometry)
        else:
            kept.append(Kept("", geometry[0], geometry[1], chosen[at][1]))
    failed = {skip.path for skip in skipped}
    report_skipped(skipped, [s for s in sources if name_of(s) not in failed], strict)
    if sources and not kept:
        raise ShapefilterError("None of the background's shapes (--among) could be used.")
    return kept


def describe_again(shapes: list[Kept], up: str, work: Work, needed: bool) -> list[Kept]:
    """With this version's descriptions. A shape that fails is dropped, unless all are `needed`."""
    describer, meshes = Describer.of(work, up=up), [shape.mesh(up) for shape in shapes]
    described = describer.examples(meshes) if needed else describer.describe(meshes)
    return [
        replace(shapes[source[0]], description=row)  # type: ignore[index]
        for source, row in zip(described.sources, described.rows[:], strict=True)
    ]


def with_views(shapes: list[Kept], up: str, eyes: "Eyes") -> list[Kept]:
    """The kept geometry is what the model looks at, so that a change of model can do the same."""
    unseen = [at for at, shape in enumerate(shapes) if shape.views is None]
    describer = Describer.of(eyes.work, up=AUTO if up == AUTO else "y").here()
    views = eyes.views(describer.examples([shapes[at].mesh() for at in unseen]))
    new = dict(zip(unseen, views, strict=True))
    return [replace(shape, views=new.get(at, shape.views)) for at, shape in enumerate(shapes)]


def _geometry(source: Source, up: str, faces: int, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    mesh = coarsen(object_of(source, up), faces)
    vertices = mesh.vertices @ _to_y_up(up).T
    vertices -= np.median(vertices, axis=0)  # Floats are finest near zero.
    return (vertices / np.abs(vertices).max()).astype(dtype), mesh.faces


def _to_y_up(up: str) -> np.ndarray:
    """The rotation (3, 3) that takes the axis `up` to Y."""
    y = up_vector(up)
    x = np.roll(np.abs(y), -1)
    return np.array([x, y, np.cross(x, y)])
