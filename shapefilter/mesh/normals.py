"""A triangle's normal and area, for compiled loops."""

import numpy as np

from shapefilter.jit import compiled


@compiled
def area_vector(vertices: np.ndarray, a: int, b: int, c: int) -> tuple[float, float, float]:
    """Twice the triangle's area, along its normal."""
    ux, vx = vertices[b, 0] - vertices[a, 0], vertices[c, 0] - vertices[a, 0]
    uy, vy = vertices[b, 1] - vertices[a, 1], vertices[c, 1] - vertices[a, 1]
    uz, vz = vertices[b, 2] - vertices[a, 2], vertices[c, 2] - vertices[a, 2]
    return uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
