"""Check points, and thin them to as many as a skin takes."""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.clean import FLAT_ASPECT, first_alike, mix
from shapefilter.mesh.model import RefusalError
from shapefilter.mesh.skin import MOST_POINTS

# Evening out also favours noise off the surface. Thinning starts from a random sample this large,
# so no part's share of the points grows more than eightfold.
_SAMPLE = 8 * MOST_POINTS
# A point is far if it lies this many times further out than this share of the points do.
_FAR, _BULK = 3, 0.95
_FINEST_CELL, _HALVINGS = 2.0**-16, 10
# The grid is turned, since a noisy wall along a plane of the grid would fill two layers of cells.
_TURN = np.array([[2, 3, 6], [3, -6, 2], [6, 2, -3]]) / 7


def usable_points(points: np.ndarray) -> np.ndarray:
    """Finite, distinct float64 rows of (n, 3) `points`, in order, and at most `MOST_POINTS`."""
    limits.POINTS.check(len(points))
    x, y, z = points.T
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & np.isfinite(z))
    if len(rows) > _SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False, shuffle=False))
    points = np.ascontiguousarray(points[rows], np.float64)
    points = points[_first_of_each(points)]
    if len(points) < limits.FEWEST_POINTS:
        raise RefusalError(
            f"it has no faces, and only {len(points)} distinct, usable points. "
            f"A point cloud needs {limits.FEWEST_POINTS}"
        )
    if np.abs(points).max() > limits.LARGEST_COORDINATE:
        raise RefusalError(f"a point has a coordinate beyond {limits.LARGEST_COORDINATE:g}")
    offsets = points - np.median(points, axis=0)
    radii = np.linalg.norm(offsets, axis=1)
    directions = offsets / np.maximum(radii, limits.SMALLEST_EXTENT)[:, None]
    spread = np.linalg.eigvalsh(directions.T @ directions)
    if radii.max() < limits.SMALLEST_EXTENT or spread[1] * FLAT_ASPECT**2 < spread[2]:
        raise RefusalError("its points cover no surface: they lie on a line or in one place")
    if len(points) <= MOST_POINTS:
        return points
    reach = _FAR * np.quantile(radii, _BULK)
    near = radii <= reach
    return points[near][_evenly(offsets[near] @ _TURN / reach)]


def _evenly(points: np.ndarray) -> np.ndarray:
    """Mark a point in each cell of the finest grid that leaves few enough. They lie within 1."""
    too_fine, coarse = _FINEST_CELL, 1.0
    for _ in range(_HALVINGS):
        cell = np.sqrt(too_fine * coarse)
        if np.count_nonzero(_first_of_each(np.floor(points / cell))) > MOST_POINTS:
            too_fine = cell
        else:
            coarse = cell
    return _first_of_each(np.floor(points / coarse))


def _first_of_each(rows: np.ndarray) -> np.ndarray:
    """Mark the (n, 3) float64 rows that repeat no earlier one. Adding zero turns -0 into 0."""
    return first_alike(_fingerprints((rows + 0.0).view(np.uint64))) == np.arange(len(rows))


@compiled
def _fingerprints(rows: np.ndarray) -> np.ndarray:
    keys = np.empty(len(rows), np.uint64)
    for i in range(len(rows)):
        keys[i] = mix(mix(mix(rows[i, 0]) + rows[i, 1]) + rows[i, 2])
    return keys
