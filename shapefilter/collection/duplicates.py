"""Near-duplicates: one shape that was re-exported, moved, turned, scaled or slightly disturbed.

Surface moments and descriptions only propose pairs. The two surfaces decide, once they are aligned.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.sources import name_of
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import EXPLICIT
from shapefilter.progress import progress_bar
from shapefilter.storage.cache import CacheDir
from shapefilter.threads import one_thread

if TYPE_CHECKING:
    from scipy.spatial import KDTree

# These ignore orientation, and jitter moves them least.
KERNELS = ("outlines", "all-round outlines", "all-round depths")
# A search ends after so many neighbours in a row with another hull, or with another surface.
BY_MOMENTS, BY_DESCRIPTION = (3, 3), (16, 24)

_SKETCH = 32  # dimensions
_SAMPLE = 1024
_NEIGHBOURS = 64
_SLACK = 1.0  # the tree may take a neighbour twice as far as the true one, which prunes it early


def find_duplicates(
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    tolerance: float = 1.0,
    singles: bool = False,
    up: str = "auto",
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> list[list[str]]:
    """The names in each group of two or more near-duplicates. All are close to their group's first.

    `tolerance` scales the distance that counts as close. `singles` adds a group of one for each
    other shape, so that the groups' firsts are what to keep. Floors and specks do not count.
    """
    if not 0 <= tolerance <= 10:
        raise ShapefilterError(f"tolerance must be from 0 to 10, not {tolerance}.")
    work = Work(cache_dir, workers, progress, scheduler)
    pool = Describer.of(work, up=up, strict=strict).transform(candidates)
    return [
        [name_of(pool.sources[i]) for i in group]
        for group in all_groups(pool, tolerance)
        if singles or len(group) > 1
    ]


def all_groups(pool: Shapes, tolerance: float = 1.0) -> list[list[int]]:
    """`groups` in the order of the sources, with a progress bar."""
    found = []
    with progress_bar("Comparing surfaces", len(pool), pool.work.progress, quiet=True) as advance:
        for group in groups(pool, np.arange(len(pool)), tolerance):
            found.append(group)
            advance(len(group))
    return found


def groups(pool: Shapes, order: np.ndarray, tolerance: float = 1.0) -> Iterator[list[int]]:
    """Each shape in `order` that is still free, followed by the free shapes that are close to it.

    Closeness does not chain, so a smooth range of shapes never becomes one group. Meshes are read
    as the groups are asked for. One that has changed or gone since it was described stays alone.
    """
    if not len(order):
        return
    search = _Search(pool.take(order), tolerance)
    for shape in range(len(order)):
        if search.free[shape]:
            with one_thread():
                first, *rest = order[search.take(shape)].tolist()
            yield [first, *sorted(rest)]


class _Search:
    """Walks outwards from a shape, by moments for exact copies and then by description.

    Each failure is charged to the shape or to a copy just found, so the work grows linearly.
    """

    def __init__(self, shapes: Shapes, tolerance: float) -> None:
        from scipy.spatial import KDTree

        from shapefilter.collection.surfaces import Surfaces

        self.surfaces = Surfaces(shapes, tolerance)
        self.free = np.ones(len(shapes), bool)
        self.walks = (
            (KDTree(shapes.moments), *BY_MOMENTS),
            (KDTree(_sketches(shapes)), *BY_DESCRIPTION),
        )

    def take(self, shape: int) -> list[int]:
        """`shape`, and then its free near-duplicates, none of which is free afterwards."""
        taken, tried = [shape], {shape}
        self.free[shape] = False
        for tree, most_hulls, most_surfaces in self.walks:
            hulls = surfaces = 0
            for other in _outwards(tree, shape, taken):
                if not self.free[other] or other in tried:
                    continue
                tried.add(other)
                if not self.surfaces.may_match(shape, other):
                    hulls += 1
                elif not self.surfaces.match(shape, other):
                    surfaces += 1
                else:
                    taken.append(other)
                    self.free[other], hulls, surfaces = False, 0, 0
                    self.surfaces.forget(other)
                if hulls == most_hulls or surfaces == most_surfaces:
                    break
        self.surfaces.forget(shape)
        return taken


def _outwards(tree: "KDTree", shape: int, taken: list[int]) -> Iterator[int]:
    """Neighbours, nearest first and with repeats. More follow only while `taken` keeps growing."""
    count = _NEIGHBOURS
    while True:
        near = tree.query(tree.data[shape], count, _SLACK)[1]
        yield from near[near < tree.n].tolist()
        if count >= tree.n or 8 * len(taken) <= count:
            return
        count *= 2


def _sketches(shapes: Shapes) -> np.ndarray:
    """(n, _SKETCH) projections of the `KERNELS`' features, short enough for a k-d tree."""
    with one_thread():
        axes = _main_axes(_features(shapes.rows[:: 1 + len(shapes) // _SAMPLE]))
        parts = (shapes.rows[start : start + 256] for start in range(0, len(shapes), 256))
        return np.concatenate([_features(part) @ axes for part in parts])


def _features(descriptions: np.ndarray) -> np.ndarray:
    """(n, d) each kernel's features as a unit vector."""
    kernels = [EXPLICIT.names.index(name) for name in KERNELS]
    places = zip(EXPLICIT.starts[kernels], EXPLICIT.widths[kernels], strict=True)
    parts = [descriptions[:, start : start + width].astype(np.float32) for start, width in places]
    return np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts])


def _main_axes(sample: np.ndarray) -> np.ndarray:
    """(d, _SKETCH) orthonormal directions near the sample's first principal axes."""
    centred = sample - sample.mean(0)
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], _SKETCH), np.float32)
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes
