"""Cut polygons into triangles: by a fan where one covers the face, and otherwise by earcut."""

import mapbox_earcut
import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh import limits
from shapefilter.mesh.normals import area_vector

# A fan triangle may face backwards by this share of the face's area, as rounding makes it do.
_BACKWARD_SHARE = 1e-7


def triangulate(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The corners of triangles that cover faces of three or more corners, wound as those are."""
    triangles = np.empty((len(corners) - 2 * len(sizes), 3), np.int32)
    normals = np.zeros((len(sizes), 3))
    concave = np.zeros(len(sizes), np.bool_)
    _fans(vertices, corners, sizes, triangles, normals, concave)
    faces = np.flatnonzero(concave)
    if len(faces):
        limits.CONCAVE_CORNERS.check(sizes[faces].max())
        limits.INTRICATE_CORNERS.check(sizes[concave & (sizes > 1000)].sum())
        starts = (np.cumsum(sizes) - sizes)[faces]
        planes = _planes(normals[faces])
        for face, start, plane in zip(faces.tolist(), starts.tolist(), planes, strict=True):
            ring = corners[start : start + sizes[face]]
            outline = (vertices[ring] - vertices[ring[0]]) @ plane
            ears = mapbox_earcut.triangulate_float64(outline, np.array([len(ring)], np.uint32))
            # Rows that earcut does not need become points, which cleaning drops.
            rows = triangles[start - 2 * face :][: len(ring) - 2].reshape(-1)
            rows[:] = ring[0]
            rows[: len(ears)] = ring[ears[: len(rows)]]
    return triangles.ravel()


def _planes(normals: np.ndarray) -> np.ndarray:
    """(k, 3, 2) projections that drop the axis nearest each normal, and keep faces anticlockwise.

    Dropping an axis does not round, so corners that lie in line stay in line.
    """
    rows, axis = np.arange(len(normals)), np.abs(normals).argmax(axis=1)
    planes = np.zeros((len(normals), 3, 2))
    planes[rows, (axis + 1) % 3, 0] = 1
    planes[rows, (axis + 2) % 3, 1] = np.sign(normals[rows, axis])
    return planes


@compiled
def _fans(
    vertices: np.ndarray,
    corners: np.ndarray,
    sizes: np.ndarray,
    triangles: np.ndarray,
    normals: np.ndarray,
    concave: np.ndarray,
) -> None:
    """Fan out each face from its first corner or else its second, which settles every quad.

    Faces that neither fan covers are marked `concave`, and get their `normals`.
    """
    start = 0
    for face in range(len(sizes)):
        size = sizes[face]
        nx = ny = nz = 0.0
        for i in range(start + 1, start + size - 1):
            x, y, z = area_vector(vertices, corners[start], corners[i], corners[i + 1])
            nx, ny, nz = nx + x, ny + y, nz + z
        floor = -_BACKWARD_SHARE * (nx * nx + ny * ny + nz * nz)
        covered = False
        for hub in range(start, start + 2):
            covered = True
            for i in range(size - 2):
                last = hub + i + 2
                a, b = corners[hub], corners[hub + i + 1]
                c = corners[last if last < start + size else start]
                x, y, z = area_vector(vertices, a, b, c)
                covered &= x * nx + y * ny + z * nz >= floor
                row = start - 2 * face + i
                triangles[row, 0], triangles[row, 1], triangles[row, 2] = a, b, c
            if covered:
                break
        if not covered and size > 4:
            concave[face] = True
            normals[face, 0], normals[face, 1], normals[face, 2] = nx, ny, nz
        start += size
