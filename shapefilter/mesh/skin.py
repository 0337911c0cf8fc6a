"""From points to a surface."""

import numpy as np
from scipy.spatial import KDTree

from shapefilter.mesh.model import Cloud

MOST_POINTS = 16_384
_NEIGHBOURS = 10
_PATCH = 0.6  # a patch's radius, over the usual distance to the last neighbour
_GOLDEN_ANGLE = 2.4  # Each patch is turned, so that their corners do not line up.


def skin(points: np.ndarray) -> Cloud:
    """A flat patch on each of (n, 3) finite, distinct float64 points, at most `MOST_POINTS`.

    All have one area. Each is stretched as its neighbours are, so that a thin leg stays thin.
    """
    gaps, near = KDTree(points).query(points, _NEIGHBOURS)
    around = points[near] - points[near].mean(1, keepdims=True)
    variances, axes = np.linalg.eigh(around.swapaxes(1, 2) @ around)
    stretch = np.sqrt(variances[:, 1:] / variances[:, 2:].clip(np.finfo(float).tiny) + 1e-3)
    stretch *= _PATCH * np.median(gaps[:, -1]) / np.sqrt(stretch.prod(1, keepdims=True))
    turns = 2 * np.pi / 3 * np.arange(3) + _GOLDEN_ANGLE * np.arange(len(points))[:, None]
    corners = (axes[:, :, 1:] * stretch[:, None]) @ np.stack([np.cos(turns), np.sin(turns)], 1)
    vertices = (points[:, None] + corners.swapaxes(1, 2)).reshape(-1, 3)
    return Cloud(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3), points)
