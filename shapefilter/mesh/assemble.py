"""Move each instance of a scene's parts to its place."""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh.corners import checked_corners, plain
from shapefilter.mesh.model import Polygons
from shapefilter.mesh.scene import Group, placements

_UNMOVED = np.eye(4).tobytes()


def flatten(scene: Group) -> Polygons:
    """Every instance of every part, in the scene's coordinates."""
    placed = placements(scene)
    if len(placed) == 1 and placed[0][1].tobytes() == _UNMOVED:
        return placed[0][0]
    parts = [(_compact(part), matrices) for part, matrices in placed]
    vertices = np.empty((sum(len(p.vertices) * len(each) for p, each in parts), 3))
    corners = np.empty(sum(len(p.corners) * len(each) for p, each in parts), np.int32)
    count = end = 0
    for part, matrices in parts:
        count, end = _place(part.vertices, part.corners, matrices, vertices, corners, count, end)
    if all(part.sizes is None for part, _ in parts):
        return Polygons(vertices, corners)
    sizes = [np.tile(_sizes(part), len(matrices)) for part, matrices in parts]
    return Polygons(vertices, corners, np.concatenate(sizes))


def _compact(part: Polygons) -> Polygons:
    """Checked, and in a kind of array that the loop is compiled for."""
    points, indices = part.vertices, checked_corners(part.corners, len(part.vertices))
    if len(points) > len(indices):  # a small part of a large shared list of points
        points, indices = points[indices], np.arange(len(indices), dtype=np.int32)
    real = np.float32 if points.dtype == np.float32 else np.float64
    return Polygons(plain(points, real), plain(indices, np.int32), part.sizes)


def _sizes(part: Polygons) -> np.ndarray:
    return np.full(len(part.corners) // 3, 3, np.int32) if part.sizes is None else part.sizes


@compiled
def _place(
    points: np.ndarray,
    indices: np.ndarray,
    matrices: np.ndarray,
    vertices: np.ndarray,
    corners: np.ndarray,
    count: int,
    end: int,
) -> tuple[int, int]:
    """Append to `vertices[:count]` and `corners[:end]`, and return their new lengths."""
    for matrix in matrices:
        (xx, xy, xz, dx), (yx, yy, yz, dy), (zx, zy, zz, dz) = matrix[0], matrix[1], matrix[2]
        moved, renumbered = vertices[count:], corners[end:]
        for i in range(len(indices)):
            renumbered[i] = count + indices[i]
        for i in range(len(points)):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            moved[i, 0] = xx * x + xy * y + xz * z + dx
            moved[i, 1] = yx * x + yy * y + yz * z + dy
            moved[i, 2] = zx * x + zy * y + zz * z + dz
        count, end = count + len(points), end + len(indices)
    return count, end
