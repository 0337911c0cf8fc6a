"""From points to a surface."""

import numpy as np
from scipy.spatial import KDTree

from shapefilter.mesh.model import Cloud

MOST_POINTS = 16_384
_NEIGHBOURS = 10


def skin(points: np.ndarray) -> Cloud:
    """A flat patch on each of (n, 3) finite, distinct float64 points, at most `MOST_POINTS`."""
    gaps, near = KDTree(points).query(points, _NEIGHBOURS)
    around = points[near] - points[near].mean(1, keepdims=True)
    axes = np.linalg.eigh(around.swapaxes(1, 2) @ around)[1][:, :, 1:]
    turns = 2 * np.pi * np.arange(3) / 3
    corners = (axes @ [np.cos(turns), np.sin(turns)]).swapaxes(1, 2)
    vertices = (points[:, None] + 0.6 * np.median(gaps[:, -1]) * corners).reshape(-1, 3)
    return Cloud(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3), points)
