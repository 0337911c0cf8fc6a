"""Near-duplicates: one shape that was re-exported, moved, turned, scaled or slightly disturbed.

Two shapes are close if their surface moments agree, which finds exact copies, or if they are near
under the kernels that ignore orientation and vary least with the triangulation. These are not
conditioned on a pool, so the answer depends on the two shapes alone.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.sources import name_of
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.features.dictionary import EXPLICIT, WHOLE_SHAPE_SIZES
from shapefilter.storage.cache import CacheDir
from shapefilter.threads import one_thread

KERNELS = ("outlines", "all-round outlines", "all-round depths", "occupancy", "ring harmonics")
RADIUS = 0.06  # the root mean square, over KERNELS, of the distance between unit features
MOMENT_RADIUS = 0.001  # leaves room for coordinates that were rounded to four or five digits

_BLOCKS = [EXPLICIT.blocks[1 + list(WHOLE_SHAPE_SIZES).index(name)] for name in KERNELS]
_SKETCH = 24  # dimensions
_SAMPLE = 1024
_NEIGHBOURS = 8
_SLACK = 1.0  # the tree may take a neighbour twice as far as the true one, which prunes it early
_ROUNDING = 1e-5


def find_duplicates(
    candidates: Any,
    cache_dir: CacheDir = None,
    *,
    tolerance: float = 1.0,
    singles: bool = False,
    up: str = "y",
    strict: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> list[list[str]]:
    """The names in each group of two or more near-duplicates. All are close to their group's first.

    `tolerance` scales the distance that counts as close. `singles` adds a group of one for each
    other shape, so that the groups' firsts are what to keep. `up` only picks the index to use.
    """
    if not 0 <= tolerance <= 10:
        raise ShapefilterError(f"tolerance must be from 0 to 10, not {tolerance}.")
    work = Work(cache_dir, workers, progress, scheduler)
    pool = Describer.of(work, up=up, strict=strict).transform(candidates)
    return [
        [name_of(pool.sources[i]) for i in group]
        for group in groups(pool, np.arange(len(pool)), tolerance)
        if singles or len(group) > 1
    ]


def groups(pool: Shapes, order: np.ndarray, tolerance: float = 1.0) -> Iterator[list[int]]:
    """Each shape in `order` that is still free, followed by the free shapes that are close to it.

    Closeness does not chain, so a smooth range of shapes never becomes one group.
    """
    copies: dict[bytes, list[int]] = {}
    for i in order.tolist():
        copies.setdefault(pool.fingerprints[i], []).append(i)
    if not copies:
        return
    exact = list(copies.values())
    search = _Search(pool, np.array([first for first, *_ in exact]), tolerance)
    for shape in range(len(exact)):
        if search.free[shape]:
            first, *rest = (i for member in search.take(shape) for i in exact[member])
            yield [first, *sorted(rest)]


def features(descriptions: np.ndarray) -> np.ndarray:
    """(n, d) unit vectors whose distances `RADIUS` bounds."""
    parts = [block.of(descriptions)[0].astype(np.float32) for block in _BLOCKS]
    units = [part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts]
    return np.hstack(units) / np.float32(len(parts) ** 0.5)


class _Search:
    """A k-d tree of short projections proposes neighbours, and the full features decide.

    A projection never lengthens a distance, so the tree need look no further than the radius.
    """

    def __init__(self, pool: Shapes, rows: np.ndarray, tolerance: float) -> None:
        from scipy.spatial import KDTree

        values = pool.rows
        self.values, self.rows, self.by_moments = values, rows, KDTree(pool.moments[rows])
        self.radius, self.moment_radius = tolerance * np.array([RADIUS, MOMENT_RADIUS]) + _ROUNDING
        self.free = np.ones(len(rows), bool)
        with one_thread():
            axes = _main_axes(features(values[rows[:: 1 + len(rows) // _SAMPLE]]))
            parts = np.array_split(rows, 1 + len(rows) // 256)
            self.tree = KDTree(np.concatenate([features(values[part]) @ axes for part in parts]))

    def take(self, shape: int) -> list[int]:
        """`shape`, and then its free near-duplicates, none of which is free afterwards."""
        same = self.by_moments.query_ball_point(self.by_moments.data[shape], self.moment_radius)
        taken, count = [shape, *(i for i in same if self.free[i] and i != shape)], _NEIGHBOURS
        self.free[taken] = False
        while True:
            point, bound = self.tree.data[shape], self.radius * (1 + _SLACK)
            lengths, near = self.tree.query(point, count, _SLACK, distance_upper_bound=bound)
            near = near[lengths < self.radius]
            free = near[self.free[near]]
            for start in range(0, len(free), 256):
                some = free[start : start + 256]
                vectors = features(self.values[self.rows[np.r_[shape, some]]])
                close = some[np.linalg.norm(vectors[1:] - vectors[0], axis=1) < self.radius]
                self.free[close] = False
                taken += close.tolist()
            # Look further only while the search keeps finding copies.
            if len(near) < count or 4 * len(taken) <= count:
                return taken
            count *= 2


def _main_axes(sample: np.ndarray) -> np.ndarray:
    """(d, _SKETCH) orthonormal directions near the sample's first principal axes."""
    centred = sample - sample.mean(0)
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], _SKETCH), np.float32)
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    return axes
